"""Sums, products and statistics, whose floats may be combined in any order.

A result is exact where every order gives the same bits, and otherwise has an error bound that holds for every order.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import accumulate

from arithmetic import cast, rounded, within
from datatypes import Scalar, Struct, Type, Value, scalar
from order import has_nan
from outcomes import Near, assume, near


def by_field(total: Callable[[list[Value], Scalar], Value], xs: list[Value], kind: Type) -> Value:
    if isinstance(kind, Struct):
        return tuple(by_field(total, [x[i] for x in xs], field) for i, field in enumerate(kind.fields))
    return total(xs, scalar(kind))


def _lowest_bit(x: float) -> float:
    numerator, denominator = x.as_integer_ratio()
    return (numerator & -numerator) / denominator if x else math.inf


def _running_float_sums(xs: list[Value], kind: Scalar, start: int = 0) -> list[Value]:
    sums: list[Value] = []
    total, size, inherited, unit, special = -0.0, 0.0, 0.0, math.inf, 0.0
    for count, x in enumerate(map(near, xs)):
        if math.isfinite(x.value):
            total, size, inherited = total + x.value, size + abs(x.value) + x.error, inherited + x.error
            unit = min(unit, _lowest_bit(x.value))
        else:
            special += x.value
        if count < start:
            continue
        assume(math.isnan(special) or size < kind.largest / 2)
        if special != 0:
            sums.append(special)
        elif inherited == 0 and size < unit * 2**kind.precision:
            # Only a sum of negative zeros can tell whether the sum started from a zero.
            sums.append(Near(0.0, 0.0) if repr(total) == "-0.0" else total)
        else:
            assume(count * kind.epsilon < 0.1)
            sums.append(within(total, inherited + 2 * count * kind.epsilon * size, kind))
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
    return within(whole.value / len(xs), whole.error / len(xs), kind) if math.isfinite(whole.value) else whole.value


def variance(xs: list[Value], kind: Scalar) -> Value:
    if not xs or has_nan(xs):
        return math.nan
    size = max(map(abs, xs))
    assume(size < math.sqrt(kind.largest) / (4 * len(xs)))
    centre = math.fsum(xs) / len(xs)
    value = math.fsum((x - centre) ** 2 for x in xs) / len(xs)
    # The bound of Chan, Golub and LeVeque for updating methods, which the sum of squares does not meet.
    slack = 4 * (len(xs) + 1) * kind.epsilon
    return within(value, slack * (value + math.sqrt(value) * size) + (slack * size) ** 2 + kind.least_normal, kind)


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
