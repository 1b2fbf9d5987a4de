#!/usr/bin/env python3
"""Times whole jobs through Python, in Pipe and in PyTorch on the same tensors, and compares their results.

Several processes first compile the jobs side by side. They then take turns, so that each is timed alone. A process that
crashes or hangs is replaced, and the run goes on.
"""

import argparse
import json
import multiprocessing
import os
import signal
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import measure
import torch
from measure import JOBS, Row, Settings

#: Each process that prepares jobs holds a few gigabytes of the GPU's memory.
MOST_PROCESSES = 16


class JobError(Exception):
    pass


class Worker:
    """A process that keeps what it has compiled. It starts when it is first needed."""

    def __init__(self, settings: Settings, timeout: float) -> None:
        self.settings = settings
        self.timeout = timeout
        self.pool: ProcessPoolExecutor | None = None
        self.pid = 0

    def call(self, function: Callable[[str], Any], job: str) -> Any:
        if not self.pool:
            self.pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), measure.start, (self.settings,))
            self.pid = self.pool.submit(os.getpid).result()
        future = self.pool.submit(function, job)
        try:
            return future.result(self.timeout)
        except Exception as error:
            if not future.done():
                os.kill(self.pid, signal.SIGKILL)
            self.pool.shutdown()
            self.pool = None
            raise JobError(f"{type(error).__name__}: {str(error) or 'out of time'}") from error


def prepare_all(names: list[str], workers: list[Worker]) -> dict[str, Worker | JobError]:
    """Gives each job the worker that has compiled it."""
    waiting = iter(names)
    prepared: dict[str, Worker | JobError] = {}

    def work(worker: Worker) -> None:
        for name in waiting:
            try:
                worker.call(measure.prepare, name)
                prepared[name] = worker
            except JobError as error:
                prepared[name] = error

    with ThreadPoolExecutor(len(workers)) as threads:
        list(threads.map(work, workers))
    return prepared


def rows_of(name: str, worker: Worker | JobError, settings: Settings) -> list[Row]:
    try:
        if isinstance(worker, JobError):
            raise worker
        rows = worker.call(measure.measure, name)
    except JobError as error:
        rows = [{"shrink": s, "tune": t, "fault": str(error)} for s in settings.shrinks for t in settings.tunings]
    return [{"whole": name, "title": JOBS[name].title, "device": settings.device} | row for row in rows]


def ratio_of(row: Row) -> float:
    return float(min(row["peers"].values()) / row["pipe_ms"])


def describe(row: Row) -> str:
    figures = ""
    if "pipe_ms" in row:
        missed = "!" if ratio_of(row) < row["target"] else " "
        figures = f"{row['pipe_ms']:9.3f}{row['floor_ms']:8.3f}{ratio_of(row):7.2f}{missed}{row['target']:6.2f}  "
        figures += ", ".join(f"{peer} {ms:.3f}" for peer, ms in sorted(row["peers"].items(), key=lambda pair: pair[1]))
    tuning = "" if row["tune"] == "default" else f"  [{row['tune']}]"
    fault = f"  FAILED: {row['fault'].splitlines()[0][:200]}" if row["fault"] else ""
    return f"{row['whole']:24}{'1/' + str(row['shrink']):>7}{figures}{tuning}{fault}"


def summarize(rows: list[Row]) -> None:
    ratios = defaultdict(list)
    for row in rows:
        if not row["fault"]:
            kind = "with" if JOBS[row["whole"]].target[0] else "without"
            ratios[row["shrink"], row["tune"], kind].append(ratio_of(row))
    for (shrink, tuning, kind), group in sorted(ratios.items()):
        mean = statistics.geometric_mean(group)
        print(f"geometric mean at 1/{shrink}, {tuning}, of {len(group)} jobs {kind} targets of their own: {mean:.2f}")


def saved_peers(path: Path | None, device: str) -> dict[tuple[str, int], dict[str, float]]:
    rows = [json.loads(line) for line in path.read_text().splitlines()] if path else []
    return {(row["whole"], row["shrink"]): row["peers"] for row in rows if "peers" in row and row["device"] == device}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("jobs", nargs="*", help="run only the jobs with one of these in their names")
    add("--device", choices=["gpu", "cpu"], default="gpu" if torch.cuda.is_available() else "cpu")
    add("--shrink", type=int, action="append", help="divide the sizes by this (default: 1 and 64; on the CPU, 64)")
    add("--tune", action="append", help="overrides, as in a=1,b=2, or default; each set gives a row")
    add("--peers", type=Path, help="take the peers' times from these results, where they have them")
    add("--results", type=Path, help="add a line of JSON to this file for each row, for report.py")
    add("--processes", type=int, default=min(len(os.sched_getaffinity(0)), MOST_PROCESSES))
    add("--timeout", type=float, default=120, help="seconds in which to compile a job, and again to time it")
    options = parser.parse_args()
    for part in options.jobs:
        if not any(part in name for name in JOBS):
            parser.error(f"no job has `{part}` in its name; there are {', '.join(JOBS)}")
    if min(options.processes, *(options.shrink or [1])) < 1:
        parser.error("--processes and --shrink must be at least 1")
    try:
        options.peers = saved_peers(options.peers, options.device)
    except (OSError, ValueError) as error:
        parser.error(f"--peers: {error}")
    return options


def main() -> int:
    options = parse_options()
    shrinks = sorted(set(options.shrink or ([1, 64] if options.device == "gpu" else [64])), reverse=True)
    settings = Settings(options.device, shrinks, options.tune or ["default"], options.peers)
    names = [name for name in JOBS if not options.jobs or any(part in name for part in options.jobs)]
    # The workers keep the cores busy already, without a pool of compilers each.
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    prepared = prepare_all(names, [Worker(settings, options.timeout) for _ in range(options.processes)])

    print(f"{'job':24}{'size':>7}{'Pipe ms':>9}{'floor':>8}{'ratio':>7}{'target':>7}  peers, ms")
    done = []
    with open(options.results or os.devnull, "a") as results:
        for name in names:
            for row in rows_of(name, prepared[name], settings):
                print(describe(row), flush=True)
                print(json.dumps(row), file=results, flush=True)
                done.append(row)
    summarize(done)
    return 1 if any(row["fault"] for row in done) else 0


if __name__ == "__main__":
    sys.exit(main())
