#!/usr/bin/env python3
"""Times `pipec.dask` and Dask's own operations on one local cluster, over the same arrays in its workers' memory."""

import argparse
import importlib
import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.distributed import Client, wait

#: A script over `xs`, and the same in Dask.
CASES: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "sum": ("sum(xs)", lambda xs: xs.sum()),
    "variance": ("variance(xs)", lambda xs: xs.var()),
    "filter, map, sum": (
        "xs |> filter(x => x > 0.5) |> map(x => x * x + 1) |> sum",
        lambda xs: da.where(xs > 0.5, xs * xs + 1, 0).sum(),
    ),
    "histogram": ("histogram(xs, 256, 0, 1)", lambda xs: da.histogram(xs, 256, (0, 1))[0]),
    "top 100": ("top_k(xs, 100)", lambda xs: da.topk(xs, 100)),
    "running sum, max": ("max(cumsum(xs - 0.5))", lambda xs: (xs - 0.5).cumsum(axis=0).max()),
}
ROUNDS = 5


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arrays", choices=["numpy", "cupy"], default="numpy")
    parser.add_argument("--chunks", type=int, default=16)
    parser.add_argument("--chunk-mib", type=int, default=32)
    parser.add_argument("--workers", type=int, default=2, help="processes")
    parser.add_argument("--threads", type=int, default=max((os.cpu_count() or 1) // 2, 1), help="in each worker")
    return parser.parse_args()


def uniform(library: str, count: int, seed: int) -> Any:
    return importlib.import_module(library).random.default_rng(seed).random(count)


def median_ms(client: Client, build: Callable[[], Any]) -> tuple[float, Any]:
    """Building the graph counts. The first round, which compiles, does not."""
    seconds, kept = [], len(client.who_has())
    for _ in range(1 + ROUNDS):
        start = time.perf_counter()
        result = build().compute()
        result = result.get() if hasattr(result, "get") else result
        seconds.append(time.perf_counter() - start)
        # The next round has the same keys, and must not find their results.
        while len(client.who_has()) > kept:
            time.sleep(0.005)
    return 1000 * statistics.median(seconds[1:]), result


def pipe_graph(program: Any, xs: Any) -> Any:
    return importlib.import_module("pipec.dask").run(program, xs=xs)["y"]


def measure(client: Client, chosen: argparse.Namespace) -> None:
    pipec = importlib.import_module("pipec")
    count, meta = chosen.chunk_mib * 2**17, uniform(chosen.arrays, 1, 0)[:0]
    blocks = [dask.delayed(uniform)(chosen.arrays, count, seed) for seed in range(chosen.chunks)]
    xs = client.persist(da.concatenate([da.from_delayed(block, (count,), meta=meta) for block in blocks]))
    wait(xs)
    print(f"{'':18} {'Pipe, ms':>9} {'Dask, ms':>9}")
    for name, (script, own) in CASES.items():
        f = pipec.compile(f"input xs: [f64]; output y = {script}", device="gpu" if chosen.arrays == "cupy" else "cpu")
        ours, found = median_ms(client, partial(pipe_graph, f, xs))
        theirs, expected = median_ms(client, partial(own, xs))
        np.testing.assert_allclose(found, expected, rtol=1e-6, err_msg=name)
        print(f"{name:18} {ours:9.0f} {theirs:9.0f}", flush=True)


def main() -> None:
    chosen = options()
    # Dask's threads already keep every core busy.
    os.environ["PIPEC_THREADS"] = "1"
    print(f"Dask {dask.__version__}:", ", ".join(f"{name} {value}" for name, value in vars(chosen).items()))
    sizes = {"n_workers": chosen.workers, "threads_per_worker": chosen.threads}
    with Client(**sizes, host="127.0.0.1", dashboard_address=None, memory_limit=0) as client:
        measure(client, chosen)


if __name__ == "__main__":
    main()
