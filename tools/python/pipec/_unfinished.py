"""The calls whose runs nobody has waited for, so that none of their failures is lost."""

from __future__ import annotations

import threading
import weakref

from . import _native
from ._stream import synchronize_gpu


class Unfinished:
    """A call belongs to whichever thread has taken it from its list."""

    def __init__(self, owner: object) -> None:
        #: By the identity of the list of idle calls that they return to, which comes first.
        self._started: dict[int, tuple[list[_native.Call], list[_native.Call]]] = {}
        #: Each with its GPU. Its graph uses its memory, so it runs nothing else and is never dropped.
        self._captured: list[tuple[_native.Call, int]] = []
        self._checking = threading.Lock()
        weakref.finalize(owner, self.wait)

    def started_from(self, idle: list[_native.Call]) -> list[_native.Call]:
        return self._started.setdefault(id(idle), (idle, []))[1]

    def capture(self, call: _native.Call, gpu: int) -> None:
        self._captured.append((call, gpu))

    def check(self) -> None:
        """Waits for the runs that were started, and raises the first failure. Graphs are checked as far as they have run."""
        for idle, started in list(self._started.values()):
            while call := _take(started):
                try:
                    _native.finish(call)
                finally:
                    idle.append(call)
        with self._checking:
            for call, _ in self._captured:
                _native.finish(call)

    def wait(self) -> None:
        """The same, after all the graphs' launches, whose streams are unknown."""
        for gpu in {gpu for _, gpu in self._captured}:
            synchronize_gpu(gpu)
        self.check()


def _take(calls: list[_native.Call]) -> _native.Call | None:
    try:
        return calls.pop()
    except IndexError:
        return None
