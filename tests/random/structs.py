"""Building tuples and records, and reading their fields."""

from __future__ import annotations

from datatypes import Struct
from syntax import Expression, Function


def build(parts: list[Expression], named: bool = False) -> Expression:
    kind = Struct(tuple(part.type for part in parts), named)
    spelling = kind.spell([f"{{{i}}}" for i in range(len(parts))])
    spelling = "({" + spelling + "})" if named else spelling
    return Function("struct", None, [], lambda *_: kind, lambda _, *values: values, spelling=spelling)(*parts)


def field(struct: Expression, index: int) -> Expression:
    kind = struct.type
    assert isinstance(kind, Struct)
    spelling = "{0:p}." + kind.names[index]
    return Function("field", None, [], lambda _: kind.fields[index], lambda _, x: x[index], spelling=spelling)(struct)
