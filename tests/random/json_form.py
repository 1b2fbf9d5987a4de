"""Values as `pipec --json` prints and reads them."""

from __future__ import annotations

import math

from arithmetic import rounded
from datatypes import Array, Struct, Text, Type, Value, is_float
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
