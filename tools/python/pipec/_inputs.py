"""From the caller's values to the leaves of a program's inputs.

A type is turned once into a binder: a function that appends a value's leaves to the arguments of a run.
"""

import enum
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _native
from ._columns import converted, widened_on_gpu
from ._importer import Unconverted
from ._libraries import FOREIGN, Library, library_named, library_of
from ._plain import array_of, check_sequence, describe, is_missing, scalar_reader, split_rows, text_bytes
from ._rows import Even, Rows, even_rows, evened, evenness_of
from ._stream import Stream
from ._texts import Coded
from ._types import I32, I64, U8, Array, Fields, Scalar, Type, has_rows, leaves_of
from ._view import HOST, Misfit, View


class Arguments(Stream):
    """Those of one run."""

    __slots__ = ("dictionaries", "layouts", "leaves", "library", "most_texts", "starts", "takes_steps", "views")

    def __init__(self, takes_steps: Callable[[View, View], bool] | None = None, most_texts: int = 0) -> None:
        self.gpu = HOST
        self.handle = 0
        self.leaves: list[Any] = []
        #: The first leaf of each input that was given, and then of each output that has arrays.
        self.starts: dict[str, int] = {}
        #: The compiler's options for the inputs that are not laid out as their types say.
        self.layouts = ""
        #: Whether a matrix, with the column that spans it, is better read by its steps than packed.
        self.takes_steps = takes_steps
        #: In a dictionary whose codes are to be used, and not decoded.
        self.most_texts = most_texts
        #: Those of the current input's coded texts, whose leaves follow its own.
        self.dictionaries: tuple[Any, ...] = ()
        #: They keep the columns' memory alive.
        self.views: list[View] = []
        #: That of the first array on a GPU, or else of the first array.
        self.library: Library | None = None

    def open(self, value: Any) -> Any:
        """A `View` of an array. Anything else comes back as it is, or as plain as its library can make it."""
        library = library_of(type(value))
        if library is None and not isinstance(value, Rows) and hasattr(value, "__cuda_array_interface__"):
            library = FOREIGN
        if library is None:
            return value
        plain = library.unwrap(value)
        if plain is not value:
            self.library = self.library or library
            return self.open(plain)
        gpu = self.gpu
        view = library.view(value, self)
        if self.library is None or self.gpu != gpu:
            self.library = library
        return view

    def open_own(self, array: "np.ndarray[Any, Any]") -> View:
        """For an array that was made here, and so says nothing of the caller's library."""
        return library_named("numpy").view(array, self)

    def add_column(self, view: View, flags: int = 0) -> int:
        if len(view.shape) != 1:
            raise Misfit(f"expected one dimension, found {describe(view)}")
        count = view.shape[0]
        self.views.append(view)
        leaf = (view.address, count, view.strides[0], flags | _native.HOST_MEMORY * (view.gpu == HOST))
        self.leaves.append((*leaf, view.axes) if view.axes else leaf)
        return count


#: Inside an array, a binder takes all the items at once, and gives their number.
Binder = Callable[[Any, Arguments], Any]


class Adapts(enum.Enum):
    """Which layouts of its inputs a program can be compiled again for."""

    TO_NONE = enum.auto()
    TO_CODES = enum.auto()
    TO_ALL = enum.auto()


class Port:
    """An input whose binder is being made."""

    def __init__(self, name: str, adapts: Adapts) -> None:
        self.name = name
        self.adapts = adapts
        #: Whether a text at this place in its type may come as a code.
        self.takes_codes = False
        self._leaves = itertools.count()

    def next_leaf(self) -> int:
        return next(self._leaves)


def even_option(name: str, leaf: int) -> str:
    return f" --even={name}:{leaf}"


def input_binder(type_: Type, port: Port) -> Binder:
    if port.adapts is not Adapts.TO_NONE and isinstance(type_, Array) and _has_text(type_.item):
        return _coded_binder(type_, port)
    bind = binder(type_, port)
    levels, item = [], type_
    while isinstance(item, Array) and not item.is_text:
        levels.append(item)
        item = item.item
    if len(levels) < 2 or not isinstance(item, Scalar):
        return bind
    evens = "".join(even_option(port.name, leaf) for leaf, row in enumerate(levels) if leaf and row.length is None)
    plain = item.plain
    takes_widths = port.adapts is Adapts.TO_ALL or not evens

    def bind_matrix(value: Any, arguments: Arguments) -> None:
        view = arguments.open(value)
        is_matrix = type(view) is View and len(view.shape) == len(levels) and view.item is plain
        if is_matrix and takes_widths and (column := view.as_column()):
            arguments.layouts += evens
            arguments.leaves += view.shape
            arguments.add_column(column)
        elif not (is_matrix and _add_stepped(port.name, view, arguments)):
            bind(view, arguments)

    return bind_matrix


def _has_text(item: Type) -> bool:
    return any(map(_has_text, item.parts)) if isinstance(item, Fields) else isinstance(item, Array) and item.is_text


def _coded_binder(type_: Array, port: Port) -> Binder:
    bind_dictionary = binder(Array(Array(U8, is_text=True)), Port(port.name, Adapts.TO_NONE))
    port.takes_codes = True
    bind = binder(type_, port)

    def bind_with_dictionaries(value: Any, arguments: Arguments) -> None:
        bind(value, arguments)
        for dictionary in arguments.dictionaries:
            bind_dictionary(dictionary, arguments)
        arguments.dictionaries = ()

    return bind_with_dictionaries


def _add_stepped(name: str, matrix: View, arguments: Arguments) -> bool:
    """For code that reads it where it lies, if it would otherwise have to be packed."""
    if not arguments.takes_steps or matrix.as_column() or (stepped := matrix.stepped()) is None:
        return False
    column, unit, steps = stepped
    if not arguments.takes_steps(matrix, column):
        return False
    arguments.layouts += f" --strided={name}:{unit}"
    arguments.leaves.append(None)
    arguments.add_column(column)
    arguments.leaves += itertools.chain.from_iterable(zip(matrix.shape, steps, strict=True))
    return True


def binder(type_: Type, port: Port) -> Binder:
    if isinstance(type_, Scalar):
        port.next_leaf()
        read = scalar_reader(type_)
        return lambda value, arguments: arguments.leaves.append(read(value))
    if isinstance(type_, Fields):
        parts = [binder(part, port) for part in type_.parts]
        return lambda value, arguments: _bind_each(type_, parts, _fields_of(type_, value, is_item=True), arguments)
    port.next_leaf()
    items = _items_binder(type_.item, port)

    def bind(value: Any, arguments: Arguments) -> None:
        # The runtime takes the length from the columns.
        arguments.leaves.append(None)
        items(value, arguments)

    def bind_with_length(value: Any, arguments: Arguments) -> None:
        """Columns cannot show how many empty rows there are."""
        leaves = arguments.leaves
        leaves.append(None)
        place = len(leaves) - 1
        leaves[place] = items(value, arguments)

    bind_present = bind_with_length if has_rows(type_.item) else bind
    if type_.filler is None:
        return bind_present
    filler = type_.filler if type_.is_text else []
    return lambda value, arguments: bind_present(filler if is_missing(value) else value, arguments)


def state_binder(type_: Type) -> Binder:
    leaves = leaves_of(type_)

    def bind(state: Sequence[bytes], arguments: Arguments) -> None:
        for leaf, bits in zip(leaves, state, strict=True):
            if leaf.is_column:
                arguments.add_column(arguments.open_own(np.frombuffer(bits, leaf.scalar.storage)))
            else:
                arguments.leaves.append(bits)

    return bind


def _items_binder(item: Type, port: Port) -> Binder:
    if isinstance(item, Scalar):
        port.next_leaf()
        return _scalars_binder(item)
    return _columns_binder(item, port) if isinstance(item, Fields) else _rows_binder(item, port)


def _scalars_binder(scalar: Scalar) -> Binder:
    plain = scalar.plain

    def bind(value: Any, arguments: Arguments) -> int:
        view = arguments.open(value)
        if type(view) is not View or view.item is not plain:
            view = _view_as(scalar, value, view, arguments)
        return arguments.add_column(view)

    return bind


def _view_as(scalar: Scalar, value: Any, opened: Any, arguments: Arguments) -> View:
    """For a value that does not hold the items as the program needs them."""
    if type(opened) is View and len(opened.shape) != 1:
        return opened
    if type(opened) is View and opened.gpu != HOST:
        return FOREIGN.view(widened_on_gpu(scalar, value, opened), arguments)
    if isinstance(opened, View | Unconverted):
        return arguments.open_own(converted(scalar, opened))
    if scalar.unit and isinstance(opened, Rows | Coded):
        opened = np.asarray(value, object)
    is_text = scalar is U8 and isinstance(opened, str | bytes | bytearray)
    return arguments.open_own(np.frombuffer(text_bytes(opened), np.uint8) if is_text else array_of(scalar, opened))


def _fields_of(type_: Fields, value: Any, is_item: bool = False) -> Sequence[Any]:
    """The parts of one record or tuple, or the columns of many. A record may have more fields than the script needs."""
    if isinstance(value, np.void) and value.dtype.names:
        value = {name: value[name] for name in value.dtype.names}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if not hasattr(value, "keys"):
        if type_.names is not None:
            raise Misfit(f"expected the fields {', '.join(type_.names)}, found {describe(value)}")
        check_sequence(value, "a tuple")
        parts = value
    else:
        names = list(value.keys())
        for i, name in enumerate(type_.names or names):
            if name not in names and not (is_item and getattr(type_.parts[i], "filler", None) is not None):
                raise Misfit(f"it has no field `{name}`, only {', '.join(map(str, names)) or 'none'}")
            if names.count(name) > 1:
                raise Misfit(f"it has {names.count(name)} fields called `{name}`; rename all but one")
        parts = [value[name] if name in names else None for name in type_.names or names]
    if len(parts) != len(type_.parts):
        raise Misfit(f"expected {len(type_.parts)} fields, found {len(parts)}")
    return list(parts)


def _bind_each(type_: Fields, binders: list[Binder], parts: Sequence[Any], arguments: Arguments) -> list[Any]:
    counts = []
    for name, bind, part in zip(type_.names or range(len(parts)), binders, parts, strict=True):
        try:
            counts.append(bind(part, arguments))
        except Misfit as misfit:
            misfit.path = f".{name}{misfit.path}"
            raise
    return counts


def _columns_of(type_: Fields, value: Any) -> Sequence[Any]:
    if isinstance(value, Unconverted):
        value = value.as_columns(type_)
    if isinstance(value, list):
        items = [_fields_of(type_, item, is_item=True) for item in value]
        return [[item[i] for item in items] for i in range(len(type_.parts))]
    if isinstance(value, View):
        if (fields := value.fields()) is not None:
            value = fields
        elif value.shape[1:2] == (len(type_.parts),):
            return value.columns()
    return _fields_of(type_, value)


def _columns_binder(type_: Fields, port: Port) -> Binder:
    binders = [_items_binder(part, port) for part in type_.parts]

    def bind(value: Any, arguments: Arguments) -> int:
        counts: list[int] = _bind_each(type_, binders, _columns_of(type_, arguments.open(value)), arguments)
        if len(set(counts)) > 1:
            raise Misfit(f"its columns have different lengths: {', '.join(map(str, counts))}")
        return counts[0]

    return bind


def _rows_of_matrix(matrix: View, library: Library | None) -> Rows:
    rows, width = matrix.shape[:2]
    # Only these make offsets on the run's own stream.
    maker = library if library and library.allocate else library_named("numpy")
    return even_rows(matrix.flattened(), Even(rows, width, lambda: maker.multiples(rows + 1, width, matrix.gpu)))


def _add_offsets(rows: Rows, are_trusted: bool, arguments: Arguments) -> int:
    """Gives the number of rows."""
    is_own = are_trusted and isinstance(rows.offsets, np.ndarray)
    offsets = arguments.open_own(rows.offsets) if is_own else arguments.open(rows.offsets)
    if not isinstance(offsets, View):
        offsets = arguments.open_own(array_of(I64, offsets))
    if offsets.item not in (I32, I64) or offsets.shape == (0,):
        raise Misfit(f"expected one or more offsets of int32 or int64, found {describe(offsets)}")
    flags = _native.OFFSETS_TRUSTED * are_trusted | _native.OFFSETS_I32 * (offsets.item is I32)
    return arguments.add_column(offsets, flags) - 1


def _rows_binder(row: Array, port: Port) -> Binder:
    leaf = port.next_leaf()
    option = even_option(port.name, leaf) * (row.length is None)
    takes_codes, port.takes_codes = port.takes_codes, False
    items = _items_binder(row.item, port)
    port.takes_codes = takes_codes
    takes_width = row.length is not None or (port.adapts is Adapts.TO_ALL and not row.is_text)

    def bind(value: Any, arguments: Arguments) -> int:
        rows = arguments.open(value)
        if type(rows) is Unconverted:
            rows = rows.as_columns(row)
        if type(rows) is Coded:
            if takes_codes and row.is_text and rows.is_worthwhile(arguments.most_texts):
                codes = arguments.open_own(rows.codes)
                arguments.layouts += f" --coded={port.name}:{leaf}:{codes.item}"
                arguments.dictionaries += (rows.dictionary,)
                return arguments.add_column(codes)
            rows = arguments.open(rows.decoded())
        # Only the caller's own offsets need a pass that checks them.
        are_trusted = not isinstance(rows, Rows)
        if isinstance(rows, View) and len(rows.shape) > 1:
            rows = _rows_of_matrix(rows, arguments.library)
        elif are_trusted:
            rows = split_rows(rows, row)
        if row.length is not None and (rows := evened(rows)) is None:
            raise Misfit("its type gives its rows one length, but they have several")
        if takes_width and (even := evenness_of(rows)):
            arguments.layouts += option
            arguments.leaves.append(even.width)
            count = even.rows
        else:
            count = _add_offsets(rows, are_trusted, arguments)
        items(rows.values, arguments)
        return count

    return bind
