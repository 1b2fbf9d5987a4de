"""The code of one script, for each GPU and for each way in which its inputs lie in memory."""

from __future__ import annotations

from collections.abc import Callable

from . import _native
from ._inputs import Adapts, even_option
from ._types import IMPLIED, leaves_of, parse

#: For the variant that is compiled first. It takes each array of arrays for a matrix, which compiles sooner too.
FIRST_GUESS = "--even=* --even-outputs"


class Variants:
    """Threads that ask for a new one at the same time may each compile it."""

    def __init__(self, first: _native.Program, load_on: Callable[[int], _native.Program], adapts: Adapts) -> None:
        _, gpu, inputs, _ = _native.describe(first)
        self._guess = "".join(
            even_option(name, i)
            for name, spelling, _ in inputs
            for i, leaf in enumerate(leaves_of(parse(spelling)))
            if leaf.length == IMPLIED
        )
        self._load_on = load_on
        self._outputs = " --even-outputs" * (adapts is Adapts.TO_ALL)
        self._programs = {(gpu, self._guess): first}

    def get(self, gpu: int, layouts: str) -> _native.Program:
        if (gpu, layouts) not in self._programs:
            self._programs[gpu, layouts] = self._make(gpu, layouts)
        return self._programs[gpu, layouts]

    def _make(self, gpu: int, layouts: str) -> _native.Program:
        if layouts == self._guess:
            return self._load_on(gpu)
        return _native.variant(self.get(gpu, self._guess), layouts + self._outputs)
