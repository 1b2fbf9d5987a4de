"""The orders of values: key order, and those of `min`, `max` and the comparisons."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import groupby, pairwise

from datatypes import Value
from outcomes import Near, assume


def key(x: Value) -> Value:
    """Something that Python compares in key order."""
    if isinstance(x, int):
        return x
    if isinstance(x, float):
        return x if x < math.inf else 2**1024 + math.isnan(x)  # Above every finite number.
    if isinstance(x, Near):
        x.refuse()
    return tuple(map(key, x))


def has_nan(x: Value) -> bool:
    return any(map(has_nan, x)) if isinstance(x, tuple | list) else math.isnan(x)


def is_sorted(xs: list[Value]) -> bool:
    return all(a <= b for a, b in pairwise(map(key, xs)))


def runs(keys: list[Value], values: list[Value]) -> list[tuple[Value, list[Value]]]:
    """Each run of equal keys, as its first key and its values."""
    groups = (list(group) for _, group in groupby(zip(keys, values, strict=True), lambda entry: key(entry[0])))
    return [(group[0][0], [value for _, value in group]) for group in groups]


def extreme(pick: Callable[..., Value], xs: list[Value]) -> Value:
    """Pipe's `min` or `max`, given Python's."""
    if isinstance(xs[0], int):
        return pick(xs)
    if isinstance(xs[0], tuple | list):
        best = pick(xs, key=key)
        # The language does not say which of two equal tuples is picked, and their zeros may differ in sign.
        assume(all(repr(x) == repr(best) for x in xs if key(x) == key(best)))
        return best
    return math.nan if has_nan(xs) else pick(xs, key=lambda x: (x, math.copysign(1, x)))


def compare(relation: Callable[[Value, Value], bool], a: Value, b: Value) -> bool:
    if isinstance(a, tuple | list):
        # Python takes a NaN in a tuple as equal to itself.
        for x, y in zip(a, b, strict=False):
            if not compare(lambda p, q: bool(p == q), x, y):
                return compare(relation, x, y)
        return relation(len(a), len(b))
    return relation(a, b)
