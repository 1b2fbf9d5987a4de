"""`pipec.dask` on the schedulers that run in this process."""

import subprocess
import sys
import threading
import time

import numpy as np
import pipec
import pytest

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

N = 200
RANDOM = np.random.default_rng(9)
XS, YS = RANDOM.integers(-50, 50, N, np.int32), RANDOM.integers(0, 7, N, np.int32)
FS = RANDOM.normal(1000, 1, N)
TABLE = np.arange(7) ** 2
# More than one task combines, and there are empty ones at the start, in the middle and at the end.
UNEVEN = (0, 1, 1, 31, 0, 31, 5, 2, 9, 70, 50, 0)

MIXED = """input xs: [i32]; input ys: [i32]; input fs: [f64]; input table: [i64]; input k: i32 = 2
    output scaled = xs * k + ys
    output picked = enumerate(fs)[1::3]
    output halves = partition(xs, x => x > 40)
    output totals = {top: argmax(xs), spread: variance(fs), squares: sum(table[ys]), counts: bincount(ys, 7)}
    output affine = reduce(zip(xs | 1, ys), ((a, b), (c, d)) => (a * c, b * c + d))"""
ORDERED = (
    "input xs: [i32]; output sums = cumsum(xs); output at = positions(xs, x => x > 0); output share = xs / len(xs)"
)
CHECKED = """input xs: [i32]; input table: [i64]
    output squares = table[xs]
    output total = sum(xs)
    assert(sum(xs) < 1000, "too much")"""
RECORDS = """input sales: [{store: str, n: i32}]
    output doubled = sales.n * 2
    output best = sales |> group_by(s => s.store) |> map((store, rows) => (store, max(rows.n)))
    output big = filter(sales, s => s.n > 9)"""
STORES = [["Oslo", "Tromsø", ""][y % 3] for y in YS]


@pytest.fixture(params=["numpy", "cupy"])
def xp(request, program):
    if request.param == "cupy" and program(CHECKED).device != "gpu":
        pytest.skip("CuPy's arrays need a GPU")
    return pytest.importorskip(request.param)


def chunked(array, sizes, xp=np, known=True, loads=None):
    def load(start, size):
        if loads is not None:
            loads.append(start)
        return xp.asarray(array[start : start + size])

    meta = xp.asarray(array[:0])
    blocks = [
        da.from_delayed(dask.delayed(load)(start, size), (size if known else np.nan, *array.shape[1:]), meta=meta)
        for start, size in zip(np.cumsum([0, *sizes]).tolist(), sizes, strict=False)
    ]
    return da.concatenate(blocks) if 0 not in sizes else _with_empty_blocks(blocks, meta)


def _with_empty_blocks(blocks, meta):
    """`concatenate` would drop them."""
    name = f"blocks-{dask.base.tokenize(blocks)}"
    graph = {key: task for block in blocks for key, task in block.dask.items()}
    rest = (0,) * (meta.ndim - 1)
    graph |= {(name, i, *rest): (block.name, 0, *rest) for i, block in enumerate(blocks)}
    return da.Array(graph, name, (tuple(block.shape[0] for block in blocks), *blocks[0].chunks[1:]), meta=meta)


def assert_same(found, expected):
    if isinstance(expected, dict):
        assert set(found.keys()) == set(expected)
        found, expected = tuple(found[name] for name in expected), tuple(expected.values())
    if isinstance(expected, pipec.Rows):
        found, expected = (found.values, found.offsets), (expected.values, expected.offsets)
    if isinstance(expected, tuple):
        for a, b in zip(found, expected, strict=True):
            assert_same(a, b)
    elif isinstance(expected, list):
        assert list(found) == expected
    elif hasattr(expected, "dtype"):
        assert found.dtype == expected.dtype
        assert_same(found.tolist(), expected.tolist())
    else:
        assert found == (pytest.approx(expected, rel=1e-9) if isinstance(expected, float) else expected)


def compute(result):
    return dask.compute(result)[0]


@pytest.mark.parametrize(
    ("sizes", "known"),
    [
        ([(N,)] * 3, [True] * 3),
        ([UNEVEN] * 3, [True] * 3),
        ([UNEVEN, (100, 100), (7, 0, 193)], [True] * 3),
        ([UNEVEN] * 3, [False] * 3),
        ([UNEVEN, (100, 100), (7, 0, 193)], [False, True, False]),
    ],
)
def test_any_chunks_give_the_whole_run(program, xp, sizes, known):
    f, arrays = program(MIXED), {"xs": XS, "ys": YS, "fs": FS}
    large = {name: chunked(arrays[name], own, xp, sure) for name, own, sure in zip(arrays, sizes, known, strict=True)}
    result = pipec.dask.run(f, **large, table=TABLE, k=3)
    found = compute(result)
    assert_same(found, f(**arrays, table=TABLE, k=3))
    assert {type(x) for x in (found["scaled"], found["totals"]["counts"], result["scaled"]._meta)} == {xp.ndarray}
    assert np.isnan(result["halves"][0].size)
    for array in (result["scaled"], *result["picked"]):
        assert np.isnan(array.size) != all(known)
        if all(known):
            assert array.chunks[0] == tuple(map(len, compute(list(array.to_delayed()))))


@pytest.mark.parametrize("known", [True, False])
def test_stages_that_reach_into_other_chunks(program, xp, known):
    f = program("""input xs: [i32]; input m: [[f64]]
        output sums = windows(xs - first(xs), 40) |> map(sum)
        output rows = chunks(xs, 7)
        output totals = (distinct(xs), sum(m))""")
    m = FS.repeat(3).reshape(3, N).T.copy()
    result = pipec.dask.run(f, xs=chunked(XS, UNEVEN, xp, known), m=chunked(m, UNEVEN, xp, known))
    found, expected = compute(result), f(xs=XS, m=m)
    assert found["totals"][1].tolist() == pytest.approx(expected["totals"][1].tolist())
    assert_same((found["sums"], found["rows"], found["totals"][0]), (expected["sums"], expected["rows"], np.unique(XS)))
    assert np.isnan(result["sums"].size) != known


@pytest.mark.parametrize("known", [True, False])
def test_unzipped_inputs_may_differ_in_length(program, xp, known):
    f = program(MIXED)
    for count, sizes in [(0, (0,)), (33, (30, 3)), (N, (150, 50))]:
        zipped = {"xs": chunked(XS[:99], (9, 90), xp, known), "ys": chunked(YS[:99], (50, 49), xp, known)}
        found = compute(pipec.dask.run(f, **zipped, fs=chunked(FS[:count], sizes, xp, known), table=TABLE))
        expected = f(xs=XS[:99], ys=YS[:99], fs=FS[:count], table=TABLE)
        assert np.isnan(found["totals"].pop("spread")) == np.isnan(expected["totals"].pop("spread"))
        assert_same(found, expected)
    with pytest.raises(pipec.RunError, match=r"(?s):2:.*different lengths, 200 and 99"):
        pipec.dask.run(f, **zipped | {"xs": chunked(XS, UNEVEN, xp, known)}, fs=FS, table=TABLE)["scaled"].compute()


@pytest.mark.parametrize("known", [True, False])
@pytest.mark.parametrize(("count", "sizes"), [(N, UNEVEN), (0, (0, 0))])
def test_scans_positions_and_lengths(program, xp, known, count, sizes):
    f = program(ORDERED)
    assert_same(compute(pipec.dask.run(f, xs=chunked(XS[:count], sizes, xp, known))), f(xs=XS[:count]))


def test_sizes_are_known_only_when_certain(program):
    f = program("""input xs: [i32]; input weights: [i32]; input n: i64
        output weighted = xs * weights; output tail = drop(xs, n); output either = if n > 0 { xs[::2] } else { xs }""")
    for n, tail in [(60, (0, 40, 100)), (dask.delayed(60), (np.nan,) * 3)]:
        result = pipec.dask.run(f, xs=chunked(XS, (50, 50, 100)), weights=YS, n=n)
        np.testing.assert_equal([x.chunks[0] for x in result.values()], [(50, 50, 100), tail, (np.nan,) * 3])
    assert_same(compute(result), f(xs=XS, weights=YS, n=60))


def test_the_shapes_of_inputs(program):
    f = program("""input rows: [[i32]]; input pairs: [(i32, i32)]; input points: [{y: i32, f: f64}]; input text: str
        output kept = rows |> filter(row => row[0] > 0) |> map(row => row * 2)
        output same = rows
        output sums = {pairs: sum(pairs.0 * pairs.1), points: sum(points.y * points.f)}
        output letters = text""")
    matrix, text = XS.reshape(-1, 2), "å b ".encode() * 9
    points = np.rec.fromarrays([XS.astype(np.int8), YS, FS], names="x,y,f").view(np.ndarray)
    expected = f(rows=matrix, pairs=matrix, points=points, text=text)
    common = {"rows": da.from_array(matrix, (30, 1)), "text": da.from_array(np.frombuffer(text, np.uint8), 7)}
    unread = da.ones(N, chunks=50).map_blocks(lambda _: 1 / 0, dtype=float)
    columns = {"x": unread, "f": chunked(FS, UNEVEN), "y": chunked(YS, (N,))}
    for pairs, records in [
        (chunked(matrix, (99, 0, 1), known=False), da.from_array(points, 33)),
        ((da.from_array(matrix[:, 0], 9), da.from_array(matrix[:, 1], 20)), columns),
    ]:
        found = compute(pipec.dask.run(f, **common, pairs=pairs, points=records))
        assert_same(found | {"letters": found["letters"].tobytes().decode()}, expected)


def test_each_partition_has_its_own_codes(program, monkeypatch):
    pd, dd = pytest.importorskip("pandas"), pytest.importorskip("dask.dataframe")
    f = program("""input xs: [str]
        output counts = group_by(xs, x => x) |> map((x, g) => (x, len(g)))
        output values = encode(xs).1
        output known = sum(index_in(["c", "a"], xs))""")
    texts = pd.Series(list("bbaa" + "ccaa" + "dbbd"))
    expected = f(xs=texts)
    coded = dd.from_pandas(texts, npartitions=3).astype("category")
    result = pipec.dask.run(f, xs=coded)
    monkeypatch.setattr(pipec._tables, "Coded", lambda codes, texts, _: pipec._texts.Coded(codes, texts, pytest.fail))
    assert_same(compute(result), expected)


@pytest.mark.filterwarnings("ignore:Computing mixed collections")
@pytest.mark.parametrize("dtype", [object, "string[pyarrow]", "category"])
def test_dataframes(program, dtype):
    pd, dd = pytest.importorskip("pandas"), pytest.importorskip("dask.dataframe")
    if dtype == "string[pyarrow]":
        pytest.importorskip("pyarrow")
    f = program(RECORDS)
    table = pd.DataFrame({"other": np.arange(N), "store": STORES, "n": XS}, index=np.arange(N) * 2)
    frame = dd.from_pandas(table, npartitions=5).astype({"store": dtype})
    for sales, rows in [(frame, table), (frame[frame.other > 170], table[table.other > 170])]:
        result = pipec.dask.run(f, sales=sales)
        assert (type(result["doubled"]), type(result["big"])) == (dd.Series, dd.DataFrame)
        found = compute(result)
        assert_same(found, f(sales=rows))
        assert found["big"].dtypes.equals(result["big"].dtypes)
    assert sales.assign(twice=result["doubled"]).compute().twice.equals(rows.n * 2)
    assert_same(compute(pipec.dask.run(f, sales={"store": frame.store, "n": frame.n})), f(sales=table))


def test_only_named_columns_are_read(program):
    pd, dd = pytest.importorskip("pandas"), pytest.importorskip("dask.dataframe")
    if not hasattr(dd.DataFrame, "optimize"):
        pytest.skip("this Dask does not pass columns to `from_map`")
    table, asked = pd.DataFrame({"other": FS, "store": STORES, "n": XS}), []

    def read(start, columns=None):
        asked.append(sorted(columns or table))
        return table[columns or list(table)][start : start + 100]

    pipec.dask.run(program(RECORDS), sales=dd.from_map(read, [0, 100], meta=table[:0]))["best"].compute()
    assert asked == [["n", "store"]] * 2


def test_text_that_is_not_utf8(program):
    f, stores = program(RECORDS), np.array([["\udcff\0", "a\udcc3", "\udca5"][y % 3] for y in YS], object)
    found = compute(pipec.dask.run(f, sales={"store": chunked(stores, UNEVEN), "n": chunked(XS, UNEVEN)}))
    assert_same(found, f(sales={"store": stores, "n": XS}))


def test_the_state_keeps_every_bit(program, xp):
    f = program("""input xs: [(f16, f32, f64, u64)]
        let wide = map(xs, x => (x, bf16(x.1)))
        output scalars = [first(wide)]
        output columns = top_k_by(enumerate(wide), 2, (i, _) => -i) |> map((_, x) => x)""")

    def bits(columns):
        return list(map(bits, columns)) if isinstance(columns, tuple) else columns.tobytes()

    # Signalling NaNs, and negative zeros.
    for words in [(0x7C01, 0x7F80_0001, 0xFFF0_0000_0000_0001, 2**64 - 1), (1 << 15, 1 << 31, 1 << 63, 1 << 63)]:
        xs = tuple(
            np.array([word, 1, 2], f"u{t[1]}").view(t) for word, t in zip(words, ("f2", "f4", "f8", "u8"), strict=True)
        )
        found = compute(pipec.dask.run(f, xs=tuple(chunked(column, (1, 1, 1), xp) for column in xs)))
        assert bits(found["scalars"][0]) == bits(tuple(column[:1] for column in xs))
        assert bits(tuple(found.values())) == bits(tuple(f(xs=xs).values()))


def test_small_inputs_may_be_lazy(program, xp):
    f, arrays = program(MIXED), {"xs": XS, "ys": YS, "fs": FS}
    large = {name: chunked(array, UNEVEN, xp) for name, array in arrays.items()}
    earlier = pipec.dask.run(program(CHECKED), xs=chunked(YS[:3], (1, 2)), table=TABLE)["total"]
    expected = f(**arrays, table=TABLE, k=YS[:3].sum())
    for table, k in [(dask.delayed(TABLE), earlier), (chunked(TABLE, (3, 4), xp), da.from_array(YS[:3]).sum())]:
        assert_same(compute(pipec.dask.run(f, **large, table=table, k=k)), expected)
    assert_same(compute(pipec.dask.run(f, **arrays, table=TABLE, k=earlier)), expected)


def test_nothing_runs_early_and_no_chunk_twice(program, monkeypatch):
    loads, runs, run = [], [], pipec.Program.run
    monkeypatch.setattr(pipec.Program, "run", lambda f, inputs, **how: runs.append(inputs) or run(f, inputs, **how))
    for known in (True, False):
        for f, small in [(program(MIXED), {"ys": YS, "fs": FS, "table": TABLE}), (program(ORDERED), {})]:
            large = {name: chunked(small.pop(name), UNEVEN) for name in ("ys", "fs") if name in small}
            result = pipec.dask.run(f, xs=chunked(XS, UNEVEN, known=known, loads=loads), **large, **small)
            assert loads == runs == []
            compute(result)
            assert len(loads) == sum("xs" in inputs for inputs in runs) == len(UNEVEN)
            loads.clear()
            runs.clear()
    result = pipec.dask.run(program(CHECKED), xs=chunked(YS, (50,) * 4, loads=loads), table=TABLE)
    assert result["squares"][60:70].compute().tolist() == TABLE[YS[60:70]].tolist()
    assert loads == [50]


def test_a_dropped_block_frees_its_memory(program):
    if program(CHECKED).device == "gpu":
        pytest.skip("only on the CPU are NumPy's results in the program's own memory")
    squares = pipec.dask.run(program(CHECKED), xs=chunked(YS, (N,)), table=TABLE)["squares"]
    assert squares.to_delayed()[0].compute().flags.owndata


def test_floats_repeat_on_any_scheduler(program):
    fs = da.from_array(RANDOM.normal(size=N) * 10.0 ** RANDOM.integers(-9, 9, N), 2)
    large = {"xs": da.from_array(XS, 2), "ys": da.from_array(YS, 2), "fs": fs}
    spread = pipec.dask.run(program(MIXED), **large, table=TABLE)["totals"]["spread"]
    assert len({spread.compute(scheduler=name, num_workers=4) for name in ("sync", "threads", "threads")}) == 1


def test_keys_depend_on_the_script_its_imports_and_the_inputs(tmp_path):
    (tmp_path / "main.pipe").write_text('import "k.pipe"\ninput xs: [i64]; input n: i64; output y = len(xs) + k + n')

    def keys(k=1, n=1, chunks=2):
        (tmp_path / "k.pipe").write_text(f"let k = {k}")
        result = pipec.dask.run(pipec.load(tmp_path / "main.pipe", device="cpu"), xs=da.arange(4, chunks=chunks), n=n)
        assert result["y"].compute() == 4 + k + n
        return {key for key in result["y"].dask if "pipec" in key[0]}

    assert keys() == keys()
    assert keys().isdisjoint(keys(k=2) | keys(n=2) | keys(chunks=3))


def test_threads_that_ask_at_once_compile_once(monkeypatch):
    f, compiled, compile_ = (
        pipec.compile("input xs: [i64]; output n = len(xs)", device="cpu"),
        [],
        pipec._native.compile,
    )

    def slowly(*arguments):
        compiled.append(arguments[2])
        time.sleep(0.05)
        return compile_(*arguments)

    monkeypatch.setattr(pipec._native, "compile", slowly)
    together = threading.Barrier(4, timeout=120)
    xs = da.arange(8, chunks=2).map_blocks(lambda block: (together.wait(), block)[1], meta=np.arange(0))
    result = pipec.dask.run(f, xs=xs)["n"]
    assert compiled == []
    assert result.compute(num_workers=4) == result.compute(num_workers=4) == 8
    assert len(compiled) == len(set(compiled)) == len(f._recipe.parts(["xs"]))


def test_checks_fail_with_their_line(program, xp):
    def squares(xs):
        return pipec.dask.run(program(CHECKED), xs=chunked(xs, UNEVEN, xp), table=TABLE)["squares"].compute()

    with pytest.raises(pipec.RunError, match=r"(?s):2:.*index 7 is outside"):
        squares(np.where(np.arange(N) == 99, 7, YS).astype(np.int32))
    with pytest.raises(pipec.RunError, match=r"(?s):4:.*too much"):
        squares(np.full(N, 6, np.int32))


def test_chunks_that_are_not_as_declared(program):
    xs = da.from_array(YS, 50).map_blocks(lambda block: block[1:])
    with pytest.raises(pipec.InputError, match="has 49 items, and its `chunks` say 50"):
        compute(pipec.dask.run(program(CHECKED), xs=xs, table=TABLE))


@pytest.mark.parametrize(
    ("script", "inputs", "message"),
    [
        (CHECKED, {"xs": da.from_array(YS)}, "`table` is missing"),
        (CHECKED, {"xs": da.from_array(YS), "table": TABLE, "zs": da.ones(1)}, "no input `zs`"),
        (CHECKED, {"xs": da.ones(9), "table": TABLE}, "`xs`: expected items of int32, found an array of float64"),
        (CHECKED, {"xs": da.from_array(YS), "table": FS}, "`table`: expected items of int64"),
        (CHECKED, {"xs": da.ones((9, 2), dtype="i4"), "table": TABLE}, r"one dimension.*\(n, 2\)"),
        (CHECKED, {"xs": {"a": da.from_array(YS)}, "table": TABLE}, "`xs`: expected an array or a list, found a dict"),
        (RECORDS, {"sales": {"n": da.from_array(XS)}}, "no field `store`"),
        (RECORDS, {"sales": {"n": da.from_array(XS), "store": STORES}}, "`sales.store`: expected a Dask array"),
        (RECORDS, {"sales": {"n": da.from_array(XS), "store": da.from_array(np.array(["a"]))}}, "lengths: 1, 200"),
    ],
)
def test_wrong_inputs_are_refused_at_once(program, script, inputs, message):
    with pytest.raises(pipec.InputError, match=message):
        pipec.dask.run(program(script), **inputs)


def test_a_refusal_has_the_stage_and_the_memory(program):
    f = program("input xs: [f32]\noutput ys = reverse(xs)")
    xs = da.ones(2**40, dtype="f4", chunks=2**38)
    with pytest.raises(pipec.CompileError, match=r"(?s):2:.*in `reverse`.*need about 8.00 TiB on one device\n"):
        pipec.dask.run(f, xs=xs)
    with pytest.raises(pipec.CompileError, match=r"about 7.63 MiB on one device for each million items of `xs`"):
        pipec.dask.run(f, xs=xs[xs > 0])
    assert pipec.dask.run(f, xs=dask.delayed(da.arange(3, dtype="f4")))["ys"].compute().tolist() == [2, 1, 0]
    with pytest.raises(pipec.CompileError, match="chunks of `xs`, `table`"):
        pipec.dask.run(program(CHECKED), xs=xs.astype("i4"), table=xs.astype("i8"))


def test_a_compiled_file_is_refused(gpu_program, tmp_path):
    (tmp_path / "checked.ptx").write_text(pipec.emit(CHECKED, arch="sm_75"))
    with pytest.raises(pipec.InputError, match="a compiled file cannot be split"):
        pipec.dask.run(pipec.load(tmp_path / "checked.ptx"), xs=da.from_array(YS), table=TABLE)


def test_dask_is_optional():
    script = "import sys, pipec; print('dask' in sys.modules); sys.modules['dask'] = None; pipec.dask"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert (done.stdout, "pip install 'pipec[dask]'" in done.stderr) == ("False\n", True)


def test_declared_shapes_come_and_go_in_chunks(program):
    f = program("""
        input m: [[f64; w]; n]; input v: [f64; w]
        output scaled: [[f64; w]; n] = m |> map(row => row * v)
        output ends: [[{x: f64, i: i64}; 2]] = m |> map(row => [{x: row[0], i: 0}, {x: last(row), i: w - 1}])
        output size = (n, w)
    """)
    m, v = FS.reshape(50, 4), np.arange(4.0)
    result = pipec.dask.run(f, m=da.from_array(m, ((20, 0, 30), 2)), v=v)
    assert result["scaled"].chunks == ((20, 0, 30), (4,))
    np.testing.assert_array_equal(result["scaled"].T.compute(), (m * v).T)
    np.testing.assert_array_equal(result["ends"]["x"].compute(), m[:, ::3])
    assert result["size"].compute() == (50, 4)
    with pytest.raises(pipec.InputError, match="input `v` has an array of length 3"):
        pipec.dask.run(f, m=da.from_array(m, 20), v=v[:3])["scaled"].compute()


def test_a_series_of_lists_has_the_length_of_its_type(program):
    pandas, frames = pytest.importorskip("pandas"), pytest.importorskip("dask.dataframe")
    f = program("input ps: [[i64; 2]]; output flipped: [[i64; 2]] = ps |> map(reverse)")

    def flipped(rows):
        with dask.config.set({"dataframe.convert-string": False}):
            return pipec.dask.run(f, ps=frames.from_pandas(pandas.Series(rows), 2))["flipped"].compute().tolist()

    assert flipped([[1, 2], [3, 4]]) == [[2, 1], [4, 3]]
    with pytest.raises(pipec.InputError, match="a chunk of input `ps` has rows of length 3"):
        flipped([[1, 2], [3, 4, 5]])
