"""Random types, values and lengths, with a taste for the awkward ones."""

from __future__ import annotations

import math
from random import Random

from arithmetic import cast
from datatypes import (
    BOOL,
    F32,
    F64,
    FLOATS,
    I32,
    I64,
    SCALARS,
    Array,
    Scalar,
    Struct,
    Text,
    Type,
    Value,
    common,
    is_float,
    meet,
    scalar,
)

EDGES = [2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768]


def length(rng: Random, most: int) -> int:
    """Often next to the size of a vector, a warp or a tile."""
    if rng.random() < 0.5:
        return min(most, rng.choice([edge for edge in EDGES if edge <= max(most, 2)]) + rng.choice([-1, 0, 0, 1]))
    return rng.choice([rng.randint(0, min(most, 5)), rng.randint(0, most), int((most + 1) ** rng.random())])


def scalar_type(rng: Random) -> Scalar:
    return rng.choice([*SCALARS, I32, I32, I64, F32, F32])


def flat_type(rng: Random) -> Type:
    if rng.random() < 0.75:
        return scalar_type(rng)
    return Struct(tuple(flat_type(rng) for _ in range(rng.choice([2, 2, 3]))), named=rng.random() < 0.4)


def wider(rng: Random, kind: Type) -> Type:
    """One whose annotation accepts values of this type, which holds no array."""
    if isinstance(kind, Struct):
        return Struct(tuple(wider(rng, field) for field in kind.fields), kind.named)
    own, other = scalar(kind), scalar_type(rng)
    return common(own, other) if own is not BOOL and meet(own, other) else own


def number(rng: Random, kind: Scalar, wildness: float) -> Value:
    if kind is BOOL:
        return rng.random() < 0.5
    if rng.random() >= wildness:
        return cast(rng.randint(-12, 12) / rng.choice([1, 1, 4]) if kind.precision else small(rng, kind), kind)
    if kind.precision:
        tiny = kind.least_normal * kind.epsilon
        odd = [math.nan, math.inf, -math.inf, 0.0, -0.0, -0.0, tiny, -tiny, kind.largest, -kind.largest]
        return cast(rng.choice(odd) if rng.random() < 0.5 else rng.gauss(0, 100), kind)
    return rng.choice([kind.least, kind.most, kind.least + 1, kind.most - 1, *[rng.randint(kind.least, kind.most)] * 4])


def small(rng: Random, kind: Scalar) -> int:
    return rng.randint(max(kind.least, -6), 12)


def value(rng: Random, kind: Type, wildness: float, most: int = 5) -> Value:
    """`wildness` is the share of numbers that are not small, and `most` bounds the number of items."""
    if isinstance(kind, Struct):
        return tuple(value(rng, field, wildness, most) for field in kind.fields)
    if isinstance(kind, Array):
        count = max(1, length(rng, most))
        return [value(rng, kind.item, wildness, 3 * most // count) for _ in range(count)]
    if isinstance(kind, Text):
        return list(rng.choice(["", "a", "é", "abcdefgh", "abcdefghi"]).encode() + b"ab"[: rng.randint(0, 2)])
    return number(rng, scalar(kind), wildness)


def block(rng: Random, kind: Scalar, lengths: tuple[int, ...]) -> Value:
    """Arrays of these lengths, one inside the other. Floats are seldom wild, or one would hide the rest."""
    wildness = rng.choice([0, 0, 0, 0.002, 0.1] if kind.precision else [0, 0.1, 1])

    def fill(rest: tuple[int, ...]) -> Value:
        return [fill(rest[1:]) for _ in range(rest[0])] if rest else number(rng, kind, wildness)

    return fill(lengths)


def weights(rng: Random) -> tuple[Array, list[Value]]:
    """A few floats of one sign. Rounding errors pile up in a total of many such, where they would otherwise cancel."""
    kind = rng.choice([*FLOATS, F32, F32, F64])
    sizes = [rng.choice([0.1, 0.7, rng.random(), rng.random() ** 8]) for _ in range(rng.choice([1, 1, 3, 40]))]
    sign = rng.choice([1, 1, 1, -1])
    return Array(kind), [cast(sign * size, kind) for size in sizes + [0.0] * rng.choice([0, len(sizes)])]


def with_nans(x: Value, kind: Type) -> Value:
    if isinstance(kind, Struct):
        return tuple(map(with_nans, x, kind.fields))
    return math.nan if is_float(kind) else x


def input_value(rng: Random, kind: Array, most: int) -> Value:
    """Unlike a literal, an input can be empty, or have empty rows, and keep its type."""
    items = value(rng, kind, rng.choice([0, 0, 0.01, 0.2, 1]), most)
    if isinstance(kind.item, Array):
        return [row if rng.random() < 0.8 else [] for row in items]
    return items if rng.random() < 0.97 else []
