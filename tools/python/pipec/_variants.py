"""The code of one script, for each GPU and for each way in which its inputs lie in memory."""

from __future__ import annotations

from collections.abc import Callable

from . import _native
from ._types import IMPLIED, leaves_of, parse

#: For the variant that is compiled first. It takes each array of arrays for a matrix, which compiles sooner too.
FIRST_GUESS = "--even=* --even-outputs"


class Variants:
    """Threads that ask for a new one at the same time may each compile it."""

    def __init__(self, first: _native.Program, load_on: Callable[[int], _native.Program]) -> None:
        _, gpu, inputs, _ = _native.describe(first)
        leaves = [(f"{name}:{i}", x) for name, spelling, _ in inputs for i, x in enumerate(leaves_of(parse(spelling)))]
        self._leaves = [name for name, _ in leaves]
        self._guess = sum(1 << i for i, (_, leaf) in enumerate(leaves) if leaf.length == IMPLIED)
        self._load_on = load_on
        self._programs = {(gpu, self._guess): first}

    def get(self, gpu: int, even: int) -> _native.Program:
        """`even` has a bit for each leaf of the inputs that is a width in place of offsets."""
        if (gpu, even) not in self._programs:
            self._programs[gpu, even] = self._load_on(gpu) if even == self._guess else self._compile(gpu, even)
        return self._programs[gpu, even]

    def _compile(self, gpu: int, even: int) -> _native.Program:
        flags = [f"--even={leaf}" for i, leaf in enumerate(self._leaves) if even >> i & 1]
        return _native.variant(self.get(gpu, self._guess), " ".join([*flags, "--even-outputs"]))
