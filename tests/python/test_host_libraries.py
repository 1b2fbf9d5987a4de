"""PyTorch, JAX, pandas, Polars and DuckDB with data on the host, where they are installed."""

import numpy as np
import pipec
import pytest


@pytest.mark.parametrize(
    ("name", "dtype"), [("f32", "float32"), ("bf16", "bfloat16"), ("f16", "float16"), ("bool", "bool")]
)
def test_torch(echo, name, dtype):
    torch = pytest.importorskip("torch")
    matrix = (torch.arange(12) % 5).reshape(3, 4).to(getattr(torch, dtype)).requires_grad_(name != "bool")
    for column in (matrix[:, 1], matrix[:0, 0]):
        result = echo(f"[{name}]", column)
        assert (result.dtype, result.device.type, result.tolist()) == (matrix.dtype, "cpu", column.tolist())
    assert echo(f"[[{name}]]", matrix.T).tolist() == matrix.T.tolist()


def test_tensors_that_are_not_what_their_memory_says(echo):
    torch = pytest.importorskip("torch")
    assert echo("[f32]", torch.tensor([1 + 2j]).conj().imag).tolist() == [-2]
    for tensor in (torch.ones(2).to_sparse(), torch.ones(2, device="meta")):
        with pytest.raises(pipec.InputError, match="expected a dense tensor"):
            echo("[f32]", tensor)


def test_jax(program, echo):
    jax = pytest.importorskip("jax")
    xs = jax.device_put(np.array([1, 2, 3], jax.numpy.bfloat16), jax.devices("cpu")[0])
    f = program("input xs: [bf16]; output ys = xs + xs; output wide = map(xs, x => i64(x) << 40)")
    with pytest.raises(pipec.InputError, match="output `wide` has 64-bit items, which JAX would cut"):
        f(xs=xs)
    assert f.run({"xs": xs}, arrays="numpy")["wide"].tolist() == [1 << 40, 2 << 40, 3 << 40]
    with jax.enable_x64(True):
        result = f(xs=xs)
    assert (isinstance(result["ys"], jax.Array), result["ys"].dtype) == (True, xs.dtype)
    assert (result["ys"].tolist(), result["wide"].tolist()) == ([2, 4, 6], [1 << 40, 2 << 40, 3 << 40])
    with pytest.raises(pipec.InputError, match="tracer"):
        jax.jit(lambda x: echo("[bf16]", x))(xs)


def test_pandas(echo):
    frame = pytest.importorskip("pandas").DataFrame({"a": [1, 2, 3], "b": ["x", "yy", ""]})[::-1]
    result = echo("[{a: i64, b: str}]", frame)
    assert (result["a"].tolist(), result["b"]) == ([3, 2, 1], ["", "yy", "x"])


@pytest.mark.parametrize("dtype", ["Int64", "int64[pyarrow]", "category"])
def test_nullable_integers(echo, dtype):
    pd = pytest.importorskip("pandas")
    pytest.importorskip("pyarrow")
    column = pd.Series([None, 2**53 + 1], dtype="Int64").astype(dtype)
    for gaps in (column, column.array, pd.Index(column)):
        assert echo("[{a: i64 = -1}]", {"a": gaps})["a"].tolist() == [-1, 2**53 + 1]
        with pytest.raises(pipec.InputError, match="found an array of int64"):
            echo("[f64]", gaps)
    with pytest.raises(pipec.InputError, match=r"`x\.a`: row 0: expected `i64`, found a missing value"):
        echo("[{a: i64}]", column.to_frame("a"))
    assert echo("[i64]", column[1:]).tolist() == [2**53 + 1]


def test_other_columns_of_pandas(echo):
    pd = pytest.importorskip("pandas")
    pa = pytest.importorskip("pyarrow")
    for dtype in ("Float32", "float32[pyarrow]"):
        np.testing.assert_equal(echo("[f32]", pd.Series([None, 1.5], dtype=dtype)), [np.nan, 1.5])
    for dtype in ("string[python]", "string[pyarrow]", "category"):
        assert echo("[str]", pd.Series(["ø", "", "ø"], dtype=dtype)) == ["ø", "", "ø"]
    assert echo("[bool]", pd.Series([True, False], dtype="boolean")).tolist() == [True, False]
    with pytest.raises(pipec.InputError, match="found an array of int64"):
        echo("[[f64]]", pd.Series([[None, 2**53 + 1]], dtype=pd.ArrowDtype(pa.list_(pa.int64()))))
    with pytest.raises(pipec.InputError, match="2 fields called `a`"):
        echo("[{a: i64}]", pd.DataFrame([[1, 2]], columns=["a", "a"]))


def test_polars(echo):
    pl = pytest.importorskip("polars")
    pytest.importorskip("pyarrow")
    columns = {"n": [2**53 + 1, 2], "s": ["ø", "longer than twelve bytes"], "gaps": [None, 2**53 + 1], "r": [[1], []]}
    frame = pl.DataFrame(columns).with_columns(c=pl.col("s").cast(pl.Categorical))
    frame = pl.concat([frame, frame[:1]], rechunk=False)
    for table in (frame, frame[:0]):
        result = echo("[{n: i64, s: str, c: str, r: [i64]}]", table)
        found = {"n": result["n"].tolist(), "s": result["s"], "c": result["c"], "r": result["r"].tolist()}
        assert found == table.select("n", "s", "c", "r").to_dict(as_series=False)
    assert echo("[i64]", frame["n"]).tolist() == [2**53 + 1, 2, 2**53 + 1]
    with pytest.raises(pipec.InputError, match="found an array of int64"):
        echo("[f64]", frame["gaps"])


def test_duckdb(echo):
    duckdb = pytest.importorskip("duckdb")
    pytest.importorskip("pyarrow")
    result = echo("[{n: i64, s: str}]", duckdb.sql("select range as n, 'x' || range as s, null as gap from range(3)"))
    assert (result["n"].tolist(), result["s"]) == ([0, 1, 2], ["x0", "x1", "x2"])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("type_", ["[f32]", "f32"])
def test_torch_tracers_and_wrappers(echo, type_):
    torch = pytest.importorskip("torch")
    proxies = pytest.importorskip("torch.fx.experimental.proxy_tensor")
    xs = torch.arange(4.0)

    def call(tensor):
        return torch.as_tensor(echo(type_, tensor[1] if type_ == "f32" else tensor[1:])).sum()

    for transform, message in [
        (lambda: torch.jit.trace(call, xs), "being traced"),
        (lambda: proxies.make_fx(call)(xs), "being traced"),
        (lambda: torch.vmap(call)(xs[None]), "PyTorch tracer"),
        (lambda: torch.func.grad(call)(xs), "PyTorch tracer"),
        (lambda: torch.func.functionalize(call)(xs), "PyTorch tracer"),
        (lambda: call(torch.masked.masked_tensor(xs, xs > 1)), "MaskedTensor has no memory"),
        (lambda: call(torch._subclasses.FakeTensorMode().from_tensor(xs)), "FakeTensor has no memory"),
    ]:
        with pytest.raises(pipec.InputError, match=message):
            transform()
    assert torch.compile(call, backend="eager")(xs) == call(xs)


def test_jax_tracers(echo):
    jax = pytest.importorskip("jax")
    xs = jax.device_put(np.ones(2, np.float32), jax.devices("cpu")[0])
    for transform in (jax.grad, jax.jit, jax.vmap):
        for call in (lambda x: echo("f32", x.sum()), lambda x: echo("[f32]", [x.sum()])[0]):
            with pytest.raises(pipec.InputError, match="JAX tracer"):
                transform(call)(xs)


def test_jax_arrays_that_are_not_one_block(echo):
    jax = pytest.importorskip("jax")
    mesh = jax.sharding.Mesh(np.array(jax.devices("cpu")), ("x",))
    for axis in ("x", None):
        sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec(axis))
        xs = jax.device_put(np.arange(8, dtype=np.int32), sharding)
        assert (len(xs.devices()), echo("[i32]", xs).tolist()) == (2, list(range(8)))
    xs.delete()
    for wrong, message in [(xs, "deleted"), (jax.random.split(jax.random.key(0)), "dense array of numbers")]:
        with pytest.raises(pipec.InputError, match=message):
            echo("[i32]", wrong)
