"""Eight threads call one loaded program, each with its own data, and some of their runs fail."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pipec
import pytest

THREADS = 8
SCRIPT = """
    input xs: [i32]; input divisors: [i32]; input place: i64
    let ys = xs // divisors[place]
    output sums = ys |> filter(y => y % 3 == 0) |> cumsum
    output ordered = sort(ys)
    output rows = ys |> chunks(50) |> map(sum)
    output total = sum(ys)
"""


@pytest.mark.parametrize("memory", ["device", "host"])
def test_each_thread_gets_its_own_results_and_errors(machine, memory):
    if (machine.device, memory) == ("sim", "host"):
        pytest.skip("the simulator has one memory")
    f, start = machine.compile(SCRIPT), threading.Barrier(THREADS)
    xp = machine.xp if memory == "device" else np

    def work(thread):
        rng = np.random.default_rng(thread)
        # Of very different lengths, so that a run often takes over the storage of a longer or a shorter one.
        xs = rng.integers(0, 1 << 30, 50 * machine.pick(gpu=1 + 4**thread, sim=1 + thread), np.int32)
        ys = xs // (thread + 1)
        expected = {"sums": np.cumsum(ys[ys % 3 == 0]), "ordered": np.sort(ys), "rows": ys.reshape(-1, 50).sum(1)}
        with machine.own_stream():
            expected = {name: xp.asarray(values) for name, values in expected.items()}
            given = {"xs": xp.asarray(xs), "divisors": xp.arange(1, THREADS + 1, dtype=np.int32)}
            start.wait()
            for turn in range(machine.pick(gpu=500, sim=2)):
                if turn % 5 == thread % 5:
                    with pytest.raises(pipec.RunError, match=f"index {100 + thread} "):
                        f(**given, place=100 + thread)
                result = f(**given, place=thread)
                assert result["total"] == ys.sum()
                assert all(xp.array_equal(result[name], values) for name, values in expected.items())

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(work, range(THREADS)))
