#!/usr/bin/env python3
"""Prints the microseconds of a warm call from Python on very little data, with its wait for the GPU and without."""

import importlib
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

SCRIPTS = {
    "map": "input xs: [f32]; input k: f32; output ys = xs * k",
    "sum": "input xs: [f32]; input k: f32; output total = sum(xs * k)",
    "filter": "input xs: [f32]; input k: f32; output ys = filter(xs, x => x > k)",
}
ITEMS = 1024
CALLS = 5000


def on_gpu(module: Any) -> Any:
    place = {"device": "cuda"} if module.__name__ == "torch" else {}
    return module.arange(ITEMS, dtype=module.float32, **place)


def calls(programs: dict[str, Any], library: str, xs: Any) -> Iterator[tuple[str, Callable[[], object]]]:
    for name, program in programs.items():
        yield name, partial(program, xs=xs, k=3.0)
    if library in ("cupy", "torch"):
        yield "no wait", partial(programs["map"].run, {"xs": xs, "k": 3.0}, out={"ys": xs + 0}, wait=False)


def microseconds(call: Callable[[], object]) -> list[float]:
    samples = []
    for _ in range(CALLS + CALLS // 10):
        start = time.perf_counter_ns()
        call()
        samples.append((time.perf_counter_ns() - start) / 1000)
    return samples[-CALLS:]


def main() -> None:
    # The sources beside this file lack the native module, and would hide the installed package.
    sys.path[:] = [folder for folder in sys.path if Path(folder).resolve() != Path(__file__).resolve().parent]
    pipec = importlib.import_module("pipec")
    programs = {name: pipec.compile(source, device="gpu") for name, source in SCRIPTS.items()}
    print(f"{'library':10} {'script':8} {'median':>7} {'mean':>7} {'99%':>7}")
    for library in ("cupy", "torch", "jax.numpy", "numpy"):
        try:
            xs = on_gpu(importlib.import_module(library))
        except ImportError:
            continue
        for name, call in calls(programs, library, xs):
            samples = microseconds(call)
            figures = statistics.median(samples), statistics.mean(samples), statistics.quantiles(samples, n=100)[-1]
            print(f"{library:10} {name:8}", *(f"{figure:7.1f}" for figure in figures))


if __name__ == "__main__":
    main()
