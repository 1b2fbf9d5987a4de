"""Values as `pipec --json` prints and reads them."""

from __future__ import annotations

import math
from collections.abc import Iterator

from arithmetic import rounded
from datatypes import Array, Struct, Text, Type, Value, is_float, scalar
from outcomes import Near


def encode(value: Value, kind: Type) -> Value:
    if isinstance(kind, Array):
        return [encode(x, kind.item) for x in value]
    if isinstance(kind, Struct):
        parts = list(map(encode, value, kind.fields))
        return dict(zip(kind.names, parts, strict=True)) if kind.named else parts
    if isinstance(kind, Text):
        return bytes(value).decode()
    if isinstance(value, Near):
        return value.value
    if not is_float(kind):
        return value
    if not math.isfinite(value):
        return repr(value)
    shortened = (float(f"{value:.{digits}g}") for digits in range(1, 18))
    return next(x for x in shortened if rounded(x, kind) == value)


def _agrees(expected: Value, kind: Type, printed: Value) -> bool:
    if not is_float(kind):
        return repr(encode(expected, kind)) == repr(printed)
    if not isinstance(printed, float) and printed not in ("nan", "inf", "-inf"):
        return False
    actual = rounded(float(printed), scalar(kind))
    return (
        abs(actual - expected.value) <= expected.error if isinstance(expected, Near) else repr(actual) == repr(expected)
    )


def differences(name: str, expected: Value, kind: Type, printed: Value) -> Iterator[str]:
    if isinstance(kind, Array) and isinstance(printed, list):
        if len(printed) != len(expected):
            yield f"{name} has {len(printed)} items, not {len(expected)}"
        for i, (x, y) in enumerate(zip(expected, printed, strict=False)):
            yield from differences(f"{name}[{i}]", x, kind.item, y)
    elif isinstance(kind, Struct) and isinstance(printed, dict if kind.named else list):
        parts = printed if isinstance(printed, dict) else {str(i): part for i, part in enumerate(printed)}
        if list(parts) != list(kind.names):
            yield f"{name} has the fields {list(parts)}, not {list(kind.names)}"
            return
        for field, x, field_kind in zip(kind.names, expected, kind.fields, strict=True):
            yield from differences(f"{name}.{field}", x, field_kind, parts[field])
    elif not _agrees(expected, kind, printed):
        margin = f" ± {expected.error:.2g}" if isinstance(expected, Near) else ""
        yield f"{name} is {printed!r:.200}, not {encode(expected, kind)!r:.200}{margin}"
