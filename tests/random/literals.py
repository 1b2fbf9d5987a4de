"""Roundabout ways to write a number with literals alone, all of which leave it without a type."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from random import Random

Spell = Callable[[float], str]


def _integer_forms(rng: Random, x: int) -> list[Callable[[Spell], str]]:
    # These pass beyond the range of every type, which exact arithmetic allows.
    k, shift = rng.choice([2, 7, 1000, 2**64]), rng.choice([1, 9, 40])
    return [
        lambda _: f"({x:#x})" if x >= 0 else f"({x:_})",
        lambda _: f"'{chr(x)}'" if ord("a") <= x <= ord("z") else f"({x:_})",
        lambda of: f"({of(x - k)} + {of(k)})",
        lambda of: f"({of(k)} - {of(k - x)})",
        lambda of: f"({of(x // k)} * {of(k)} + {of(x % k)})",
        lambda of: f"({of(x * -7 - 3)} // {of(-7)})",
        lambda of: f"({of(x - 2 * (x + 1))} % {of(x + 1)})" if x >= 0 else f"({x})",
        lambda of: f"({of((x << shift) + 1)} >> {of(shift)})",
        lambda of: f"({of(x - 2**shift)} + 2 ** {of(shift)})",
        lambda of: f"({of(x ^ k)} ^ {of(k)})",
        lambda of: f"(~{of(~x)})",
    ]


def _float_forms(rng: Random, x: float) -> list[Callable[[Spell], str]]:
    """Only for short binary fractions, with which every step is exact in any precision that could be chosen."""
    k = rng.choice([0.5, 3.0, 16.0])
    numerator, denominator = x.as_integer_ratio()
    return [
        lambda of: f"({of(numerator)} / {of(denominator)})",
        lambda of: f"({of(x - k)} + {of(k)})",
        lambda of: f"({of(x * 4)} * 25e-2)",
        lambda of: f"({of(x * k)} / sqrt({k * k}))",
        lambda of: f"({of(x - math.floor(k))} + floor({k}))",
    ]


def _passing_forms(x: float) -> list[Callable[[Spell], str]]:
    return [
        lambda of: f"max({of(x)}, {of(x - 1)})",
        lambda of: f"({{ let k = {of(x)}; k }})",
        lambda of: f"(k => -k)({of(-x)})",
        lambda of: f"(2.5, {of(x)}).1",
        lambda of: f"({{a: {of(x)}, b: 1}}).a",
    ]


def _is_short(x: float) -> bool:
    return math.isfinite(x) and 0 < abs(x) < 1000 and Fraction(x).denominator <= 64


def _spell(rng: Random, x: float, levels: int) -> str:
    if levels == 0 or not (isinstance(x, int) or _is_short(x)):
        return f"({x!r})" if repr(x)[0] == "-" else repr(x)
    own = _integer_forms(rng, x) if isinstance(x, int) else _float_forms(rng, x)
    form = rng.choice(own + _passing_forms(x))
    return form(lambda part: _spell(rng, part, rng.randrange(levels)))


def spelling(rng: Random, x: float) -> str:
    """Is empty, most of the time, for the plain one."""
    return _spell(rng, x, 2) if rng.random() < 0.25 else ""
