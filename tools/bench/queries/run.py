#!/usr/bin/env python3
"""Times queries in Pipe and in DuckDB, each with the tables in its own memory, and compares their answers.

The scripts compile side by side while the tables are made. A time is the least of several runs, by the clock.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pipec
from queries import Data, Query, queries_of
from tables import SUITES

Row = dict[str, Any]

#: By device and suite.
SCALES = {"gpu": dict.fromkeys(SUITES, 10.0), "cpu": dict.fromkeys(SUITES, 1.0) | {"tpch": 0.5}}
FEWEST_RUNS, MOST_RUNS = 2, 15
ENOUGH_MS = 250


def least_ms(run: Callable[[], Any]) -> float:
    times: list[float] = []
    while len(times) < FEWEST_RUNS or (len(times) < MOST_RUNS and sum(times) < ENOUGH_MS):
        started = time.perf_counter()
        run()
        times.append(1000 * (time.perf_counter() - started))
    return min(times)


def measure(query: Query, program: pipec.Program, inputs: dict[str, Any], data: Data) -> Row:
    row: Row = {"duckdb_ms": least_ms(lambda: data.ask_duckdb(query))}
    stats: Row = {}
    try:
        row["fault"] = data.difference(query, program.run(inputs, arrays="pyarrow", stats=stats))
        row["pipe_ms"] = least_ms(lambda: program.run(inputs, arrays="dlpack"))
    except pipec.Error as error:
        row["fault"] = str(error)
    return row | {"stats": stats}


def placer(device: str) -> Callable[[Any], Any]:
    if device == "cpu":
        return np.asarray
    import cupy

    return lambda array: cupy.asarray(array, blocking=True)


def measure_suite(
    suite: str, compiling: dict[Query, Future[pipec.Program]], device: str, scale: float, wait: Callable[[], None]
) -> Iterator[Row]:
    """`wait` returns once nothing else is using the processors."""
    with tempfile.TemporaryDirectory() as folder:
        data = Data(suite, scale, Path(folder), placer(device))
        all_inputs = data.inputs_for([program.result() for program in compiling.values()])
        wait()
        for query, inputs in zip(list(compiling), all_inputs, strict=True):
            # A program keeps the memory of its runs until it is dropped.
            row = measure(query, compiling.pop(query).result(), inputs, data)
            yield {"suite": suite, "query": query.name, "device": device, "scale": scale} | row


def ratio_of(row: Row) -> float:
    return float(row["duckdb_ms"] / row["pipe_ms"])


def show(row: Row) -> None:
    line = f"{row['query']:10}{row['duckdb_ms']:10.1f}"
    if "pipe_ms" in row:
        stats = row["stats"]
        line += f"{row['pipe_ms']:10.2f}{ratio_of(row):8.2f}{stats['launches']:10}{stats['host_syncs']:7}"
    print(line, f"  FAILED: {row['fault']}" if row["fault"] else "", sep="", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"suites ({', '.join(SUITES)}) or queries; all if none is given")
    parser.add_argument("--device", choices=list(SCALES), default="gpu")
    parser.add_argument("--scale", type=float, help="1 is TPC-H's, a million rows or 100 MB of lines")
    parser.add_argument("--results", type=Path, help="a file to add a line of JSON to for each query")
    options = parser.parse_args()
    queries = {suite: queries_of(suite) for suite in SUITES}
    if unknown := set(options.names) - {*SUITES, *(query.name for own in queries.values() for query in own)}:
        parser.error(f"there is no suite or query named {', '.join(sorted(unknown))}")

    threads = ThreadPoolExecutor()
    compiling = {
        suite: {
            query: threads.submit(pipec.load, query.path, device=options.device)
            for query in own
            if not options.names or {suite, query.name} & set(options.names)
        }
        for suite, own in queries.items()
    }
    failed = False
    print(f"{'':10}{'DuckDB ms':>10}{'Pipe ms':>10}{'ratio':>8}{'launches':>10}{'waits':>7}", flush=True)
    for suite in filter(compiling.get, SUITES):
        scale = options.scale or SCALES[options.device][suite]
        ratios = []
        for row in measure_suite(suite, compiling[suite], options.device, scale, threads.shutdown):
            show(row)
            failed |= bool(row["fault"])
            ratios += [] if row["fault"] else [ratio_of(row)]
            if options.results:
                with options.results.open("a") as results:
                    print(json.dumps(row), file=results)
        if ratios:
            print(f"{suite}: geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
