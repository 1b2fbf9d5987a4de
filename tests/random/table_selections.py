"""Selecting, sorting and searching."""

from __future__ import annotations

import bisect
import math
from collections.abc import Callable
from functools import cmp_to_key

import order
from arithmetic import cast
from datatypes import BOOL, F64, I64, Array, Type, Value, is_float, item, pair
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
    as_long,
    between,
    in_common,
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
    sorted_similar,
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


def _search(name: str, kind: Type, find: Callable[[Items, Value], Value]) -> list[Function]:
    def reference(call: Call, xs: Items, sought: Value) -> Value:
        keys = list(map(order.key, ordered(xs)))
        return [find(keys, order.key(x)) for x in sought] if call.type != kind else find(keys, order.key(sought))

    spelling = name + "(sort({0}), {1})"
    return [
        Function(name, FLAT, [one_item], always(kind), reference, Kind.STORING, 0.2, spelling),
        Function(name, FLAT, [similar], always(Array(kind)), reference, Kind.STORING, 0.4, spelling),
    ]


def _set_operation(name: str, keep: Callable[[Items, Items], Items], weight: float = 0.5) -> Function:
    """`keep` gives the result for one key, from each side's items that have it."""

    def reference(_: Call, a: Items, b: Items) -> Items:
        assume(order.is_sorted(b))
        sides: dict[Value, tuple[Items, Items]] = {}
        for side, xs in enumerate((a, b)):
            for x in xs:
                sides.setdefault(order.key(x), ([], []))[side].append(x)
        return [x for value in sorted(sides) for x in keep(*sides[value])]

    return Function(name, ARRAY, [sorted_similar], same, reference, Kind.STORING, weight, name + "(sort({0}), {1})")


def _merge_in_common(call: Call, a: Items, b: Items) -> Items:
    return ordered([cast(x, item(call.type)) for x in ordered(a) + ordered(b)])


def _histogram(call: Call, xs: Items, bins: int, lo: Value, hi: Value) -> list[int]:
    check(bins >= 1 and hi > lo, "no bins")
    counts = [0 for _ in counted(bins)]
    for x in xs:
        if lo <= x < hi:
            place = (x - lo) * bins // (hi - lo) if isinstance(x, int) else math.floor((x - lo) * bins / (hi - lo))
            counts[min(place, bins - 1)] += 1
    return counts


def _limit(low: float, high: float) -> Parameter:
    def make(scope: Scope, arguments: Arguments) -> Expression:
        value = scope.rng.choice(
            [low, high, scope.rng.uniform(low, high) / 100, round(scope.rng.uniform(low, high) / 50)]
        )
        literal = Literal(F64, float(value)) if is_float(item(arguments[0].type)) else Literal(I64, int(value))
        return scope.input(literal) if scope.chance(0.5) else literal

    return make


def _histogram_of_edges(_: Call, xs: Items, edges: Items) -> list[int]:
    assume(len(edges) > 1 and not order.has_nan(edges) and order.is_sorted(edges))
    counts = [0] * (len(edges) - 1)
    for x in xs:
        if edges[0] <= x < edges[-1]:
            counts[bisect.bisect_right(edges, x) - 1] += 1
    return counts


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
    *_search("contains", BOOL, lambda keys, x: bisect.bisect_left(keys, x) < bisect.bisect_right(keys, x)),
    _set_operation("merge", lambda a, b: a + b, 1.5),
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
    _set_operation("union", lambda a, b: a + b[len(a) :]),
    _set_operation("intersection", lambda a, b: a[: len(b)]),
    _set_operation("difference", lambda a, b: a[len(b) :]),
    _set_operation("symmetric_difference", lambda a, b: a[len(b) :] + b[len(a) :]),
    Function(
        "histogram",
        lambda t: NUMBERS(t) and item(t) is not BOOL,
        [between(1, 9000), _limit(-300, 0), _limit(1, 1000)],
        always(Array(I64)),
        _histogram,
        Kind.STORING,
        2,
    ),
    Function("histogram", NUMBERS, [sorted_similar], always(Array(I64)), _histogram_of_edges, Kind.STORING),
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
