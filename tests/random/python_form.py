"""Values as the Python package takes and gives them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from datatypes import Array, Struct, Text, Type, Value
from outcomes import Near


def argument(value: Value, kind: Type) -> Value:
    if isinstance(kind, Array):
        return [argument(x, kind.item) for x in value]
    if isinstance(kind, Struct):
        parts = tuple(map(argument, value, kind.fields))
        return dict(zip(kind.names, parts, strict=True)) if kind.named else parts
    return bytes(value) if isinstance(kind, Text) else value


def _parts(struct: Value, kind: Struct) -> list[Value]:
    return [struct[name] for name in kind.names] if kind.named else list(struct)


def _zipped(columns: Iterable[Value], levels: int) -> Value:
    return [_zipped(parts, levels - 1) for parts in zip(*columns, strict=True)] if levels else tuple(columns)


def _from_columns(result: Value, kind: Type) -> Value:
    """Each column has all the levels that are around the fields, if they have lengths."""
    levels = 0
    while isinstance(kind, Array):
        kind, levels = kind.item, levels + 1
    assert isinstance(kind, Struct)
    kinds = list(kind.fields)
    for _ in range(levels):
        kinds = list(map(Array, kinds))
    return _zipped(map(from_result, _parts(result, kind), kinds), levels)


def from_result(result: Value, kind: Type) -> Value:
    """In the reference's form, which has items where the package has columns."""
    if isinstance(kind, Struct):
        return tuple(map(from_result, _parts(result, kind), kind.fields))
    if isinstance(kind, Text):
        return list(result.encode(errors="surrogateescape"))
    if not isinstance(kind, Array):
        return result
    if isinstance(result, dict | tuple):
        return _from_columns(result, kind)
    return [from_result(row, kind.item) for row in result] if isinstance(kind.item, Array | Text) else result.tolist()


def _inexact_differences(name: str, expected: Near, actual: float, seen: dict[int, float]) -> Iterator[str]:
    if not abs(actual - expected.value) <= expected.error:
        yield f"{name} is {actual}, not {expected.value} ± {expected.error:.2g}"
    before = seen.get(id(expected.previous)) if isinstance(expected.previous, Near) else expected.previous
    if before is not None and (actual != before if expected.stays else actual < before):
        yield f"{name} is {actual}, after {before} and an item that is {'zero' if expected.stays else 'not negative'}"
    seen[id(expected)] = actual


def differences(name: str, expected: Value, kind: Type, actual: Value, seen: dict[int, float]) -> Iterator[str]:
    """`seen` collects the actual value of each `Near`, by its identity."""
    if isinstance(expected, Near):
        yield from _inexact_differences(name, expected, actual, seen)
    elif repr(actual) == repr(expected):  # Unlike `==`, this tells zeros apart and takes a NaN as itself.
        return
    elif isinstance(kind, Array):
        if len(actual) != len(expected):
            yield f"{name} has {len(actual)} items, not {len(expected)}"
        for i, (x, y) in enumerate(zip(expected, actual, strict=False)):
            yield from differences(f"{name}[{i}]", x, kind.item, y, seen)
    elif isinstance(kind, Struct):
        for field, x, field_kind, y in zip(kind.names, expected, kind.fields, actual, strict=True):
            yield from differences(f"{name}.{field}", x, field_kind, y, seen)
    else:
        yield f"{name} is {actual!r:.200}, not {expected!r:.200}"
