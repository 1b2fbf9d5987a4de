"""Spares a call the work of binding its arrays, if they are laid out as those of an earlier call were.

The outlines of earlier calls make up a tree of questions, which the native module follows to a call's leaves.
"""

import bisect
from collections.abc import Hashable, Mapping
from operator import attrgetter, itemgetter
from typing import Any

from . import _native
from ._destinations import port_of_output
from ._inputs import Arguments
from ._libraries import Library, library_of
from ._outline import Outline, Question
from ._rows import Rows, evenness_of

_MOST_SHORTCUTS = 128
#: The values that a tree is followed with, in order.
_SETTINGS, _INPUTS, _OUT = range(3)


class _NoShortcut(Exception):
    pass


def _even_shape(rows: Rows) -> Hashable:
    even = evenness_of(rows)
    return even and even[:2]


class _CallOutline(Outline):
    """All that binding depends on, and where to find the values of scalars and the addresses of arrays."""

    def __init__(self, given: tuple[Any, ...], readers: Mapping[str, Question]) -> None:
        super().__init__(*given)
        #: By the port, and the identity of the array.
        self.addresses: dict[tuple[str, int], int] = {}
        self.scalars: dict[str, int] = {}
        self._library: Library | None = None
        self.match(tuple, _SETTINGS)
        for name, value in self._parts(_INPUTS):
            if name in readers:
                self.scalars[name] = self.get(readers[name], value)
            else:
                self._add(name, value)
        written = [array for name, value in self._parts(_OUT) for array in self._add(port_of_output(name), value)]
        for array in written:
            assert self._library
            self._library.outline_write(array, self)

    def _parts(self, mapping: int) -> list[tuple[str, int]]:
        return [(name, self.get(itemgetter(name), mapping)) for name in self.answer(tuple, mapping)]

    def _add(self, port: str, value: int) -> list[int]:
        """Gives its arrays, which must be of one library, so that they have one stream."""
        kind = self.answer(type, value)
        if kind is dict:
            return [array for _, part in self._parts(value) for array in self._add(port, part)]
        if kind is Rows:
            names = ["values"] if self.answer(_even_shape, value) else ["values", "offsets"]
            return [array for name in names for array in self._add(port, self.get(attrgetter(name), value))]
        library, key = library_of(kind), (port, id(self.values[value]))
        if not library or self._library not in (None, library) or key in self.addresses:
            raise _NoShortcut
        if (address := library.outline(value, self)) is None:
            raise _NoShortcut
        self._library, self.addresses[key] = library, address
        return [value]

    def patches(self, arguments: Arguments) -> list[tuple[int, int, int]]:
        """Each leaf that varies, the value that it takes, and for a column, how far into that array it starts."""
        ports, starts = list(arguments.starts), list(arguments.starts.values())
        columns = [leaf for leaf, value in enumerate(arguments.leaves) if type(value) is tuple]
        owners = [
            (ports[bisect.bisect_right(starts, leaf) - 1], id(view.owner))
            for leaf, view in zip(columns, arguments.views, strict=True)
        ]
        # The run must read all the arrays where they lie, and no others.
        if set(owners) != set(self.addresses):
            raise _NoShortcut
        return [
            *((arguments.starts[name], value, 0) for name, value in self.scalars.items()),
            *(
                (leaf, self.addresses[owner], arguments.leaves[leaf][0] - self.values[self.addresses[owner]])
                for leaf, owner in zip(columns, owners, strict=True)
            ),
        ]


class Shortcuts:
    def __init__(self, readers: Mapping[str, Question]) -> None:
        """`readers` are those of the inputs that are scalars."""
        self._readers = readers
        self.clear()

    def clear(self) -> None:
        self.tree = _native.create_shortcuts()
        self._count = 0

    def add(self, given: tuple[Any, ...], arguments: Arguments, lane: object) -> None:
        """For a call that has been bound. `given` has its settings, its inputs and its `out`."""
        try:
            outline = _CallOutline(given, self._readers)
            patches = outline.patches(arguments)
        except _NoShortcut:
            return
        if self._count >= _MOST_SHORTCUTS:
            self.clear()
        self._count += 1
        _native.add_shortcut(self.tree, outline.steps, lane, arguments.leaves, patches)
