"""What the client learns from a part's plan, which takes neither a GPU nor machine code."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence

from .. import _native
from .._program import _Recipe
from .._types import parse


class Plan:
    def __init__(self, recipe: _Recipe) -> None:
        self.recipe = recipe
        self._plan, inputs, outputs = _native.outline(recipe.text, recipe.path, recipe.script_options())
        self.inputs = {name: parse(spelling) for name, spelling in inputs}
        self.outputs = {name: parse(spelling) for name, spelling in outputs if name}

    def words(self, output: str, leaf: int, runs: Iterable[Mapping[str, Sequence[int]]]) -> list[int] | None:
        """A length in an output for each run, if all follow from the first leaves of these inputs alone."""
        words = [word for word, _ in _native.foresee(self._plan, output, leaf, runs)]
        known = [word for word in words if word is not None]
        return known if known == words else None

    def inputs_as_long(self, output: str, leaf: int, arrays: Iterable[str]) -> set[str]:
        """Those of the input arrays among whose lengths that length is chosen, if it always is one of them."""
        ((_, names),) = _native.foresee(self._plan, output, leaf, [dict.fromkeys(arrays, ())])
        return set(names)

    def footprint(self, extents: Mapping[str, tuple[int, int]]) -> int:
        """The bytes that a run takes on a GPU, given the length of each input and of its rows."""
        return _native.footprint(self._plan, [extents.get(name) for name in self.inputs])


plan_of: Callable[[_Recipe], Plan] = functools.lru_cache(maxsize=64)(Plan)
