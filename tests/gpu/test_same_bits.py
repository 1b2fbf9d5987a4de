"""Floats have the same bits on every run, however the blocks happen to be scheduled."""

import functools
import random

import numpy as np
import pipec
import pytest

PRELUDE = """
    input xs: [{0}]; input keys: [i32]; input runs: [i32]; input at: [i64]
    fn values(group) = group |> map((_, x) => x)
    fn statistics(xs) = (sum(xs), mean(xs), variance(xs))
"""
SOFTMAX = "row => { let e = exp(row - max(row)); e / sum(e) }"
COLLECTIVES = {
    "sum": "sum(xs)",
    "filtered sum": "xs |> filter(x => x > 1) |> sum",
    "product": "product(1 + xs / 1e6)",
    "dot": "dot(xs, reverse(xs))",
    "mean": "mean(xs)",
    "variance": "variance(xs)",
    "extremes": "(minmax(xs), argmin(xs), argmax(xs))",
    "median": "median(xs)",
    "own reduction": "xs |> map(x => (1 - x / 1e5, x)) |> reduce((f, g) => (f.0 * g.0, f.1 * g.0 + g.1))",
    "cumsum": "cumsum(xs)",
    "exclusive scan": "exclusive_scan(xs, +, 0.5)",
    "filtered scan": "xs |> filter(x => x > 1) |> scan(+)",
    "two scans": "xs |> cumsum |> cumsum",
    "own scan": "xs |> map(x => (1 - x / 1e5, x)) |> scan((f, g) => (f.0 * g.0, f.1 * g.0 + g.1))",
    "reduce by key": "reduce_by_key(runs, xs, +)",
    "scan by key": "scan_by_key(runs, xs, +)",
    "exclusive scan by key": "exclusive_scan_by_key(runs, xs, +, 0)",
    "reduce by index in a table": "reduce_by_index(keys % 100, xs, 100, +, 0)",
    "reduce by index by sorting": "reduce_by_index(keys, xs, 100_000, +, 0)",
    "groups in a table": "zip(keys % 100, xs) |> group_by(s => s.0) |> map((_, g) => statistics(values(g)))",
    "groups by sorting": "zip(keys, xs) |> group_by(s => s.0) |> map((_, g) => sum(values(g)))",
    "row sums": "xs |> segments(at) |> map(sum)",
    "row statistics": "xs |> segments(at) |> map(statistics)",
    "sums of chunks": "xs |> chunks(1000) |> map(sum)",
    "column sums": "xs |> take(len(xs) // 50 * 50) |> chunks(50) |> transpose |> map(sum)",
    "row scans": "xs |> segments(at) |> flat_map(cumsum)",
    "softmax": f"({SOFTMAX})(xs)",
    "softmax of rows": f"xs |> segments(at) |> flat_map({SOFTMAX})",
    "softmax of chunks": f"xs |> chunks(1000) |> flat_map({SOFTMAX})",
}

RIVAL = """extern "C" __global__ void rival(long long cycles, unsigned* memory, unsigned mask) {
  const long long end = clock64() + cycles * (1 + blockIdx.x % 4);
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; clock64() < end; i += 1000003) memory[i & mask] += 1;
}"""


class Rival:
    """Takes a varying share of the multiprocessors and of the memory's time, on a stream of its own."""

    def __init__(self, cupy):
        self.stream, self.rng = cupy.cuda.Stream(non_blocking=True), random.Random(0)
        self.kernel, self.memory = cupy.RawKernel(RIVAL, "rival"), cupy.zeros(1 << 26, np.uint32)
        self.most_blocks = 2 * cupy.cuda.Device().attributes["MultiProcessorCount"]

    def start(self):
        """Tells whether it is still running, as it should be when the program under test begins."""
        self.stream.synchronize()
        arguments = np.int64(self.rng.randint(40_000, 120_000)), self.memory, np.uint32(len(self.memory) - 1)
        self.kernel((self.rng.randint(1, self.most_blocks),), (1024,), arguments, stream=self.stream)
        return not self.stream.done


@functools.cache
def inputs(length, dtype):
    """Positive, so that sums are well conditioned, with rows and runs from empty ones to ones of many tiles."""
    rng = np.random.default_rng(0)
    inner = (length / 2) ** rng.random(length // 100)
    at = np.sort(np.concatenate([[0, length], inner]).astype(np.int64))
    return {
        "xs": rng.exponential(size=length).astype(dtype),
        "keys": rng.integers(0, 100_000, length, np.int32),
        "runs": np.repeat(np.arange(len(at) - 1, dtype=np.int32), np.diff(at)),
        "at": at,
    }


def leaves(result):
    return [leaf for part in result for leaf in leaves(part)] if isinstance(result, tuple) else [result]


def same_bits(a, b):
    if isinstance(a, float | int):
        return repr(a) == repr(b)
    return a.shape == b.shape and bool((a.view(np.uint8) == b.view(np.uint8)).all())


def differing_runs(machine, f, host_inputs, with_rival):
    """The first result, and how many later ones are not the same."""
    rounds, overlaps, differing = machine.pick(gpu=1000, sim=2), 0, 0
    with machine.own_stream():
        arguments = {name: machine.xp.asarray(values) for name, values in host_inputs.items()}
        rival = with_rival and Rival(machine.xp)
        first = leaves(f(**arguments)["result"])
        for _ in range(rounds):
            overlaps += rival and rival.start()
            differing += not all(map(same_bits, first, leaves(f(**arguments)["result"])))
    assert not rival or overlaps > rounds * 0.9
    return first, differing


@pytest.mark.parametrize("dtype", ["f32", "f64"])
@pytest.mark.parametrize("name", COLLECTIVES)
def test_every_run_gives_the_same_bits(machine, name, dtype):
    if (machine.device, dtype) == ("sim", "f64"):
        pytest.skip("only on a GPU")
    script = f"output result = {COLLECTIVES[name]}"
    given = inputs(machine.pick(gpu=3_000_017, sim=1501), {"f32": np.float32, "f64": np.float64}[dtype])
    f = machine.compile(PRELUDE.format(dtype) + script)
    first, differing = differing_runs(machine, f, given, with_rival=False)
    assert differing == 0
    if machine.device == "gpu":
        beside_rival, differing = differing_runs(machine, f, given, with_rival=True)
        assert differing == 0 and all(map(same_bits, first, beside_rival))
        # The same nonsense on every run would not do.
        on_cpu = pipec.compile(PRELUDE.format("f64") + script, device="cpu", cache=False)
        exact = leaves(on_cpu(**given | {"xs": given["xs"].astype(np.float64)})["result"])
        for ours, theirs in zip(first, exact, strict=True):
            np.testing.assert_allclose(machine.xp.asnumpy(ours), theirs, rtol={"f32": 2e-2, "f64": 1e-9}[dtype])


def test_the_check_sees_float_atomics(machine):
    f = machine.compile(
        PRELUDE.format("f64") + "output result = reduce_by_index(keys % 100, xs, 100, +, 0)", fast_math=True
    )
    given = inputs(machine.pick(gpu=3_000_017, sim=1501), np.float64)
    assert differing_runs(machine, f, given, with_rival=False)[1] > 0
