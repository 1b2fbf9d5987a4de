#!/usr/bin/env python3
"""Times the benchmark's jobs in PyTorch and CuPy, and prints a line of JSON for each, which report.py reads."""

import argparse
import json
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import cupy
import torch

WARM_UP_RUNS = 3
FEWEST_RUNS = 5
MOST_RUNS = 51
ENOUGH_MS = 40


@dataclass
class Entry:
    job: str
    peer: str
    run: Callable[[], Any]
    reference: Callable[[], Any] | None = None  # The same job in plain PyTorch calls, unless `run` is that.
    target: float = 0


def bounding_box(verts: Any) -> Any:
    points = verts.reshape(-1, 4)[:, :3]
    return points.amin(0), points.amax(0)


def five_statistics(xs: Any) -> Any:
    return xs.sum(), (xs * xs).sum(), xs.min(), xs.max(), (xs < 0.5).sum()


def masked_square_sum(xs: Any) -> Any:
    return (xs * xs * (xs < 0.5)).sum()


def compiled_entries(xs: Any) -> Iterator[Entry]:
    def entry(job: str, function: Callable[[Any], Any]) -> Entry:
        compiled = torch.compile(function)
        return Entry(job, "torch.compile", lambda: compiled(xs), lambda: function(xs))

    yield entry("bounding_box", bounding_box)
    yield entry("five_statistics", five_statistics)
    yield entry("filter_square_sum", masked_square_sum)


def eager_entries(xs: Any) -> Iterator[Entry]:
    rows = xs.reshape(-1, 1024)
    yield Entry("top_100", "PyTorch", lambda: torch.topk(xs, 100), target=5.6)
    yield Entry("row_softmax", "PyTorch", lambda: torch.softmax(rows, 1), target=0.95)
    yield Entry("row_cumsum", "PyTorch", lambda: torch.cumsum(rows, 1), target=1.2)


def cupy_entries(xs: Any) -> Iterator[Entry]:
    """CuPy shares PyTorch's memory and its stream. The words are signed because PyTorch can do little with u32."""
    words = torch.randint(2**31 - 1, xs.shape, dtype=torch.int32, device=xs.device)
    keys = words % 1000
    x, w, k = (cupy.from_dlpack(tensor) for tensor in (xs, words, keys))

    def box() -> Any:
        # CuPy reduces with CUB only what is contiguous, and is very slow on a strided view.
        axes = [x[axis::4].copy() for axis in range(3)]
        return cupy.stack([axis.min() for axis in axes]), cupy.stack([axis.max() for axis in axes])

    def entry(job: str, run: Callable[[], Any], reference: Callable[[], Any]) -> Entry:
        return Entry(job, "CuPy", run, reference)

    yield entry("bounding_box", box, lambda: bounding_box(xs))
    yield entry("five_statistics", lambda: five_statistics(x), lambda: five_statistics(xs))
    yield entry("filter_square_sum", lambda: masked_square_sum(x), lambda: masked_square_sum(xs))
    yield entry(
        "filter_scan",
        lambda: w[w % 2 == 0].cumsum(dtype=cupy.int32),
        lambda: words[words % 2 == 0].cumsum(0, dtype=torch.int32),
    )
    yield entry("filter_sort", lambda: cupy.sort(w[w % 10 == 0]), lambda: words[words % 10 == 0].sort().values)
    yield entry("sum_by_index", lambda: cupy.bincount(k, x, 1000), lambda: torch.bincount(keys, xs.double(), 1000))
    yield entry("median", lambda: cupy.median(x), lambda: xs.sort().values[len(xs) // 2 - 1 :][:2].mean())


def median_ms(run: Callable[[], Any]) -> float:
    """By CUDA events, as pipe-bench does. Both libraries pool their memory, so a warm run allocates none."""
    for _ in range(WARM_UP_RUNS):
        run()
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    times: list[float] = []
    while len(times) < FEWEST_RUNS or (len(times) < MOST_RUNS and sum(times) < ENOUGH_MS):
        torch.cuda.synchronize()
        start.record()
        run()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop))
    return statistics.median(times)


def agree(got: Any, want: Any) -> bool:
    if isinstance(want, tuple):
        return all(agree(*pair) for pair in zip(got, want, strict=True))
    got = torch.from_dlpack(got)
    tolerance = 1e-4 if want.is_floating_point() else 0
    return bool(got.shape == want.shape and torch.allclose(got.double(), want.double(), rtol=tolerance, atol=0))


def main() -> int:
    groups = {"eager": eager_entries, "cupy": cupy_entries, "compiled": compiled_entries}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help="run only the jobs with these names")
    parser.add_argument("--size", type=int, default=28, choices=range(10, 31), metavar="LOG2")
    parser.add_argument("--only", action="append", choices=groups)
    options = parser.parse_args()

    xs = torch.rand(1 << options.size, device="cuda")
    failed = False
    for group in options.only or groups:
        for entry in groups[group](xs):
            if options.jobs and entry.job not in options.jobs:
                continue
            right = entry.reference is None or agree(entry.run(), entry.reference())
            failed |= not right
            row = {"job": entry.job, "size": options.size, "framework": entry.peer, "ms": median_ms(entry.run)}
            fault = "" if right else "its result differs from PyTorch's"
            print(json.dumps(row | {"target": entry.target, "fault": fault}), flush=True)
    return 1 if failed else 0


if __name__ == "__main__":
    raise SystemExit(main())
