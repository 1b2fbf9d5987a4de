"""Building tuples and records, reading their fields, and naming their types."""

from __future__ import annotations

import zlib

from arithmetic import cast
from datatypes import Struct, Type
from syntax import Call, Expression, Function, Variable


def alias(kind: Type) -> tuple[str, str]:
    """A name that only this type has, and its definition."""
    name = f"T{zlib.crc32(str(kind).encode()):08x}"
    return name, f"type {name} = {kind}"


def annotated(value: Expression, kind: Type) -> Expression:
    """Passes it through a name that is declared with an alias of this type, which may be a wider one."""
    name, definition = alias(kind)
    spelling = f"({{{{ let typed: {name} = {{0}}; typed }}}})"
    return Function(
        "annotation", None, [], lambda _: kind, lambda _, x: cast(x, kind), spelling=spelling, definition=definition
    )(value)


def build(parts: list[Expression], named: bool = False, by_alias: bool = False) -> Expression:
    kind = Struct(tuple(part.type for part in parts), named)
    places, definition = [f"{{{i}}}" for i in range(len(parts))], ""
    spelling = "({" + kind.spell(places) + "})" if named else kind.spell(places)
    if by_alias:
        name, definition = alias(kind)
        spelling = f"{name}({', '.join(places)})"
    return Function(
        "struct", None, [], lambda *_: kind, lambda _, *values: values, spelling=spelling, definition=definition
    )(*parts)


def field(struct: Expression, index: int) -> Expression:
    kind = struct.type
    assert isinstance(kind, Struct)
    if isinstance(struct, Call) and struct.function.name == "struct" and isinstance(struct.arguments[index], Variable):
        return struct.arguments[index]
    spelling = "{0:p}." + kind.names[index]
    return Function("member", None, [], lambda _: kind.fields[index], lambda _, x: x[index], spelling=spelling)(struct)
