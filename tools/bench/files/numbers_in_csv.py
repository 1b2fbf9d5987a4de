#!/usr/bin/env python3
"""Times a whole run of pipec on tables of 100 MB, and prints the best of several. Usage: csv_speed.py PIPEC"""

import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

MEGABYTES = 100
RUNS = 7
TABLES: dict[str, tuple[str, Callable[[], str]]] = {
    "17 digits": ("f64", lambda: repr(random.gauss())),
    "2 decimals": ("f32", lambda: f"{random.uniform(0, 1000):.2f}"),
    "below 1000": ("i32", lambda: str(random.randrange(1000))),
}


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), cpu_seconds()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - wall, cpu_seconds() - cpu


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, (scalar, cell) in TABLES.items():
            rows = "".join(f"{cell()},{cell()},{cell()},{cell()}\n" for _ in range(20_000))
            size = path.write_text("a,b,c,d\n" + rows * (MEGABYTES * 10**6 // len(rows)))
            script = f"input rows: [{{a: {scalar}, b: {scalar}, c: {scalar}, d: {scalar}}}]; output n = len(rows)"
            wall, cpu = min(measure([sys.argv[1], "eval", script, f"rows={path}", "--device=cpu"]) for _ in range(RUNS))
            print(f"{scalar}, {name}: {wall:.2f} s, {cpu:.2f} s of CPU, {size / wall / 1e6:.0f} MB/s")


if __name__ == "__main__":
    main()
