"""Selecting, sorting and searching."""

from __future__ import annotations

import bisect
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cmp_to_key

import order
from arithmetic import cast
from datatypes import BOOL, F64, I64, Array, Type, Value, is_float, is_integer, item, pair, scalar
from outcomes import assume, check
from scope import Scope
from signatures import (
    ARRAY,
    COUNT,
    FLAT,
    NUMBERS,
    WHOLE_NUMBERS,
    WIDTH,
    Arguments,
    always,
    array_of,
    as_long,
    between,
    in_common,
    in_order,
    indices,
    initial,
    key,
    less,
    one_item,
    operator,
    other_numbers,
    predicate,
    relation,
    same,
    similar,
)
from syntax import Call, Expression, Function, Kind, Literal, Operator, Parameter
from table_reductions import scan
from table_views import at, counted, zipped

Items = list[Value]


def _itself(x: Value) -> Value:
    return x


def ordered(xs: Items, f: Callable[[Value], Value] = _itself, descending: bool = False) -> Items:
    return sorted(xs, key=lambda x: order.key(f(x)), reverse=descending)


def _unique(xs: Items, f: Callable[[Value], Value] = _itself) -> Items:
    return [run[0] for _, run in order.runs(list(map(f, xs)), xs)]


def _sort_with(_: Call, xs: Items, before: Operator) -> Items:
    before.admit(xs)
    return sorted(xs, key=cmp_to_key(lambda a, b: -1 if before.apply(a, b) else int(before.apply(b, a))))


def _top(_: Call, xs: Items, k: int, f: Callable[[Value], Value] = _itself) -> Items:
    check(k >= 0, "a negative count")
    return ordered(xs, f, descending=True)[:k]


def _check_sorted(*arrays: Items) -> None:
    check(all(map(order.is_sorted, arrays)), "an unsorted array")


def _search(name: str, kind: Type, find: Callable[[Items, Value], Value]) -> list[Function]:
    def reference(call: Call, xs: Items, sought: Value) -> Value:
        keys = list(map(order.key, ordered(xs)))
        return [find(keys, order.key(x)) for x in sought] if call.type != kind else find(keys, order.key(sought))

    def of_stored(call: Call, xs: Items, sought: Value) -> Value:
        _check_sorted(xs)
        return reference(call, xs, sought)

    any_order = name == "contains"
    one, many, spelling = (
        (Kind.PICK, Kind.PLAIN, "") if any_order else (Kind.STORING, Kind.STORING, name + "(sort({0}), {1})")
    )
    stored = Function(
        name, FLAT, [one_item], always(kind), of_stored, Kind.TOP_LEVEL, 0.1, name + "(materialize({0}), {1})"
    )
    return [
        Function(name, FLAT, [one_item], always(kind), reference, one, 0.2, spelling),
        Function(name, FLAT, [similar], always(Array(kind)), reference, many, 0.3, spelling),
        Function(name, NUMBERS, [other_numbers], always(Array(kind)), reference, many, 0.2, spelling),
        *([] if any_order else [stored]),
    ]


def _holds(keys: Items, x: Value) -> bool:
    return bisect.bisect_left(keys, x) < bisect.bisect_right(keys, x)


def _set_operation(name: str, keep: Callable[[Items, Items], Items], weight: float = 0.5) -> list[Function]:
    """`keep` gives the result for one key, from each side's items that have it."""

    def reference(_: Call, a: Items, b: Items) -> Items:
        _check_sorted(a, b)
        sides: dict[Value, tuple[Items, Items]] = {}
        for side, xs in enumerate((a, b)):
            for x in xs:
                sides.setdefault(order.key(x), ([], []))[side].append(x)
        return [x for value in sorted(sides) for x in keep(*sides[value])]

    plain = _stage(name, [in_order(similar)], reference, weight=0.1)
    spelling = name + "(sort({0}), {1})"
    return [
        plain,
        replace(plain, reference=lambda c, a, b: reference(c, ordered(a), b), weight=weight, spelling=spelling),
    ]


def _merge_in_common(call: Call, a: Items, b: Items) -> Items:
    return ordered([cast(x, item(call.type)) for x in ordered(a) + ordered(b)])


def _even_counts(xs: Items, bins: int, lo: Value, hi: Value) -> list[int]:
    counts = [0 for _ in counted(bins)]
    scale = 2.0**-64 if max(-lo, hi) > 1e280 else 1.0  # Changes no quotient, but keeps every step finite.
    for x in xs:
        if lo <= x < hi:
            if isinstance(x + lo + hi, int):
                place = (x - lo) * bins // (hi - lo)
            else:
                place = math.floor((x * scale - lo * scale) * bins / (hi * scale - lo * scale))
            counts[min(place, bins - 1)] += 1
    return counts


def _histogram(_: Call, xs: Items, bins: int, lo: Value, hi: Value) -> list[int]:
    check(bins >= 1 and -math.inf < lo < hi < math.inf, "no bins")
    return _even_counts(xs, bins, lo, hi)


def _histogram_of_span(_: Call, xs: Items, bins: int) -> list[int]:
    check(bins >= 1, "no bins")
    finite = list(filter(math.isfinite, xs))
    lo, hi = min(finite, default=0), max(finite, default=0)
    counts = _even_counts(finite, bins, lo, hi)
    counts[-1] += finite.count(hi)
    return counts


def _limit(far: int) -> Parameter:
    """A bound on this side of zero."""

    def make(scope: Scope, arguments: Arguments) -> Expression:
        rng, kind = scope.rng, scalar(item(arguments[0].type))
        value = rng.choice([far, 0.1, 0.7, rng.uniform(0, far) / 100, round(rng.uniform(0, far) / 50)])
        if scope.slips(0.1):
            return scope.input(Literal(F64, math.copysign(rng.choice([F64.largest, 1e300, math.inf, math.nan]), far)))
        if is_float(kind) and scope.chance(0.4):
            return Literal(kind, cast(float(value), kind), True, repr(float(value)))
        literal = Literal(F64, float(value)) if is_float(kind) or scope.chance(0.2) else Literal(I64, int(value))
        return scope.input(literal) if scope.chance(0.5) else literal

    return make


def _histogram_of_edges(_: Call, xs: Items, edges: Items) -> list[int]:
    assume(len(edges) > 1)
    _check_sorted(edges)
    keys = list(map(order.key, edges))
    places = Counter(bisect.bisect_right(keys, order.key(x)) for x in xs)
    return [places[i] for i in range(1, len(edges))]


def _slots(places: list[int], values: Items, n: int) -> list[Items]:
    slots: list[Items] = [[] for _ in counted(n)]
    for place, value in zipped(places, values):
        at(slots, place).append(value)
    return slots


def _scatter(call: Call, dest: Items, places: list[int], values: Value) -> Items:
    assume(call.function.name == "scatter" or len(set(places)) == len(places))
    slots = _slots(places, values if isinstance(values, list) else [values] * len(places), len(dest))
    return [slot[-1] if slot else old for slot, old in zip(slots, dest, strict=True)]


def _written(scope: Scope, arguments: Arguments) -> Expression:
    return one_item(scope, arguments) if scope.chance(0.2) else as_long(item(arguments[0].type), of=1)(scope, arguments)


def _distinct_indices(scope: Scope, arguments: Arguments) -> Expression:
    return scope.call("stride", scope.call("argsort", arguments[0]), between(1, 3)(scope, arguments))


def _modulo(places: list[int], n: int) -> list[int]:
    assume(0 < n <= I64.most)
    return [place % n for place in places]


def _stage(
    name: str,
    parameters: list[Parameter],
    reference: Callable[..., Value],
    kind: Kind = Kind.STORING,
    weight: float = 1,
) -> Function:
    return Function(name, ARRAY, parameters, same, reference, kind, weight)


def _counter(
    subject: Callable[[Type], bool], parameters: list[Parameter], reference: Callable[..., Value], weight: float
) -> Function:
    return Function("histogram", subject, parameters, always(Array(I64)), reference, Kind.STORING, weight)


_MEASURES = array_of(lambda kind: is_float(kind) or is_integer(kind))
_BINS = between(1, 9000)

FUNCTIONS = [
    _stage("filter", [predicate], lambda _, xs, p: list(filter(p, xs)), Kind.FILTER, 4),
    _stage("reject", [predicate], lambda _, xs, p: [x for x in xs if not p(x)], Kind.FILTER),
    Function(
        "mask",
        ARRAY,
        [as_long(BOOL)],
        same,
        lambda _, *a: [x for x, keep in zipped(*a) if keep],
        Kind.FILTER,
        spelling="{0:p}[{1}]",
    ),
    Function(
        "partition",
        ARRAY,
        [predicate],
        lambda t, _: pair(t, t),
        lambda _, xs, p: (list(filter(p, xs)), [x for x in xs if not p(x)]),
        Kind.STORING,
    ),
    Function(
        "positions",
        ARRAY,
        [predicate],
        always(Array(I64)),
        lambda _, xs, p: [i for i, x in enumerate(xs) if p(x)],
        Kind.FILTER,
    ),
    _stage("unique", [], lambda _, xs: _unique(xs), Kind.FILTER, 1.5),
    _stage("unique_by", [key], lambda _, xs, f: _unique(xs, f), Kind.FILTER),
    _stage(
        "unique_with",
        [relation],
        lambda _, xs, equal: [x for i, x in enumerate(xs) if i == 0 or not equal(xs[i - 1], x)],
        Kind.FILTER,
    ),
    _stage("distinct", [], lambda _, xs: _unique(ordered(xs))),
    _stage("sort", [], lambda _, xs: ordered(xs), weight=2),
    _stage("sort_desc", [], lambda _, xs: ordered(xs, descending=True)),
    _stage("sort_by", [key], lambda _, xs, f: ordered(xs, f)),
    _stage("sort_by_desc", [key], lambda _, xs, f: ordered(xs, f, descending=True)),
    Function("sort_with", FLAT, [less], same, _sort_with, Kind.STORING),
    Function(
        "argsort",
        ARRAY,
        [],
        always(Array(I64)),
        lambda _, xs: ordered(list(range(len(xs))), xs.__getitem__),
        Kind.STORING,
    ),
    _stage("top_k", [COUNT], _top, weight=2),
    _stage("top_k_by", [COUNT, key], _top, weight=1.5),
    *_search("lower_bound", I64, bisect.bisect_left),
    *_search("upper_bound", I64, bisect.bisect_right),
    *_search("binary_search", BOOL, _holds),
    *_search("contains", BOOL, _holds),
    *_set_operation("merge", lambda a, b: a + b, 1.5),
    Function(
        "merge_by",
        ARRAY,
        [similar, key],
        same,
        lambda _, a, b, f: ordered(a + b, f),
        Kind.STORING,
        spelling="merge_by(sort_by({0}, {2}), sort_by({1}, {2}), {2})",
    ),
    Function(
        "merge", NUMBERS, [other_numbers], in_common, _merge_in_common, Kind.STORING, 0.5, "merge(sort({0}), sort({1}))"
    ),
    *_set_operation("union", lambda a, b: a + b[len(a) :]),
    *_set_operation("intersection", lambda a, b: a[: len(b)]),
    *_set_operation("difference", lambda a, b: a[len(b) :]),
    *_set_operation("symmetric_difference", lambda a, b: a[len(b) :] + b[len(a) :]),
    _counter(_MEASURES, [_BINS, _limit(-300), _limit(1000)], _histogram, 2),
    _counter(_MEASURES, [_BINS], _histogram_of_span, 1),
    _counter(NUMBERS, [in_order(similar)], _histogram_of_edges, 0.7),
    _counter(NUMBERS, [in_order(other_numbers)], _histogram_of_edges, 0.3),
    Function(
        "bincount",
        WHOLE_NUMBERS,
        [WIDTH],
        always(Array(I64)),
        lambda _, xs, n: list(map(len, _slots(xs, xs, n))),
        Kind.STORING,
    ),
    Function(
        "bincount",
        WHOLE_NUMBERS,
        [WIDTH],
        always(Array(I64)),
        lambda _, xs, n: list(map(len, _slots(_modulo([cast(x, I64) for x in xs], n), xs, n))),
        Kind.STORING,
        spelling="bincount(i64({0}) % i64({1}), {1})",
    ),
    Function(
        "reduce_by_index",
        WHOLE_NUMBERS,
        [as_long(), WIDTH, operator(1), initial(1)],
        lambda _, t, *__: t,
        lambda _, xs, values, n, op, init: [
            scan(slot, op, init)[-1] for slot in _slots(_modulo([cast(x, I64) for x in xs], n), values, n)
        ],
        Kind.STORING,
        2,
        "reduce_by_index(i64({0}) % i64({2}), {1}, {2}, {3}, {4})",
    ),
    Function("scatter", FLAT, [indices, _written], same, _scatter, Kind.STORING),
    Function("scatter_distinct", FLAT, [_distinct_indices, _written], same, _scatter, Kind.STORING, 0.5),
]
