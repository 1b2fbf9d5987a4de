"""The types of inputs and outputs."""

import ast
import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np


@dataclass(frozen=True)
class Scalar:
    name: str
    #: What NumPy and PyTorch call it.
    dtype: str
    size: int
    #: Of a date or a timestamp, which is an integer that counts these, as `datetime64` calls them.
    unit: str = ""
    #: What a record's field names for a missing value.
    filler: float | None = None

    def __str__(self) -> str:
        return self.name

    @property
    def plain(self) -> "Scalar":
        """The one object that stands for its numbers."""
        return BY_DTYPE[self.dtype]

    @property
    def digits(self) -> int:
        """How many binary digits of a whole number it keeps."""
        floats = {"bf16": 8, "f16": 11, "f32": 24, "f64": 53}
        return floats.get(self.name) or self.limits[1].bit_length()

    @property
    def is_float(self) -> bool:
        return "float" in self.dtype

    @property
    def limits(self) -> tuple[int, int]:
        """Of an integer or a `bool`."""
        if self.name == "bool":
            return 0, 1
        lowest = -(1 << (8 * self.size - 1)) if self.dtype[0] == "i" else 0
        return lowest, lowest + (1 << 8 * self.size) - 1

    @property
    def storage(self) -> np.dtype[Any]:
        """The dtype in which NumPy alone can hold the bits."""
        return np.dtype("uint16" if self.name == "bf16" else self.dtype)


@dataclass(frozen=True)
class Fields:
    """A record, or with no names a tuple."""

    parts: tuple["Type", ...]
    names: tuple[str, ...] | None

    def __str__(self) -> str:
        if self.names is None:
            return f"({', '.join(map(str, self.parts))})"
        return "{" + ", ".join(map(as_field, self.names, self.parts)) + "}"


@dataclass(frozen=True)
class Array:
    item: "Type"
    is_text: bool = False
    #: As the runtime spells it, if it is the same throughout the value.
    length: str | None = None
    #: What a record's field names for a missing value: a text's bytes, or no items.
    filler: bytes | None = None

    def __str__(self) -> str:
        return "str" if self.is_text else f"[{self.item}{f'; {self.length}' if self.length else ''}]"


#: The length of rows whose type has none, in a program that was compiled for even ones.
IMPLIED = "?"


Type = Scalar | Fields | Array

SCALARS = {
    scalar.name: scalar
    for scalar in (
        Scalar("bool", "bool", 1),
        Scalar("bf16", "bfloat16", 2),
        *(
            Scalar(f"{kind[0]}{8 * size}", f"{kind}{8 * size}", size)
            for kind in ("int", "uint")
            for size in (1, 2, 4, 8)
        ),
        *(Scalar(f"f{8 * size}", f"float{8 * size}", size) for size in (2, 4, 8)),
    )
}
BY_DTYPE = {scalar.dtype: scalar for scalar in SCALARS.values()}
U8, I32, I64, BF16 = (SCALARS[name] for name in ("u8", "i32", "i64", "bf16"))
_NAMED: dict[str, Type] = {
    **SCALARS,
    "date": replace(I32, name="date", unit="D"),
    "timestamp": replace(I64, name="timestamp", unit="ns"),
    "str": Array(U8, is_text=True),
}


class Leaf(NamedTuple):
    """A word or a column of a value, as runtime/values/Type.h lays them out."""

    scalar: Scalar
    is_column: bool
    length: str | None = None


def leaves_of(type_: Type, in_array: bool = False) -> list[Leaf]:
    if isinstance(type_, Fields):
        return [leaf for part in type_.parts for leaf in leaves_of(part, in_array)]
    if isinstance(type_, Array):
        return [Leaf(I64, in_array and type_.length is None, type_.length), *leaves_of(type_.item, in_array=True)]
    return [Leaf(type_, in_array)]


def has_rows(item: Type) -> bool:
    """Whether it holds an array."""
    return any(map(has_rows, item.parts)) if isinstance(item, Fields) else isinstance(item, Array)


def has_wide_columns(type_: Type, in_array: bool = False) -> bool:
    """Whether some array in it holds 64-bit items."""
    if isinstance(type_, Fields):
        return any(has_wide_columns(part, in_array) for part in type_.parts)
    return has_wide_columns(type_.item, in_array=True) if isinstance(type_, Array) else in_array and type_.size == 8


def as_field(name: str, type_: Type) -> str:
    """As the runtime spells it."""
    if isinstance(type_, Fields) or type_.filler is None:
        return f"{name}: {type_}"
    if isinstance(type_, Scalar):
        return f"{name}: {type_} = {str(type_.filler).lower()}"
    text = "".join(f"\\x{byte:02x}" for byte in type_.filler)
    return f'{name}: str = "{text}"' if type_.is_text else f"{name}: {type_} = []"


def declared(spelling: str) -> str:
    """Without the lengths that are only implied."""
    return re.sub(rf'("[^"]*")|; \{IMPLIED}', r"\1", spelling)


def parse(spelling: str) -> Type:
    """Reads a type as the runtime spells it."""
    return _parse(re.findall(r'"[^"]*"|[][(){};]|[^][(){};:,\s]+', spelling)[::-1])


def _parse(tokens: list[str]) -> Type:
    """Takes one type's tokens off the end."""
    token = tokens.pop()
    if token in _NAMED:
        return _NAMED[token]
    names, parts = [], []
    while tokens[-1] not in "])};":
        if token == "{":
            names.append(tokens.pop())
        part = _parse(tokens)
        parts.append(_with_filler(part, tokens) if tokens[-1] == "=" else part)
    length = None
    if tokens.pop() == ";":
        length, _ = tokens.pop(), tokens.pop()
    return (
        Array(parts[0], length=length) if token == "[" else Fields(tuple(parts), tuple(names) if token == "{" else None)
    )


def _with_filler(field: Type, tokens: list[str]) -> Type:
    _, token = tokens.pop(), tokens.pop()
    if isinstance(field, Scalar):
        return replace(
            field, filler=token == "true" if field.name == "bool" else (float if field.is_float else int)(token)
        )
    assert isinstance(field, Array)
    if token == "[":
        tokens.pop()
    return replace(field, filler=ast.literal_eval(f"b{token}") if field.is_text else b"")
