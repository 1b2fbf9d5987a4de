#!/usr/bin/env python3
"""Runs random programs with the pipec package, and compares their results with answers that are worked out in Python.

A program that fails is shrunk, and printed as a script that can be kept in tests/run.
"""

from __future__ import annotations

import argparse
import functools
import hashlib
import itertools
import multiprocessing
import shlex
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, as_completed, wait
from dataclasses import dataclass, field, replace
from random import Random

from generator import SIZES, generate
from settings import settings
from shrinker import Shrinker
from table import TABLE
from traits import traits
from trial import find_fault, report
from worker import Worker

FAVOUR = 30

# Each job keeps one, so that it starts the compiler and a GPU's context once.
own_worker = functools.cache(Worker)


@dataclass
class Tally:
    """Of one program or of many."""

    functions: set[str] = field(default_factory=set)
    scripts: set[bytes] = field(default_factory=set)  # Their digests.
    counts: Counter[str] = field(default_factory=Counter)
    passed: int = 0
    failures: list[str] = field(default_factory=list)

    def add(self, other: Tally) -> None:
        self.functions |= other.functions
        self.scripts |= other.scripts
        self.counts += other.counts
        self.passed += other.passed
        self.failures += other.failures

    def __str__(self) -> str:
        lines = [f"{count:7} {name}" for name, count in sorted(self.counts.items())]
        if unused := {function.name for function in TABLE} - self.functions:
            lines.append(f"in no program: {' '.join(sorted(unused))}")
        lines.append(f"{self.passed} passed, {len(self.failures)} failed, {len(self.scripts)} distinct scripts")
        return "\n".join(lines)


def _options_to_repeat(options: argparse.Namespace, number: int) -> str:
    words = [f"--seed {options.seed} --first {number} --count 1"]
    words += [f"--device {device}" for device in options.devices]
    words += [f"--favour={shlex.quote(name)}" for name in options.favour]
    words += [f"--size {options.size}"] * bool(options.size) + ["--once"] * options.once
    return " ".join(words)


def examine(options: argparse.Namespace, number: int) -> Tally:
    seed = f"{options.seed}/{number}"
    size = options.size or Random(f"size {seed}").choices(list(SIZES), [size.share for size in SIZES.values()])[0]
    table = [replace(f, weight=f.weight * FAVOUR) if f.name in options.favour else f for f in TABLE]
    sample = generate(seed, table, SIZES[size])
    program, worker = sample.program, own_worker(options.timeout)
    tally = Tally(
        functions={call.function.name for call in program.calls()},
        scripts={hashlib.sha256(str(program).encode()).digest()},
        counts=Counter([f"programs are {size}", *(f"programs have {trait}" for trait in traits(sample))]),
    )
    for setting in settings(seed, options.devices, real_tiles=size == "long", once=options.once):
        tally.counts[f"runs on {setting}"] += 1
        if fault := find_fault(worker, program, sample.answer, setting):
            shrinker = Shrinker(worker, program, setting, fault)
            shrinker.shrink(options.shrink_seconds)
            script = report(shrinker.program, shrinker.setting, shrinker.fault)
            return replace(tally, failures=[f"FAIL {_options_to_repeat(options, number)}\n{script}"])
    return replace(tally, passed=1)


def tallies(options: argparse.Namespace) -> Iterator[Tally]:
    deadline = time.monotonic() + options.seconds
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("fork")) as pool:
        running: set[Future[Tally]] = set()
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
    parser.add_argument("--once", action="store_true", help="run each program in only one of its ways")
    parser.add_argument("--size", choices=list(SIZES), help="make only programs of this size")
    parser.add_argument(
        "--favour",
        action="append",
        default=[],
        choices=sorted({f.name for f in TABLE}),
        metavar="FUNCTION",
        help="choose it more often; may be repeated",
    )
    parser.add_argument("-j", "--jobs", type=int, default=1, help="how many programs run at once")
    parser.add_argument("--timeout", type=float, default=120, help="seconds to compile and run a program once")
    parser.add_argument("--shrink-seconds", type=float, default=120, help="the most time spent on shrinking a program")
    options = parser.parse_args(arguments)
    if options.jobs < 1 or (options.count is not None and options.count < 1):
        parser.error("--jobs and --count must be at least 1")
    options.devices = options.devices or ["cpu", "sim"]
    return options


def main(arguments: list[str]) -> int:
    total = Tally()
    try:
        for tally in tallies(parse_options(arguments)):
            total.add(tally)
            for failure in tally.failures:
                print(failure, flush=True)
    finally:
        print(total, flush=True)
    return 1 if total.failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
