"""Sums, products and statistics, whose floats may be combined in any order.

A result is exact where every order gives the same bits. Otherwise it has the error that the language allows.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate

from arithmetic import cast, rounded, within
from datatypes import F32, F64, Scalar, Struct, Type, Value, common, scalar
from order import has_nan
from outcomes import Near, assume, check, near

BOUNDS = {F32: 2.0**-20, F64: 2.0**-46}  # Of a total's error, as shares of the sum of its items' magnitudes.
VARIANCE_BOUND = 0.5e-9  # So that two variances of the same deviations agree to 1e-9.
ONE = 2**1074  # In units of the least double, of which every float is a whole number.


def by_field(total: Callable[[list[Value], Scalar], Value], xs: list[Value], kind: Type) -> Value:
    if isinstance(kind, Struct):
        return tuple(by_field(total, [x[i] for x in xs], field) for i, field in enumerate(kind.fields))
    return total(xs, scalar(kind))


def _lowest_bit(x: float) -> float:
    numerator, denominator = x.as_integer_ratio()
    return (numerator & -numerator) / denominator if x else math.inf


def _units(x: float) -> int:
    numerator, denominator = x.as_integer_ratio()
    return numerator * (ONE // denominator)


def _rounded_once(value: float, error: float, kind: Scalar) -> Value:
    """The result of this type for a total that was added with this error, in `f32` or wider."""
    if kind.bits > 16:
        return Near(value, error)
    low, high = rounded(value - error, kind), rounded(value + error, kind)
    if low == high != 0:
        return low
    assume(math.isfinite(high - low))
    return Near((low + high) / 2, (high - low) / 2)


def _running_float_sums(xs: list[Value], kind: Scalar, start: int = 0) -> list[Value]:
    sums: list[Value] = []
    adder = common(kind, F32)
    total, size, inherited, unit, special = 0, 0.0, 0.0, math.inf, 0.0
    rises = negative_zeros = True
    for count, x in enumerate(map(near, xs)):
        rises &= x.value >= x.error
        negative_zeros &= x.value == 0 and (math.copysign(1, x.value) < 0 or x is xs[count])  # A `Near` has no sign.
        if math.isfinite(x.value):
            total, size, inherited = total + _units(x.value), size + abs(x.value) + x.error, inherited + x.error
            unit = min(unit, _lowest_bit(x.value))
        else:
            special += x.value
        if count < start:
            continue
        assume(math.isnan(special) or size < adder.largest / 2)
        if special != 0:
            sums.append(special)
        elif inherited == 0 and size < unit * 2**adder.precision:
            # Only a sum of negative zeros can tell whether the sum started from a zero.
            sums.append(Near(0.0, 0.0) if negative_zeros else rounded(total / ONE, kind))
        else:
            made = _rounded_once(total / ONE, inherited + BOUNDS[adder] * size, kind)
            is_ordered = rises and sums and isinstance(made, Near)
            sums.append(replace(made, previous=sums[-1], stays=x.value == 0) if is_ordered else made)
    return sums


def running_sums(xs: list[Value], kind: Type) -> list[Value]:
    if isinstance(kind, Struct):
        return list(zip(*(running_sums([x[i] for x in xs], field) for i, field in enumerate(kind.fields)), strict=True))
    if scalar(kind).precision:
        return _running_float_sums(xs, scalar(kind))
    return [cast(total, kind) for total in accumulate(xs)]


def total(xs: list[Value], kind: Scalar) -> Value:
    return _running_float_sums(xs, kind, len(xs) - 1)[0] if xs and kind.precision else cast(sum(xs), kind)


def product(xs: list[Value], kind: Scalar) -> Value:
    if not kind.precision:
        return cast(list(accumulate(xs, lambda a, b: a * b % 2**64, initial=1))[-1], kind)
    if has_nan(xs):
        return math.nan
    sizes = [abs(x) for x in xs if x != 0 and math.isfinite(x)]
    assume(math.prod(x for x in sizes if x > 1) < kind.largest / 2)
    assume(math.prod(x for x in sizes if x < 1) > kind.least_normal * 2)
    value = math.prod(xs, start=1.0)
    if value == 0 or not math.isfinite(value) or math.prod(x / _lowest_bit(x) for x in sizes) < 2**kind.precision:
        return value
    return within(value, 2 * len(xs) * kind.epsilon * abs(value), kind)


def mean(xs: list[Value], kind: Scalar) -> Value:
    if not xs:
        return math.nan
    whole = near(total([cast(x, kind) for x in xs], kind))
    if not math.isfinite(whole.value):
        return whole.value
    quotient = within(whole.value / len(xs), 0, kind)
    return Near(quotient.value, max(quotient.error, whole.error / len(xs)))


def variance(xs: list[Value], kind: Scalar) -> Value:
    """The error allowed does not depend on how far from zero the items lie."""
    if not xs or has_nan(xs):
        return math.nan
    assume(max(map(abs, xs)) < math.sqrt(kind.largest) / (4 * len(xs)))
    exact = list(map(_units, xs))
    value = (len(xs) * sum(x * x for x in exact) - sum(exact) ** 2) / (len(xs) * ONE) ** 2
    return within(value, VARIANCE_BOUND * value + kind.least_normal, kind)


def deviation(xs: list[Value], kind: Scalar, ddof: int = 0) -> Value:
    if len(xs) <= ddof or has_nan(xs):
        return math.nan
    squares, share = variance(xs, F64), len(xs) / (len(xs) - ddof)
    assume(kind is F64 or max(map(abs, xs)) < math.sqrt(kind.largest))
    value = math.sqrt(squares.value * share)
    return within(value, math.sqrt((squares.value + squares.error) * share) - value, kind)


def correlation(a: list[Value], b: list[Value], kind: Scalar) -> Value:
    check(len(a) == len(b), "unequal lengths")
    if not a or has_nan(a) or has_nan(b):
        return math.nan
    assume(all(x == 0 or 1e-50 < abs(x) < 1e50 for x in a + b))
    xs, ys = list(map(_units, a)), list(map(_units, b))
    xx, yy, xy = (len(a) * sum(map(operator.mul, p, q)) - sum(p) * sum(q) for p, q in [(xs, xs), (ys, ys), (xs, ys)])
    if xx * yy == 0:
        return math.nan
    return within(math.sqrt(xy * xy / (xx * yy)) * (-1 if xy < 0 else 1), 2 * VARIANCE_BOUND, kind)


def quantile(xs: list[Value], percent: int, kind: Scalar) -> Value:
    check(0 <= percent <= 100, "a quantile outside 0 to 1")
    if not xs or has_nan(xs):
        return math.nan
    ordered, place = sorted(xs), percent / 100 * (len(xs) - 1)
    low, high = (float(ordered[min(int(place) + step, len(xs) - 1)]) for step in (0, 1))
    assume(abs(low) + abs(high) < math.inf)
    return within(low + (high - low) * (place % 1), (abs(low) + abs(high)) * F64.epsilon * 4, kind)


def median(xs: list[Value], kind: Scalar) -> Value:
    if not xs or has_nan(xs):
        return math.nan
    ordered = sorted(xs)
    low, high = (rounded(ordered[i], kind) for i in ((len(xs) - 1) // 2, len(xs) // 2))
    if low == high == 0 and "-0.0" in map(repr, xs):
        return Near(0.0, 0.0)
    if len(xs) % 2:
        return low
    if math.isinf(low) or math.isinf(high):
        return low + high
    size, unit = abs(low) + abs(high), min(_lowest_bit(low), _lowest_bit(high))
    if size < min(unit * 2 ** (kind.precision - 1), kind.largest) and unit > kind.least_normal:
        return (low + high) / 2
    return within(low / 2 + high / 2, size * kind.epsilon, kind)
