"""Spares a call the work of binding its inputs, if they are laid out as those of an earlier call were."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

from ._inputs import Arguments
from ._libraries import library_of
from ._rows import Rows, evenness_of


class Outline:
    """All that binding depends on, apart from the values of scalars and the addresses of arrays."""

    __slots__ = ("addresses", "arrays", "numbers", "parts")

    def __init__(self) -> None:
        self.parts: list[Hashable] = []
        #: Each only once, even if the call has it in several places, as an update in place does.
        self.arrays: list[Any] = []
        self.numbers: dict[int, int] = {}
        self.addresses: list[int] = []

    def add(self, value: Any) -> bool:
        """False for a value that is more than arrays whose libraries can outline them."""
        kind = type(value)
        if library := library_of(kind):
            if (number := self.numbers.get(id(value))) is not None:
                self.parts.append(number)
                return True
            if (found := library.outline(value)) is None:
                return False
            self.parts.append(found[0])
            self.numbers[id(value)] = len(self.arrays)
            self.arrays.append(value)
            self.addresses.append(found[1])
            return True
        if kind is dict:
            self.parts.append((kind, *value))
            return all(map(self.add, value.values()))
        if kind is Rows:
            even = evenness_of(value)
            self.parts.append((kind, even and even[:2]))
            return self.add(value.values) and (even is not None or self.add(value.offsets))
        return False


def outline_of(inputs: Mapping[str, Any], scalars: Mapping[str, Any]) -> Outline | None:
    outline = Outline()
    for name, value in inputs.items():
        outline.parts.append(name)
        if name not in scalars and not outline.add(value):
            return None
    return outline


class Shortcut:
    """The leaves of one call, and where those of another with the same outline differ."""

    def __init__(
        self,
        leaves: list[Any],
        columns: list[tuple[int, int, int]],
        scalars: list[tuple[int, str, Callable[[Any], float]]],
    ) -> None:
        self._leaves = leaves
        self._columns = [(leaf, array, offset, leaves[leaf][1:]) for leaf, array, offset in columns]
        self._scalars = scalars

    @staticmethod
    def of(outline: Outline, arguments: Arguments, readers: Mapping[str, Callable[[Any], float]]) -> "Shortcut | None":
        """Nothing unless the run reads all the arrays where they lie, and no others, on their one library's stream."""
        numbers = outline.numbers
        owners = [id(view.owner) for view in arguments.views]
        libraries = {library_of(type(array)) for array in outline.arrays}
        if set(owners) != set(numbers) or len(libraries) > 1:
            return None
        places = [leaf for leaf, value in enumerate(arguments.leaves) if type(value) is tuple]
        columns = [
            (leaf, numbers[owner], arguments.leaves[leaf][0] - outline.addresses[numbers[owner]])
            for leaf, owner in zip(places, owners, strict=True)
        ]
        scalars = [(leaf, name, readers[name]) for name, leaf in arguments.starts.items() if name in readers]
        return Shortcut(arguments.leaves, columns, scalars)

    def leaves(self, inputs: Mapping[str, Any], addresses: list[int]) -> list[Any]:
        leaves = self._leaves.copy()
        for leaf, array, offset, rest in self._columns:
            leaves[leaf] = (addresses[array] + offset, *rest)
        for leaf, name, read in self._scalars:
            leaves[leaf] = read(inputs[name])
        return leaves
