#!/usr/bin/env python3
"""Times the scripts in jobs/ on the CPU device and the same jobs in NumPy, and prints lines of JSON for report.py.

Both sides are the median of several warm runs on data in memory, and their results are compared. Pipe uses every core
that it may, so `taskset -c 0,1` or PIPEC_THREADS=2 makes it two.
"""

from __future__ import annotations

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
Named = dict[str, Any]

HERE = Path(__file__).parent
PIPELINE, PRIMITIVE = 3, 1
MOST_RUNS = 21
ENOUGH_SECONDS = 1
HALF = np.float32(0.5)


@dataclass(frozen=True)
class Job:
    script: str
    target: int
    inputs: Named
    """For each of the script's inputs, a function from the number of items to its value."""
    peer: Callable[..., Named]
    """Takes the inputs and gives the outputs, both by name."""
    tolerance: float = 0
    exact: Callable[..., Named] | None = None
    """Gives the outputs to compare with, where the peer's own rounding errors are too great."""


RANDOM = np.random.default_rng(1)


def floats(n: int) -> Array:
    return RANDOM.random(n, dtype=np.float32)


def integers(kind: Any, bound: int | None = None) -> Callable[[int], Array]:
    return lambda n: np.asarray(RANDOM.integers(bound or np.iinfo(kind).max + 1, size=n, dtype=kind))


def runs_of_16(n: int) -> Array:
    return np.cumsum(RANDOM.random(n) < 1 / 16, dtype=np.uint32)


def heads(keys: Array) -> Array:
    return np.concatenate(([True], keys[1:] != keys[:-1]))


def bounding_box(verts: Array) -> Named:
    # Several times as fast as reducing along the first axis of rows of four.
    axes = [verts[k::4] for k in range(3)]
    return {"lo": [axis.min() for axis in axes], "hi": [axis.max() for axis in axes]}


def five_statistics(xs: Array, limit: float) -> Named:
    return {"sums": [xs.sum(), xs @ xs], "extremes": [xs.min(), xs.max()], "below": np.count_nonzero(xs < limit)}


def filter_square_sum(xs: Array, limit: float) -> Named:
    # Multiplying by the mask is several times as fast as indexing with it.
    kept = xs * (xs < limit)
    return {"total": kept @ kept}


def sum_by_group(keys: Array, values: Array) -> Named:
    present = np.flatnonzero(np.bincount(keys))
    return {"total_keys": present, "sums": np.bincount(keys, values)[present]}


def partition(xs: Array, limit: float) -> Named:
    below = xs < limit
    return {"kept": xs.compress(below), "rest": xs.compress(~below)}


def reduce_by_key(keys: Array, values: Array) -> Named:
    starts = np.flatnonzero(heads(keys))
    return {"total_keys": keys[starts], "sums": np.add.reduceat(values, starts)}


def unique_by_key(keys: Array, values: Array) -> Named:
    starts = np.flatnonzero(heads(keys))
    return {"first_keys": keys[starts], "first_values": values[starts]}


def scan_by_key(keys: Array, values: Array) -> Named:
    starts = np.flatnonzero(heads(keys))
    totals = np.cumsum(values, dtype=np.float64)
    return {"sums": totals - np.repeat(totals[starts] - values[starts], np.diff(starts, append=len(keys)))}


def sort_pairs(keys: Array, values: Array) -> Named:
    # Ties must keep their order. Sorting keys and positions as one word is many times as fast as a stable `argsort`.
    order = np.sort(keys.astype(np.uint64) << 32 | np.arange(len(keys), dtype=np.uint64)).astype(np.uint32)
    return {"sorted_keys": keys[order], "sorted_values": values[order]}


def sort(xs: Array) -> Named:
    return {"sorted": np.sort(xs)}


def histogram(bins: int) -> Callable[[Array], Named]:
    return lambda xs: {"counts": np.bincount((xs * bins).astype(np.intp), minlength=bins)}


def in_f64(peer: Callable[..., Named]) -> Callable[..., Named]:
    return lambda xs, **others: peer(xs.astype(np.float64), **others)


def scan(xs: Array) -> Named:
    return {"totals": np.cumsum(xs, dtype=xs.dtype)}


XS = {"xs": floats}
XS_AND_LIMIT = {"xs": floats, "limit": lambda _: HALF}
WORDS = {"xs": integers(np.uint32)}
THOUSAND_KEYS = {"keys": integers(np.uint32, 1000), "values": floats}
RUNS = {"keys": runs_of_16, "values": floats}

JOBS = [
    Job("bounding_box", PIPELINE, {"verts": floats}, bounding_box),
    Job("five_statistics", PIPELINE, XS_AND_LIMIT, five_statistics, 1e-4, in_f64(five_statistics)),
    Job("filter_square_sum", PIPELINE, XS_AND_LIMIT, filter_square_sum, 1e-4, in_f64(filter_square_sum)),
    Job(
        "drawdown",
        PIPELINE,
        {"prices": floats},
        lambda prices: {"worst": (np.maximum.accumulate(prices) - prices).max()},
    ),
    Job("filter_scan", PIPELINE, WORDS, lambda xs: scan(xs.compress(xs & 1 == 0))),
    Job("filter_sort", PIPELINE, WORDS, lambda xs: {"sorted": np.sort(xs.compress(xs % 10 == 0))}),
    Job("sum_by_index", PIPELINE, THOUSAND_KEYS, lambda keys, values: {"sums": np.bincount(keys, values, 1000)}, 1e-4),
    Job("sum_by_group", PIPELINE, THOUSAND_KEYS, sum_by_group, 1e-4),
    Job("median", PIPELINE, XS, lambda xs: {"middle": np.median(xs)}, 1e-6),
    Job("map", PRIMITIVE, {"xs": floats, "ys": floats}, lambda xs, ys: {"zs": 2 * xs + ys}),
    Job("sum_f32", PRIMITIVE, XS, lambda xs: {"total": xs.sum()}, 1e-4),
    Job("argmax_f32", PRIMITIVE, XS, lambda xs: {"position": xs.argmax()}),
    Job("scan_u32", PRIMITIVE, WORDS, scan),
    Job("scan_f32", PRIMITIVE, XS, scan, 1e-4, in_f64(scan)),
    Job("filter_half", PRIMITIVE, XS_AND_LIMIT, lambda xs, limit: {"kept": xs.compress(xs < limit)}),
    Job("partition", PRIMITIVE, XS_AND_LIMIT, partition),
    Job("unique", PRIMITIVE, {"xs": runs_of_16}, lambda xs: {"firsts": xs.compress(heads(xs))}),
    Job("unique_by_key", PRIMITIVE, RUNS, unique_by_key),
    Job("reduce_by_key", PRIMITIVE, RUNS, reduce_by_key, 1e-4),
    Job("scan_by_key", PRIMITIVE, RUNS, scan_by_key, 1e-4),
    Job("sort_u32", PRIMITIVE, WORDS, sort),
    Job("sort_pairs", PRIMITIVE, {"keys": integers(np.uint32), "values": floats}, sort_pairs),
    Job("sort_u64", PRIMITIVE, {"xs": integers(np.uint64)}, sort),
    Job("sort_small_u64", PRIMITIVE, {"xs": integers(np.uint64, 10**6)}, sort),
    Job("sort_with", PRIMITIVE, WORDS, sort),
    Job("merge_sort", PRIMITIVE, WORDS, sort),
    Job("histogram_u8", PRIMITIVE, {"xs": integers(np.uint8)}, lambda xs: {"counts": np.bincount(xs, minlength=256)}),
    Job("histogram_f32", PRIMITIVE, XS, histogram(256)),
    Job("histogram_65536", PRIMITIVE, XS, histogram(65_536)),
    Job("top_100", PRIMITIVE, XS, lambda xs: {"top": np.sort(np.partition(xs, -100)[-100:])[::-1]}),
]


def time_peer(job: Job, inputs: Named) -> tuple[float, Named]:
    """Milliseconds and the outputs. The runs are counted as `pipec bench` counts its own."""
    started = time.perf_counter()
    outputs = job.peer(**inputs)
    samples: list[float] = []
    while not samples or (len(samples) < MOST_RUNS and time.perf_counter() - started < ENOUGH_SECONDS):
        before = time.perf_counter()
        job.peer(**inputs)
        samples.append(time.perf_counter() - before)
    return 1000 * statistics.median(samples), outputs


def call(pipec: Path, command: str, job: Job, arguments: list[str]) -> str:
    line = [str(pipec), command, str(HERE / "jobs" / f"{job.script}.pipe"), "--device", "cpu", *arguments]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{job.script}: pipec {command} failed\n{done.stderr}")
    return done.stdout


def agree(path: Path, expected: Any, tolerance: float) -> bool:
    actual = np.load(path)
    if actual.dtype.names:
        actual = np.array(actual.tolist())
    if actual.shape != np.shape(expected):
        return False
    # A difference of two running totals is exact only up to their own size.
    return bool(np.allclose(actual, expected, tolerance, 1e-6) if tolerance else np.array_equal(actual, expected))


def measure(pipec: Path, job: Job, items: int, folder: Path) -> tuple[float, float]:
    """Pipe's milliseconds and NumPy's."""
    inputs = {name: make(items) for name, make in job.inputs.items()}
    for name, value in inputs.items():
        np.save(folder / f"{name}.npy", value)
    arguments = [f"{name}={folder / name}.npy" for name in inputs]

    theirs, expected = time_peer(job, inputs)
    ours = float(re.findall(r"whole run takes (\S+) ms", call(pipec, "bench", job, arguments))[0])

    call(pipec, "run", job, arguments + [f"-o{name}={folder}/out_{name}.npy" for name in expected])
    for name, value in (job.exact(**inputs) if job.exact else expected).items():
        if not agree(folder / f"out_{name}.npy", value, job.tolerance):
            sys.exit(f"{job.script}: the output `{name}` differs from NumPy's")
    return ours, theirs


def main() -> None:
    names = [job.script for job in JOBS]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="*", help="the jobs to run (default: all)")
    parser.add_argument("--pipec", type=Path, default=HERE.parents[1] / "build/bin/pipec", help="the compiler")
    parser.add_argument("--size", type=int, default=24, choices=range(8, 31), metavar="N", help="2^N items (24)")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(names):
        parser.error(f"no job is called {min(unknown)}; there are {', '.join(names)}")
    if not options.pipec.is_file():
        parser.error(f"there is no compiler at {options.pipec}: build it, or name one with --pipec")

    for job in JOBS:
        if options.jobs and job.script not in options.jobs:
            continue
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs = measure(options.pipec, job, 1 << options.size, Path(folder))
        row = {"on_cpu": job.script, "size": options.size, "numpy": np.__version__, "target": job.target}
        print(json.dumps(row | {"pipe_ms": ours, "numpy_ms": theirs}), flush=True)


if __name__ == "__main__":
    main()
