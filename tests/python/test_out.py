"""Runs that write into the caller's arrays, and runs that do not wait."""

import gc
import sys

import numpy as np
import pipec
import pytest
from conftest import has_gpu

KEEP = "input xs: [f32]; output ys = xs * 2; output kept = filter(xs, x => x > 1); output total = sum(xs)"
PICK = "input xs: [f32]; input at: [i32]; output ys = xs[at]"
CENTRE = "input m: [[f32]]; output c = m |> map(row => row - mean(row))"


class Place:
    """A device, with a library whose arrays are there."""

    def __init__(self, name):
        self.device = "cpu" if name in ("numpy", "torch on the host") else "gpu"
        self.module = pytest.importorskip(name.split()[0])
        self._options = {"device": "cuda"} if name == "torch" else {}

    def array(self, items, dtype="f4"):
        return self.module.asarray(np.array(items, dtype), **self._options)

    def compile(self, source):
        return pipec.compile(source, device=self.device)


@pytest.fixture(params=["numpy", "torch on the host"] + ["cupy", "torch"] * has_gpu())
def on(request):
    return Place(request.param)


def test_results_are_the_written_parts_of_the_arrays(on):
    f = on.compile(KEEP)
    for items in ([1, 2, 3], [5, 0, 1]):
        out = {"ys": on.array([0] * 6)[::2], "kept": on.array([0] * 3), "total": on.array(0)}
        got = f.run({"xs": on.array(items)}, out=out)
        assert got["ys"] is out["ys"] and got["ys"].tolist() == [2 * x for x in items]
        kept = [x for x in items if x > 1]
        assert got["kept"].tolist() == out["kept"][: len(kept)].tolist() == kept
        assert got["total"].item() == 6


def test_other_outputs_come_as_usual(on):
    got = on.compile(KEEP).run({"xs": on.array([1, 2])}, out={"ys": on.array([0, 0])})
    assert (got["ys"].tolist(), got["kept"].tolist(), got["total"]) == ([2, 4], [2], 3)


def test_records_and_matrices(on):
    out = {"b": on.array([0, 0], "i8"), "a": on.array([0, 0])}
    on.compile("output r = range(2) |> map(i => {a: f32(i) / 2, b: -i})").run({}, out={"r": out})
    assert (out["a"].tolist(), out["b"].tolist()) == ([0, 0.5], [0, -1])
    m, centre = on.array([[1, 3], [5, 9]]), on.compile(CENTRE)
    assert centre.run({"m": m}, out={"c": m})["c"] is m
    assert m.tolist() == [[-1, 1], [-2, 2]]
    with pytest.raises(pipec.InputError, match=r"has the shape \(1, 4\), and the output has \(2, 2\)"):
        centre.run({"m": m}, out={"c": on.array([[0] * 4])})


def test_a_failed_update_leaves_its_array(on):
    xs, f = on.array([1, 2, 3]), on.compile(PICK)
    f.run({"xs": xs, "at": on.array([2, 0, 1], "i4")}, out={"ys": xs})
    with pytest.raises(pipec.RunError):
        f.run({"xs": xs, "at": on.array([2, 0, 3], "i4")}, out={"ys": xs})
    assert xs.tolist() == [3, 1, 2]


def test_arrays_that_do_not_suit(on):
    f, xs = on.compile(KEEP), on.array([1, 2, 3])
    for out, message in [
        ({"zs": xs}, "no output `zs`"),
        ({"ys": on.array([0, 0])}, "needs room for 3 items"),
        ({"ys": on.array([0] * 3, "f8")}, "expected an array of float32"),
        ({"ys": [0.0] * 3}, "expected an array of float32"),
        ({"total": on.array([0, 0])}, "expected one item"),
    ]:
        with pytest.raises(pipec.InputError, match=message):
            f.run({"xs": xs}, out=out)


def test_a_read_only_array_is_refused_even_after_a_writable_one():
    f, xs, ys = pipec.compile(KEEP, device="cpu"), np.ones(3, "f4"), np.ones(3, "f4")
    f.run({"xs": xs}, out={"ys": ys})
    ys.flags.writeable = False
    with pytest.raises(pipec.InputError, match="read-only"):
        f.run({"xs": xs}, out={"ys": ys})


def test_a_backward_pass_sees_the_write():
    torch = pytest.importorskip("torch")
    weight, xs = torch.ones(3, requires_grad=True), torch.ones(3)
    loss = (weight * xs).sum()
    pipec.compile(KEEP, device="cpu").run({"xs": xs}, out={"ys": xs})
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_run_that_does_not_wait(on):
    f, xs = on.compile(KEEP), on.array([1, 2, 3])
    out, stats = {"kept": on.array([0] * 3), "total": on.array(0)}, {}
    got = f.run({"xs": xs}, out=out, wait=False, stats=stats)
    f.wait()
    assert stats["host_syncs"] == 0 and got["kept"] is out["kept"]
    assert (got["ys"].tolist(), out["kept"][:2].tolist(), out["total"].item()) == ([2, 4, 6], [2, 3], 6)
    for fewer, message in [
        ({"kept": out["kept"]}, "`total` is not known"),
        ({"total": out["total"]}, "`kept:length` is not known"),
        (out | {"kept": on.array([0, 0])}, "the longest that it could be"),
    ]:
        with pytest.raises(pipec.InputError, match=message):
            f.run({"xs": xs}, out=fewer, wait=False)


@pytest.mark.parametrize("by_a_call", [False, True])
def test_a_failure_is_raised_once_by_the_next_wait(on, by_a_call):
    f, xs, good = on.compile(PICK), on.array([1, 2]), on.array([1], "i4")
    for at in (good, on.array([7], "i4"), good):
        f.run({"xs": xs, "at": at}, wait=False)
    with pytest.raises(pipec.RunError, match="index 7"):
        f(xs=xs, at=good) if by_a_call else f.wait()
    f.wait()
    assert f(xs=xs, at=good)["ys"].tolist() == [2]


def test_a_failure_outlives_its_program(on, monkeypatch):
    seen = []
    monkeypatch.setattr(sys, "unraisablehook", lambda problem: seen.append(str(problem.exc_value)))
    on.compile(PICK).run({"xs": on.array([1]), "at": on.array([7], "i4")}, wait=False)
    gc.collect()
    assert len(seen) == 1 and "index 7" in seen[0]


def test_a_stream_may_be_gone_before_the_wait(gpu_program):
    cupy = pytest.importorskip("cupy")
    f, xs, at = gpu_program(PICK), cupy.ones(2, "f4"), cupy.array([7], "i4")
    with cupy.cuda.Stream():
        f.run({"xs": xs, "at": at}, wait=False)
    gc.collect()
    with pytest.raises(pipec.RunError, match="index 7"):
        f.wait()


def captured(on, work):
    """Gives what launches the graph."""
    if on.module.__name__ == "torch":
        graph = on.module.cuda.CUDAGraph()
        with on.module.cuda.graph(graph):
            work()
        return graph.replay
    with on.module.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        work()
        return stream.end_capture().launch


def test_a_graph(on):
    if on.device != "gpu":
        pytest.skip("only a GPU has graphs")
    f = on.compile("""input xs: [f32]; input at: [i32]; var u = sort(xs[at])
        while max(u) > 1 { u = u / 2 }
        output ys = cumsum(u)""")
    xs, at, ys = on.array([1, 2, 4]), on.array([2, 0], "i4"), on.array([0, 0])
    launch = captured(on, lambda: f.run({"xs": xs, "at": at}, out={"ys": ys}, wait=False))
    for place, wanted in [(0, [0.25, 1.25]), (1, [0.5, 1.5])]:
        at[1] = place
        launch()
        f.wait()
        assert ys.tolist() == wanted
    at[1] = 3
    launch()
    with pytest.raises(pipec.RunError, match="index 3"):
        f.wait()


def test_an_item_wise_update_takes_no_copy(on):
    f = on.compile("input xs: [f32; n]; input gs: [f32; n]; output ys = xs * 2 + gs")
    xs, gs, stats = on.array([1] * 5000), on.array([3] * 5000), {}
    for _ in range(2):
        f.run({"xs": xs, "gs": gs}, out={"ys": xs}, stats=stats)
    assert xs.tolist() == [13] * 5000 and stats["temp_bytes"] < 5000
    # The same layouts, with other arrays in two places.
    f.run({"xs": xs, "gs": gs}, out={"ys": gs})
    f.run({"xs": gs, "gs": gs}, out={"ys": xs})
    assert (xs.tolist(), gs.tolist()) == ([87] * 5000, [29] * 5000)
