"""Checks and times one job, in a process that `run.py` has started."""

import contextlib
import functools
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import keys
import loops
import neighbours
import pipec
import rows
import torch
from job import EAGER, Job, Peer

Row = dict[str, Any]

JOBS = {job.name: job for family in (keys, rows, neighbours, loops) for job in family.JOBS}

FLOOR_BYTES_PER_MS = 3.05e9
LEAST_TARGET = 0.8
MOST_RUNS = 21
ENOUGH_MS = 200
#: After a call, PyTorch's threads keep the cores busy for nearly this long.
SPIN_SECONDS = 0.25
#: A size at which one run of Pipe would take longer than this, going by the last size, is left out.
TOO_SLOW_MS = 6000


@dataclass(frozen=True)
class Settings:
    device: str
    #: What the full size is divided by, from the greatest down.
    shrinks: list[int]
    tunings: list[str]
    #: Times from an earlier run, by job and shrink.
    saved_peers: dict[tuple[str, int], dict[str, float]]


settings: Settings


def start(given: Settings) -> None:
    global settings
    settings = given
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    # Otherwise cuDNN rounds the items of a convolution to 11 bits.
    torch.backends.cudnn.allow_tf32 = False


def inputs_for(job: Job, shrink: int) -> dict[str, Any]:
    torch.manual_seed(1)
    # Not for the whole process: a default device adds microseconds to each of PyTorch's calls.
    with torch.device("cuda" if settings.device == "gpu" else "cpu"):
        return job.inputs(lambda power: max((1 << power) // shrink, 2))


def peers_to_time(job: Job, shrink: int) -> dict[str, Peer]:
    if (job.name, shrink) in settings.saved_peers:
        return {}
    return {name: peer for name, peer in job.peers.items() if name == EAGER or settings.device == "gpu"}


@functools.cache
def program_for(name: str, tuning: str) -> pipec.Program:
    pairs = [] if tuning == "default" else [pair.partition("=") for pair in tuning.split(",")]
    return pipec.load(JOBS[name].path, device=settings.device, tune={key: int(value) for key, _, value in pairs})


def wait() -> None:
    if settings.device == "gpu":
        torch.cuda.synchronize()


def leaves(value: Any) -> list[Any]:
    """The tensors and numbers in a result, without the offsets of its rows."""
    if isinstance(value, pipec.Rows):
        return leaves(value.values)
    if isinstance(value, dict):
        return leaves(list(value.values()))
    return [leaf for part in value for leaf in leaves(part)] if isinstance(value, list | tuple) else [value]


def agree(job: Job, result: Any, reference: Any) -> bool:
    def close(got: Any, wanted: Any) -> bool:
        if got.shape != wanted.shape:
            return False
        if wanted.is_floating_point():
            return bool((got.to(wanted.device).double() - wanted).norm() <= job.tolerance * wanted.double().norm())
        return bool((got != wanted).sum() <= job.ties * len(wanted))

    ours, theirs = ([torch.as_tensor(leaf).flatten() for leaf in leaves(side)] for side in (result, reference))
    return len(ours) == len(theirs) and all(map(close, ours, theirs))


def median_ms(run: Callable[[], Any]) -> float:
    """By the clock, so that what a call costs in Python counts. The run that was checked has warmed it up."""
    times: list[float] = []
    while len(times) < MOST_RUNS and sum(times) < ENOUGH_MS:
        wait()
        started = time.perf_counter()
        run()
        wait()
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median_low(times)


def target_of(job: Job, shrink: int, peers: dict[str, float]) -> float:
    """As a ratio to the best peer, which need not be the one that it was set against."""
    if shrink > 1 or settings.device != "gpu":
        return LEAST_TARGET
    ratio, peer = job.target
    return ratio * min(peers.values()) / peers[peer] if peer in peers else ratio


def time_peers(job: Job, shrink: int, inputs: dict[str, Any], reference: Any) -> Row:
    """A peer that fails makes the row a failure, but the other times are still worth having."""
    times, fault = dict(settings.saved_peers.get((job.name, shrink), {})), ""
    for name, peer in peers_to_time(job, shrink).items():
        try:
            if name not in (EAGER, job.does_less) and not agree(job, peer(**inputs), reference):
                fault = f"the result of {name} differs from {EAGER}'s"
            times[name] = median_ms(functools.partial(peer, **inputs))
        except Exception as error:
            fault = f"{name}: {error}"
    return {"peers": times, "target": target_of(job, shrink, times), "fault": fault}


def time_pipe(job: Job, tuning: str, inputs: dict[str, Any], reference: Any) -> Row:
    try:
        run = functools.partial(program_for(job.name, tuning), **inputs)
        result = run()
    except pipec.Error as error:
        return {"fault": str(error)}
    traffic = sum(leaf.nbytes for leaf in leaves([inputs, result]) if torch.is_tensor(leaf))
    verdict = {} if agree(job, result, reference) else {"fault": f"its result differs from {EAGER}'s"}
    del result
    if settings.device == "cpu":
        time.sleep(SPIN_SECONDS)
    return verdict | {"pipe_ms": median_ms(run), "floor_ms": traffic / FLOOR_BYTES_PER_MS}


def release_memory() -> None:
    """For the other processes. This raises an error if a fault has left CUDA unusable in this one."""
    wait()
    torch.cuda.empty_cache()


def prepare(name: str) -> None:
    """Has everything compiled and loaded, while other processes do the same for other jobs.

    Errors in a script or a peer are left for `measure` to meet again and report.
    """
    job = JOBS[name]

    def run_pipe(tuning: str) -> None:
        with contextlib.suppress(pipec.Error):
            program_for(name, tuning)(**smallest)

    smallest = inputs_for(job, settings.shrinks[0])
    job.peers[EAGER](**smallest)
    with ThreadPoolExecutor() as threads:
        list(threads.map(run_pipe, settings.tunings))
    for shrink in settings.shrinks:
        for peer_name, peer in peers_to_time(job, shrink).items():
            if peer_name != EAGER:
                with contextlib.suppress(Exception):
                    peer(**inputs_for(job, shrink))
    release_memory()


def measure_size(job: Job, shrink: int, too_slow: set[str]) -> list[Row]:
    inputs = inputs_for(job, shrink)
    reference = job.peers[EAGER](**inputs)
    shared = {"shrink": shrink} | time_peers(job, shrink, inputs, reference)
    return [
        shared
        | {"tune": tuning}
        | ({"fault": "too slow to try"} if tuning in too_slow else time_pipe(job, tuning, inputs, reference))
        for tuning in settings.tunings
    ]


def measure(name: str) -> list[Row]:
    """A row for each size and tuning."""
    done: list[Row] = []
    for shrink in settings.shrinks:
        too_slow = {row["tune"] for row in done if row.get("pipe_ms", 0) * row["shrink"] / shrink > TOO_SLOW_MS}
        done += measure_size(JOBS[name], shrink, too_slow)
    release_memory()
    return done
