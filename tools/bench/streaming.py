#!/usr/bin/env python3
"""Times a streamed sum of a cached file on the GPU against the two things that bound it, and prints a Markdown table.

One bound is reading the file, and the other a copy from pinned memory to the GPU. Each gets the best of several ways
to do it, with its buffers made beforehand. The three take turns, and each figure is the median of its turns.
"""

from __future__ import annotations

import argparse
import ctypes
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MIB = 1 << 20
SCRIPT = "input xs: [u32]; output total = xs |> map(u64) |> sum"
READ_BYTES = (MIB // 4, MIB, 4 * MIB)
COPY_BYTES = (16 * MIB, 256 * MIB)
MOST_THREADS = 12
"""As many as pipec reads with."""
TARGET = 0.8


def write_file(path: Path, size: int) -> int:
    """Returns the sum of its items. It is synced, so that no writing to the disk goes on during the timings."""
    block = os.urandom(MIB)
    with path.open("wb") as file:
        file.writelines(block for _ in range(size // MIB))
        file.flush()
        os.fsync(file.fileno())
    return sum(memoryview(block).cast("I")) * (size // MIB)


def time_reading(path: Path, threads: int, buffer_bytes: int) -> float:
    """Each thread reads a stretch of its own into one buffer, which stays in its cache."""
    size = path.stat().st_size
    buffers = [[bytearray(b"x" * buffer_bytes)] for _ in range(threads)]
    offsets = range(0, size, buffer_bytes)

    def read(thread: int) -> int:
        with path.open("rb", buffering=0) as file:
            stretch = offsets[len(offsets) * thread // threads : len(offsets) * (thread + 1) // threads]
            return sum(os.preadv(file.fileno(), buffers[thread], offset) for offset in stretch)

    with ThreadPoolExecutor(threads) as pool:
        start = time.perf_counter()
        total = sum(pool.map(read, range(threads)))
        seconds = time.perf_counter() - start
    assert total == size
    return seconds


class Link:
    """Pinned memory, and memory on the GPU."""

    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        context, self.host, self.device = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
        size = ctypes.c_size_t(max(COPY_BYTES))
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxPushCurrent_v2", context)
        self.call("cuMemHostAlloc", ctypes.byref(self.host), size, 0)
        self.call("cuMemAlloc_v2", ctypes.byref(self.device), size)
        ctypes.memset(self.host, 1, size.value)

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.driver, name)(*arguments):
            sys.exit(f"{name} failed with CUDA error {status}")

    def time_copying(self, size: int, copy_bytes: int) -> float:
        copies = max(size // copy_bytes, 1)
        start = time.perf_counter()
        for _ in range(copies):
            self.call("cuMemcpyHtoDAsync_v2", self.device, self.host, ctypes.c_size_t(copy_bytes), None)
        self.call("cuStreamSynchronize", None)
        return (time.perf_counter() - start) * size / (copies * copy_bytes)


def time_streaming(pipec: str, path: Path, limit: str, threads: int, total: int) -> tuple[float, float]:
    """From the first read to the result, with its buffers pinned beforehand; and the whole process."""
    stats = path.with_name("stats.json")
    command = [pipec, "eval", SCRIPT, f"xs={path}", "--device=gpu", f"--memory-limit={limit}", f"--stats={stats}"]
    start = time.perf_counter()
    printed = subprocess.check_output(command, env={**os.environ, "PIPEC_THREADS": str(threads)}, text=True)
    wall = time.perf_counter() - start
    figures = json.loads(stats.read_text())
    if printed != f"total = {total}\n" or "chunks" not in figures:
        sys.exit(f"expected a total of {total} from a streamed run, but got {printed.strip()} and {figures}")
    return figures["run_ms"] / 1000, wall


def measure(options: argparse.Namespace, path: Path, size: int) -> dict[tuple[str, int], float]:
    """The seconds that each thing takes on each number of threads."""
    total = write_file(path, size)
    link = Link()
    turns: dict[tuple[str, int, int], list[float]] = defaultdict(list)
    for _ in range(options.turns):
        for copy_bytes in COPY_BYTES:
            turns["copy", 1, copy_bytes].append(link.time_copying(size, copy_bytes))
        for threads in options.threads:
            for buffer_bytes in READ_BYTES:
                turns["read", threads, buffer_bytes].append(time_reading(path, threads, buffer_bytes))
            streaming, wall = time_streaming(options.pipec, path, options.limit, threads, total)
            turns["stream", threads, 0].append(streaming)
            turns["process", threads, 0].append(wall)
    best: dict[tuple[str, int], float] = {}
    for (thing, threads, _), seconds in turns.items():
        best[thing, threads] = min(statistics.median(seconds), best.get((thing, threads), float("inf")))
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipec")
    parser.add_argument("--gib", type=float, default=8, help="the file's size, which must fit in the page cache")
    parser.add_argument("--limit", default="64M", help="for --memory-limit")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--threads", type=int, nargs="+", default=[min(len(os.sched_getaffinity(0)), MOST_THREADS), 1])
    options = parser.parse_args()
    size = int(options.gib * 1024) * MIB
    with tempfile.TemporaryDirectory() as folder:
        seconds = measure(options, Path(folder) / "xs.bin", size)

    print("| Threads | Reading | Pinned copy | Streamed sum | Of the slower bound | Streaming time | Whole process |")
    print("|---|---|---|---|---|---|---|")
    shares = []
    for threads in options.threads:
        read, copy, stream = seconds["read", threads], seconds["copy", 1], seconds["stream", threads]
        shares.append(max(read, copy) / stream)
        speeds = " | ".join(f"{size / each / 1e9:.1f} GB/s" for each in (read, copy, stream))
        print(f"| {threads} | {speeds} | {shares[-1]:.0%} | {stream:.2f} s | {seconds['process', threads]:.2f} s |")
    sys.exit(0 if shares[0] >= TARGET else f"the streamed sum is below {TARGET:.0%} of its bound")


if __name__ == "__main__":
    main()
