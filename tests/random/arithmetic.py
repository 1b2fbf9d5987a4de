"""Casts and operations on single numbers."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from fractions import Fraction

import numpy as np
from datatypes import BF16, BOOL, F64, U64, Scalar, Struct, Type, Value
from numpy.typing import NDArray
from outcomes import Near, assume, check, near

np.seterr(all="ignore")


def rounded(x: float | Fraction, to: Scalar) -> float:
    """The nearest float, with ties to even. Integers and fractions are rounded once, not by way of a double."""
    if x == 0 or (isinstance(x, float) and (to is F64 or not math.isfinite(x))):
        return float(x)
    if abs(x) >= 2 * Fraction(to.largest) if isinstance(x, Fraction) else abs(x) >= 2 * to.largest:
        return math.inf if x > 0 else -math.inf
    place = max(math.frexp(x)[1], 3 - to.top_exponent) - to.precision
    if isinstance(x, float) or (isinstance(x, int) and abs(x) < 2**53):
        units = round(math.ldexp(x, -place))
    else:
        units = round(x / Fraction(2) ** place)
    size = abs(units) * 2.0**place
    return math.copysign(size if size <= to.largest else math.inf, x)


def within(value: float, error: float, to: Scalar) -> Near:
    """What a computation with this error gives once it is rounded."""
    error += (abs(value) + error + to.least_normal) * to.epsilon * 2
    assume(abs(value) + error < to.largest)
    return Near(value, error)


def cast(x: Value, to: Type) -> Value:
    if isinstance(to, Struct):
        return tuple(map(cast, x, to.fields))
    if not isinstance(to, Scalar):
        return x
    if to.precision:
        return within(x.value, x.error, to) if isinstance(x, Near) else rounded(x, to)
    if to is BOOL:
        return x != 0
    if isinstance(x, int):
        return ((x - to.least) & ((1 << to.bits) - 1)) + to.least
    return 0 if math.isnan(x) else int(min(max(x, to.least), to.most))


def bit_cast(x: Value, own: Scalar, to: Scalar) -> Value:
    """A `bf16` is the upper half of an `f32`. Which bits a NaN has is left open."""
    assume(not math.isnan(x))
    source, target = ("f4" if kind is BF16 else f"{kind.name[0]}{kind.bits // 8}" for kind in (own, to))
    raw = np.array(x, source).tobytes()[-own.bits // 8 :]
    return np.frombuffer(raw.rjust(np.dtype(target).itemsize, b"\0"), target).item()


def _with_errors(symbol: str, a: Near, b: Near, kind: Scalar) -> Near:
    if symbol == "*":
        return within(a.value * b.value, abs(a.value) * b.error + abs(b.value) * a.error + a.error * b.error, kind)
    if symbol == "/":
        assume(2 * b.error < abs(b.value) < math.inf)
        quotient = a.value / b.value
        return within(quotient, (a.error + abs(quotient) * b.error) / (abs(b.value) - b.error), kind)
    assume(symbol in ("+", "-"))
    return within(_PLAIN[symbol](a.value, b.value), a.error + b.error, kind)


_PLAIN: dict[str, Callable[[Value, Value], Value]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


def binary(symbol: str, kind: Scalar, a: Value, b: Value) -> Value:
    """Of operands that already have the type of the result."""
    if not kind.precision:
        if symbol == "**":
            check(b >= 0, "a negative power")
            return cast(pow(a, b, 1 << 64), kind)
        check(b != 0 or symbol not in ("//", "%"), "division by zero")
        return cast(_PLAIN[symbol](a, b), kind)
    if isinstance(a, Near) or isinstance(b, Near):
        return _with_errors(symbol, near(a), near(b), kind)
    if symbol == "**":
        return transcendental(np.power, kind, a, b)
    if symbol in ("+", "-", "*"):
        # A double has over twice the bits of each narrower float, so rounding twice does no harm.
        return rounded(_PLAIN[symbol](a, b), kind)
    machine = np.float64 if kind is F64 else np.float32
    return rounded(float(_PLAIN[symbol](machine(a), machine(b))), kind)


def transcendental(function: Callable[..., Value], kind: Scalar, *arguments: float) -> float | Near:
    """CUDA documents errors of up to 4 units in the last place for these."""
    value = float(function(*map(float, arguments)))
    return within(value, (abs(value) + kind.least_normal) * kind.epsilon * 4, kind) if math.isfinite(value) else value


def shift(x: int, count: int, kind: Scalar, left: bool) -> Value:
    count = count if 0 <= count < kind.bits else kind.bits
    return cast(x << count if left else x >> count, kind)


def whole(function: Callable[[float], int], x: Value) -> Value:
    return x if isinstance(x, int) or not math.isfinite(x) else math.copysign(function(x), x)


def fma(kind: Scalar, a: float, b: float, c: float) -> float:
    if not (math.isfinite(a) and math.isfinite(b)) or a == 0 or b == 0:
        return a * b + c
    return rounded(Fraction(a) * Fraction(b) + Fraction(c), kind) if math.isfinite(c) else c


def mixed(seeds: NDArray[np.uint64]) -> list[int]:
    """The first number of SplitMix64 for each seed."""
    z = seeds + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return list((z ^ (z >> np.uint64(31))).tolist())


def split_mix(seed: Value) -> int:
    return mixed(np.array([cast(seed, U64)], np.uint64))[0]
