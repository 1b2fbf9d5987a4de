#!/usr/bin/env python3
"""Times TPC-H's Q1 and Q6 from Parquet and from CSV, by the command and in DuckDB, and compares their answers.

A run of `pipec` is a whole process, with its script in the cache. DuckDB has no command here, so it is timed both as a
whole process of Python and as a query alone. Each figure is the least of several runs, with the file in memory.
"""

import argparse
import json
import math
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import duckdb

FOLDER = Path(__file__).parent
IN_PYTHON = "import duckdb, sys; duckdb.sql(sys.argv[1]).fetchall()"


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def least(action: Callable[[], object], runs: int) -> str:
    walls, cpus = [], []
    for _ in range(runs):
        wall, cpu = time.perf_counter(), cpu_seconds()
        action()
        walls.append(time.perf_counter() - wall)
        cpus.append(cpu_seconds() - cpu)
    return f"{1000 * min(walls):.0f} ({1000 * min(cpus):.0f})"


def ask_duckdb(sql: str) -> list[Any]:
    """On a new connection, which has kept nothing of the file."""
    with duckdb.connect() as connection:
        return list(connection.sql(sql).fetchall())


def agree(ours: Any, theirs: list[Any]) -> bool:
    rows = [list(row.values()) for row in ours] if isinstance(ours, list) else [[ours]]
    pairs = [pair for both in zip(rows, theirs, strict=True) for pair in zip(*both, strict=True)]
    return all(a == b if isinstance(a, str) else math.isclose(a, b, rel_tol=1e-9) for a, b in pairs)


def lineitem(folder: Path, kind: str, scale: float) -> Path:
    path = folder / f"lineitem.{kind}"
    if not path.exists():
        generator = shutil.which("tpchgen-cli", path=Path(sys.executable).parent) or "tpchgen-cli"
        subprocess.run([generator, kind, f"-s{scale}", "--tables=lineitem", f"--output-dir={folder}"], check=True)
    return path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipec")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--data", type=Path, help="a folder to keep the tables in; those that it has are used")
    options = parser.parse_args()
    print("| Query | File | `pipec` | DuckDB's process | DuckDB's query |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for kind in "parquet", "csv":
            path = lineitem(options.data or Path(scratch), kind, options.scale)
            for query in "q01", "q06":
                sql = (FOLDER / f"{query}.sql").read_text().replace("from lineitem", f"from '{path}'")
                command = [options.pipec, "run", FOLDER / f"{query}.pipe", f"lineitem={path}", "--device=cpu", "--json"]
                if not agree(json.loads(subprocess.check_output(command))["result"], ask_duckdb(sql)):
                    sys.exit(f"the answers to {query} from {path.name} differ")
                processes = command, [sys.executable, "-c", IN_PYTHON, sql]
                times = [least(partial(subprocess.check_output, own), options.runs) for own in processes]
                times.append(least(partial(ask_duckdb, sql), options.runs))
                print(f"| {query} | {kind} | {' | '.join(times)} |", flush=True)
    print("\nMilliseconds by the clock, and of CPU time in brackets.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
