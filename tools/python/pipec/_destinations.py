"""The caller's own arrays, as the places of outputs."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ._inputs import Arguments
from ._libraries import library_of
from ._outputs import Place
from ._plain import describe
from ._types import Array, Fields, Scalar, Type
from ._view import HOST, Misfit, View

_Shape = tuple[int | None, ...]
#: Takes a value's leaves, and the extents of the arrays around it. Gives the part of the caller's value that the run
#: has written, as far as the host knows.
Filler = Callable[[Any, Iterator[Any], _Shape], Any]


def port_of_output(name: str) -> str:
    """An input may have the same name."""
    return f"output {name}"


def arrays_in(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from arrays_in(part)
    else:
        yield value


def note_writes(parts: Iterable[Any]) -> None:
    """Refuses arrays that must not change, and tells the libraries of the others."""
    for part in parts:
        if library := library_of(type(part)):
            library.note_write(part)
        elif isinstance(part, Mapping | tuple):
            note_writes(arrays_in(part))


def _parts_of(type_: Fields, value: Any) -> list[Any]:
    if type_.names is not None and isinstance(value, Mapping) and set(value) == set(type_.names):
        return [value[name] for name in type_.names]
    if type_.names is None and isinstance(value, tuple) and len(value) == len(type_.parts):
        return list(value)
    wanted = f"a dict of {', '.join(type_.names)}" if type_.names else f"a tuple of {len(type_.parts)} arrays"
    raise Misfit(f"expected {wanted}, found {describe(value)}")


def add_destination(type_: Type, value: Any, arguments: Arguments, is_on_gpu: bool, depth: int = 0) -> None:
    """Appends its leaves. `depth` arrays enclose the type."""
    if isinstance(type_, Fields):
        for part, own in zip(type_.parts, _parts_of(type_, value), strict=True):
            add_destination(part, own, arguments, is_on_gpu, depth)
    elif isinstance(type_, Array):
        if depth > 0 and type_.length is None:
            raise Misfit("its rows may differ in length, so no array can hold them")
        arguments.leaves.append(None)
        add_destination(type_.item, value, arguments, is_on_gpu, depth + 1)
    else:
        column = _column_of(type_, value, arguments, depth)
        if (column.gpu != HOST) != is_on_gpu:
            raise Misfit(f"it must be on the {'GPU' if is_on_gpu else 'host'}, where the program runs")
        arguments.views.append(column)
        arguments.leaves.append((column.address, column.shape[0], column.strides[0], 0))


def _column_of(scalar: Scalar, array: Any, arguments: Arguments, depth: int) -> View:
    view = arguments.open(array)
    # Opening copies some arrays.
    if type(view) is not View or view.item is not scalar.plain or not library_of(type(array)):
        raise Misfit(f"expected an array of {scalar.dtype}, found {describe(view)}")
    if depth == 0 and tuple(view.shape) in ((), (1,)):
        return View(view.owner, view.address, view.item, (1,), (scalar.size,), view.gpu)
    if len(view.shape) != depth:
        raise Misfit(f"expected {f'{depth} dimensions' if depth else 'one item'}, found {describe(view)}")
    if (column := view.as_column()) is None:
        raise Misfit("its rows must lie end to end, as in a contiguous array")
    return column


def places_of(type_: Type, waits: bool, depth: int = 0) -> list[Place]:
    if isinstance(type_, Fields):
        return [place for part in type_.parts for place in places_of(part, waits, depth)]
    if isinstance(type_, Array):
        return [Place.HOST if waits else Place.GIVEN, *places_of(type_.item, waits, depth + 1)]
    return [Place.GIVEN]


def filler(type_: Type, depth: int = 0) -> Filler:
    if isinstance(type_, Fields):
        parts, names = [filler(part, depth) for part in type_.parts], type_.names

        def fill_parts(value: Any, leaves: Iterator[Any], shape: _Shape) -> Any:
            filled = [part(own, leaves, shape) for part, own in zip(parts, _parts_of(type_, value), strict=True)]
            return tuple(filled) if names is None else dict(zip(names, filled, strict=True))

        return fill_parts
    if isinstance(type_, Scalar):
        return _fill_column if depth else _fill_scalar
    if depth == 0 and isinstance(type_.item, Scalar):
        return _fill_vector
    item = filler(type_.item, depth + 1)

    def fill_items(value: Any, leaves: Iterator[Any], shape: _Shape) -> Any:
        extent = next(leaves)
        return item(value, leaves, (*shape, extent[1] if type(extent) is tuple else extent))

    return fill_items


def _fill_scalar(value: Any, leaves: Iterator[Any], _shape: _Shape) -> Any:
    next(leaves)
    return value


def _fill_vector(value: Any, leaves: Iterator[Any], _shape: _Shape) -> Any:
    length, _ = next(leaves), next(leaves)
    return value if length is None or length == value.shape[0] else value[:length]


def _fill_column(value: Any, leaves: Iterator[Any], shape: _Shape) -> Any:
    next(leaves)
    own = value.shape
    if own == shape:
        return value
    if shape[0] != 0 and any(extent not in (None, room) for extent, room in zip(shape[1:], own[1:], strict=True)):
        raise Misfit(f"it has the shape {tuple(own)}, and the output has {shape}")
    return value if shape[0] in (None, own[0]) else value[: shape[0]]
