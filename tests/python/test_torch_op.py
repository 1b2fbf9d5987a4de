"""Programs as PyTorch's operators, where it is installed."""

import pipec
import pytest
from conftest import has_gpu

torch = pytest.importorskip("torch")

SOFTMAX = """input m: [[f32]]; input scale: f32 = 1
    output p = m |> map(row => { let e = exp((row - max(row)) * scale); e / sum(e) })
    output top = max(flatten(m))"""
KEEP = "input xs: [f32]; input least: f32; output kept = filter(xs, x => x > least)"


@pytest.fixture(params=["cpu"] + ["cuda"] * has_gpu())
def device(request):
    return request.param


def operator(source, device):
    return pipec.torch.op(pipec.compile(source, device="gpu" if device == "cuda" else "cpu"))


@pytest.mark.parametrize(("source", "shape", "number"), [(SOFTMAX, (4, 9), 2.0), (KEEP, (50,), 0.5)])
def test_it_keeps_the_rules_of_operators(device, source, shape, number):
    report = torch.library.opcheck(operator(source, device), (torch.rand(shape, device=device), number))
    assert set(report.values()) == {"SUCCESS"}


def test_it_is_compiled_into_one_graph(device):
    softmax, keep = operator(SOFTMAX, device), operator(KEEP, device)

    @torch.compile(fullgraph=True, dynamic=True, backend="inductor" if device == "cuda" else "aot_eager")
    def model(m):
        p, top = softmax(m.T * 2)
        return keep((p + m.T * 0).flatten(), least=0.1) * top

    for shape in [(7, 5), (12, 3)]:
        m = torch.rand(shape, device=device)
        p = (m.T * 2).softmax(1).flatten()
        torch.testing.assert_close(model(m), p[p > 0.1] * 2 * m.max())


@pytest.mark.skipif(not has_gpu(), reason="there is no GPU")
def test_it_is_captured():
    softmax = operator(SOFTMAX, "cuda")

    @torch.compile(fullgraph=True, mode="reduce-overhead")
    def model(m):
        p, top = softmax(m + 1, 3.0)
        return p * top

    for _ in range(4):
        m = torch.rand(64, 100, device="cuda")
        torch.testing.assert_close(model(m), (3 * m).softmax(1) * (m.max() + 1))


@pytest.mark.parametrize("output", ["xs |> map(x => range(x))", "zip(xs, xs)"])
def test_only_tensors_come_out(output):
    with pytest.raises(pipec.InputError, match="only numbers and tensors"):
        operator(f"input xs: [i32]; output y = {output}", "cpu")
