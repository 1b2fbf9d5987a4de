"""PyTorch, JAX and pandas with data on the host, where they are installed."""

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
    result = program("input xs: [bf16]; output ys = xs + xs; output wide = map(xs, x => i64(x) << 40)")(xs=xs)
    assert (isinstance(result["ys"], jax.Array), result["ys"].dtype) == (True, xs.dtype)
    assert (result["ys"].tolist(), result["wide"].tolist()) == ([2, 4, 6], [1 << 40, 2 << 40, 3 << 40])
    with pytest.raises(pipec.InputError, match="tracer"):
        jax.jit(lambda x: echo("[bf16]", x))(xs)


def test_pandas(echo):
    frame = pytest.importorskip("pandas").DataFrame({"a": [1, 2, 3], "b": ["x", "yy", ""]})[::-1]
    result = echo("[{a: i64, b: str}]", frame)
    assert (result["a"].tolist(), result["b"]) == ([3, 2, 1], ["", "yy", "x"])
