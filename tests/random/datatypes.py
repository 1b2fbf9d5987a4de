"""Pipe's types. Their values are Python's bools, ints and floats, tuples (records too) and lists (text too)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

Value = Any


@dataclass(frozen=True)
class Scalar:
    name: str
    bits: int
    precision: int = 0  # Of a float's significand, with the hidden bit.

    def __str__(self) -> str:
        return self.name

    @cached_property
    def least(self) -> int:
        return -(1 << (self.bits - 1)) if self.name[0] == "i" else 0

    @cached_property
    def most(self) -> int:
        return self.least + (1 << self.bits) - 1

    @cached_property
    def top_exponent(self) -> int:
        return 1 << (self.bits - self.precision - 1)

    @cached_property
    def largest(self) -> float:
        return (2 - 2.0 ** (1 - self.precision)) * 2.0 ** (self.top_exponent - 1)

    @cached_property
    def least_normal(self) -> float:
        return 2.0 ** (2 - self.top_exponent)

    @cached_property
    def epsilon(self) -> float:
        return 2.0 ** (1 - self.precision)


@dataclass(frozen=True)
class Struct:
    """A tuple, or a record whose fields are named a, b, c and so on."""

    fields: tuple[Type, ...]
    named: bool = False

    @property
    def names(self) -> str:
        return ("abcdefgh" if self.named else "01234567")[: len(self.fields)]

    def spell(self, parts: list[str]) -> str:
        if self.named:
            return "{" + ", ".join(f"{name}: {part}" for name, part in zip(self.names, parts, strict=True)) + "}"
        return "(" + ", ".join(parts) + ")"

    def __str__(self) -> str:
        return self.spell([str(field) for field in self.fields])


@dataclass(frozen=True)
class Array:
    item: Type

    def __str__(self) -> str:
        return f"[{self.item}]"


@dataclass(frozen=True)
class Text:
    def __str__(self) -> str:
        return "str"


Type = Scalar | Struct | Array | Text

BOOL = Scalar("bool", 1)
I8, I16, I32, I64 = SIGNED = [Scalar(f"i{bits}", bits) for bits in (8, 16, 32, 64)]
U8, U16, U32, U64 = UNSIGNED = [Scalar(f"u{bits}", bits) for bits in (8, 16, 32, 64)]
F16, BF16, F32, F64 = Scalar("f16", 16, 11), Scalar("bf16", 16, 8), Scalar("f32", 32, 24), Scalar("f64", 64, 53)
INTEGERS = [*SIGNED, *UNSIGNED]
FLOATS = [F16, BF16, F32, F64]
SCALARS = [BOOL, *INTEGERS, *FLOATS]


def pair(first: Type, second: Type) -> Struct:
    return Struct((first, second))


def item(array: Type) -> Type:
    assert isinstance(array, Array), array
    return array.item


def scalar(kind: Type) -> Scalar:
    assert isinstance(kind, Scalar), kind
    return kind


def fields(struct: Type) -> tuple[Type, ...]:
    assert isinstance(struct, Struct), struct
    return struct.fields


def depth(kind: Type) -> int:
    """How many levels of arrays it has."""
    if isinstance(kind, Array):
        return 1 + depth(kind.item)
    if isinstance(kind, Struct):
        return max(map(depth, kind.fields))
    return int(isinstance(kind, Text))


def leaves(kind: Type) -> list[Scalar]:
    if isinstance(kind, Array):
        return leaves(kind.item)
    if isinstance(kind, Struct):
        return [leaf for field in kind.fields for leaf in leaves(field)]
    return [U8 if isinstance(kind, Text) else kind]


def is_integer(kind: Type) -> bool:
    return isinstance(kind, Scalar) and kind.name[0] in "iu"


def is_float(kind: Type) -> bool:
    return isinstance(kind, Scalar) and kind.precision > 0


def meet(a: Scalar, b: Scalar) -> bool:
    """Whether they have a common type."""
    return not (U64 in (a, b) and (a in SIGNED or b in SIGNED))


def common(a: Scalar, b: Scalar) -> Scalar:
    if a is b or b is BOOL:
        return a
    if a is BOOL:
        return b
    if is_float(a) != is_float(b):
        return a if is_float(a) else b
    if is_float(a) and a.bits == b.bits:
        return F32
    if is_float(a) or a.name[0] == b.name[0]:
        return a if a.bits > b.bits else b
    return next(wide for wide in SIGNED if wide.least <= min(a.least, b.least) and wide.most >= max(a.most, b.most))


def widened(kind: Type) -> Type:
    """The type in which `sum` adds."""
    if isinstance(kind, Struct):
        return Struct(tuple(map(widened, kind.fields)), kind.named)
    if is_float(kind):
        return common(scalar(kind), F32)
    return U64 if kind in UNSIGNED else I64


def averaged(kind: Type) -> Type:
    """The type of a `mean`."""
    if isinstance(kind, Struct):
        return Struct(tuple(map(averaged, kind.fields)), kind.named)
    return F32 if kind in (F16, BF16, F32) else F64
