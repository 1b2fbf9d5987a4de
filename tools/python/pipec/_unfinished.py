"""The calls whose runs nobody has waited for, so that none of their failures is lost."""

from __future__ import annotations

import threading
import weakref
from typing import NamedTuple

from . import _native
from ._stream import synchronize_gpu
from ._view import HOST


class _Calls(NamedTuple):
    """A call belongs to whichever thread has taken it from its list."""

    started: list[_native.Call]
    idle: list[_native.Call]
    gpu: int


class Unfinished:
    def __init__(self, owner: object) -> None:
        self._calls: list[_Calls] = []
        #: Each with its GPU. Its graph uses its memory, so it runs nothing else and is never dropped.
        self._captured: list[tuple[_native.Call, int]] = []
        self._waiting = threading.RLock()
        weakref.finalize(owner, self.wait)

    def started_from(self, idle: list[_native.Call], gpu: int) -> list[_native.Call]:
        calls = _Calls([], idle, gpu)
        self._calls.append(calls)
        return calls.started

    def capture(self, call: _native.Call, gpu: int) -> None:
        self._captured.append((call, gpu))

    def wait(self) -> None:
        """Raises the first failure. It waits for whole GPUs: a run's stream may be gone, and a graph's is unknown."""
        for started, idle, gpu in self._calls:
            while call := _take(started):
                try:
                    _finish(call, gpu)
                finally:
                    idle.append(call)
        with self._waiting:
            for call, gpu in self._captured:
                _finish(call, gpu)


def _finish(call: _native.Call, gpu: int) -> None:
    if gpu != HOST:
        synchronize_gpu(gpu)
    _native.finish(call)


def _take(calls: list[_native.Call]) -> _native.Call | None:
    try:
        return calls.pop()
    except IndexError:
        return None
