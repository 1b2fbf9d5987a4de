"""Runs scripts in a process of its own, which lasts until it crashes, hangs or loses its device."""

from __future__ import annotations

import functools
import multiprocessing
import pickle
import signal
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

import pipec
from datatypes import Value
from settings import Setting

SCRIPT = "case.pipe"


@dataclass(frozen=True)
class Outputs:
    types: dict[str, str]
    values: dict[str, Value]


@dataclass(frozen=True)
class Refusal:
    kind: str  # The exception's name, "crash", "hang" or "unrepeatable".
    message: str


Outcome = Outputs | Refusal | None  # None if the script was only compiled.


@functools.cache
def _keep_context() -> pipec.Program:
    """A GPU's context ends with its last program, and making another holds up every worker."""
    return pipec.compile("output n = sum(range(2))", device="gpu", cache=False)


def _run_twice(program: pipec.Program, inputs: dict[str, Value]) -> Outcome:
    """The second run finds the counters and the storage that the first one left."""
    try:
        first = program(**inputs)
    except pipec.RunError:
        program(**inputs)
        return Refusal("unrepeatable", "only the first of two runs fails")
    if pickle.dumps(first) != pickle.dumps(program(**inputs)):
        return Refusal("unrepeatable", "a second run gives other bits")
    return Outputs(dict(program.outputs), first)


def _run(source: str, inputs: dict[str, Value], setting: Setting) -> Outcome:
    if setting.device == "ptx":
        pipec.emit(source, path=SCRIPT, cache=False)
        return None
    if setting.device == "gpu":
        _keep_context()
    tune = dict(setting.tunings)
    program = pipec.compile(
        source, path=SCRIPT, device=setting.device, fuse=setting.fuse, tune=tune, seed=setting.seed, cache=False
    )
    return _run_twice(program, inputs)


def _serve(connection: Connection, other_end: Connection) -> None:
    other_end.close()
    try:
        while True:
            request = connection.recv()
            try:
                connection.send(_run(*request))
            except pipec.Error as error:
                connection.send(Refusal(type(error).__name__, str(error)))
    except (EOFError, BrokenPipeError):
        pass


class Worker:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._child: tuple[BaseProcess, Connection] | None = None

    def run(self, source: str, inputs: dict[str, Value], setting: Setting) -> Outcome:
        process, connection = self._child = self._child or self._start()
        outcome: Outcome
        try:
            connection.send((source, inputs, setting))
            answered = connection.poll(self._timeout)
            outcome = connection.recv() if answered else Refusal("hang", f"still running after {self._timeout:g} s")
        except (EOFError, ConnectionError):
            process.join()
            status = process.exitcode or 0
            outcome = Refusal("crash", signal.Signals(-status).name if status < 0 else f"status {status}")
        # After a fault in a kernel, a GPU's context fails every later call.
        if isinstance(outcome, Refusal) and outcome.kind not in ("RunError", "CompileError"):
            process.kill()
            process.join()
            connection.close()
            self._child = None
        return outcome

    @staticmethod
    def _start() -> tuple[BaseProcess, Connection]:
        # Forking is safe because only the child ever starts threads or the driver.
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, ours), daemon=True)
        process.start()
        theirs.close()
        return process, ours
