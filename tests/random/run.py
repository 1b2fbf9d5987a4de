#!/usr/bin/env python3
"""Runs random programs with pipec, and compares their results with answers that are worked out in Python.

A program that fails is shrunk, and printed as a script that can be kept in tests/run.
"""

from __future__ import annotations

import argparse
import itertools
import os
import shlex
import shutil
import sys
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, as_completed, wait
from dataclasses import dataclass, replace

from generator import generate
from settings import CPU_TUNINGS, GPU_TUNINGS, settings
from shrinker import Shrinker
from table import TABLE
from trial import Compiler, report

FAVOUR = 30


@dataclass(frozen=True)
class Result:
    used: set[str]
    failure: str = ""


def examine(options: argparse.Namespace, number: int) -> Result:
    seed = f"{options.seed}/{number}"
    program = generate(seed, [replace(f, weight=f.weight * FAVOUR) if f.name in options.favour else f for f in TABLE])
    used = {call.function.name for call in program.calls()}
    answer = program.answer()
    compiler = options.compiler
    for setting in settings(seed, options.devices, options.tunings):
        if fault := compiler.fault(program, answer, setting):
            shrinker = Shrinker(compiler, program, setting, fault)
            shrinker.shrink(options.shrink_seconds)
            script = report(shrinker.program, shrinker.setting, shrinker.fault)
            again = [f"--seed {options.seed} --first {number} --count 1"]
            again += [f"--device {device}" for device in options.devices]
            again += [f"--favour={shlex.quote(name)}" for name in options.favour]
            return Result(used, f"FAIL {' '.join(again)}\n{script}")
    return Result(used)


def results(options: argparse.Namespace) -> Iterator[Result]:
    deadline = time.monotonic() + options.seconds
    with ProcessPoolExecutor(options.jobs) as pool:
        running: set[Future[Result]] = set()
        for number in itertools.islice(itertools.count(options.first), options.count):
            if len(running) == options.jobs:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
            if time.monotonic() > deadline:
                break
            running.add(pool.submit(examine, options, number))
        yield from (future.result() for future in as_completed(running))


def parse_options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pipec", help="the compiler")
    parser.add_argument("--seed", type=int, default=0, help="names an endless series of programs (default: 0)")
    parser.add_argument("--first", type=int, default=0, help="the number of the first program to run")
    amount = parser.add_mutually_exclusive_group(required=True)
    amount.add_argument("--count", type=int, help="how many programs to run")
    amount.add_argument("--seconds", type=float, default=float("inf"), help="for how long to start new ones")
    parser.add_argument(
        "--device",
        dest="devices",
        action="append",
        choices=["cpu", "sim", "gpu"],
        help="may be repeated (default: cpu and sim)",
    )
    parser.add_argument(
        "--favour",
        action="append",
        default=[],
        choices=sorted({f.name for f in TABLE}),
        metavar="FUNCTION",
        help="choose it more often; may be repeated",
    )
    parser.add_argument("-j", "--jobs", type=int, default=1, help="how many programs run at once")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for each run of pipec")
    parser.add_argument("--shrink-seconds", type=float, default=120, help="the most time spent on shrinking a program")
    options = parser.parse_args(arguments)
    found = shutil.which(options.pipec)
    if not found:
        parser.error(f"there is no program {options.pipec}")
    if options.jobs < 1 or (options.count is not None and options.count < 1):
        parser.error("--jobs and --count must be at least 1")
    options.compiler = Compiler(os.path.abspath(found), options.timeout)
    options.tunings = options.compiler.tunings()
    options.devices = options.devices or ["cpu", "sim"]
    return options


def main(arguments: list[str]) -> int:
    options = parse_options(arguments)
    if lacking := (CPU_TUNINGS | GPU_TUNINGS).keys() - options.tunings:
        print("this compiler lacks the tunings:", *sorted(lacking), flush=True)
    passed = failed = 0
    unused = {function.name for function in TABLE}
    for result in results(options):
        unused -= result.used
        if result.failure:
            failed += 1
            print(result.failure, flush=True)
        else:
            passed += 1
    if unused:
        print("in no program:", *sorted(unused))
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
