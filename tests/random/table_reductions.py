"""Reductions and scans."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import accumulate

import order
import totals
from arithmetic import binary, cast
from datatypes import (
    BOOL,
    F32,
    F64,
    I64,
    Array,
    Scalar,
    Type,
    Value,
    averaged,
    common,
    item,
    leaves,
    pair,
    scalar,
    widened,
)
from operators import associative
from outcomes import Near, assume, check
from scope import Scope
from signatures import (
    ARRAY,
    FLAGS,
    FLAT,
    NUMBERS,
    WHOLE_NUMBERS,
    Arguments,
    always,
    as_long,
    as_long_and_similar,
    between,
    initial,
    its_item,
    key,
    one_item,
    operator,
    other_type,
    predicate,
    same,
    state,
    step,
)
from syntax import Call, Expression, Function, Kind, Literal, Operator
from table_views import zipped


def scan(xs: list[Value], op: Operator, *init: Value) -> list[Value]:
    """With the initial value, if there is one, as its first item."""
    return op.running([*init, *xs]) if op.running else list(accumulate([*init, *xs], op.apply))


def _reduce(_: Call, xs: list[Value], op: Operator, *init: Value) -> Value:
    check(bool(xs or init), "nothing to reduce")
    return scan(xs, op, *init)[-1]


def _other_init(scope: Scope, arguments: Arguments) -> Expression:
    return scope.literal(other_type(scope, arguments))


def _accumulator(xs: Type, init: Type, *_: Type) -> Scalar:
    return common(scalar(item(xs)), scalar(init))


def _common_operator(scope: Scope, arguments: Arguments) -> Expression:
    return scope.rng.choice(associative(_accumulator(*(argument.type for argument in arguments))))


def _widening_scan(_: Call, xs: list[Value], init: Value, op: Operator) -> list[Value]:
    # A total of 16-bit floats is added in `f32`, and an integer is not rounded to 16 bits on its way there.
    kind = common(scalar(op.type), F32) if op.running else op.type
    return scan([cast(x, kind) for x in xs], op, cast(init, kind))


def _states(xs: list[Value], init: Value, f: Callable[[Value, Value], Value]) -> list[Value]:
    return list(accumulate([init, *xs], f))


def _digits(call: Call, xs: list[Value], init: int) -> list[Value]:
    return _states(xs, init, lambda n, x: cast(n * 10 + x, leaves(call.type)[0]))


def _literal_state(xs: Type, _: Type) -> Type:
    return item(xs) if scalar(item(xs)).bits > 16 else I64


def _digit(scope: Scope, _: Arguments) -> Expression:
    return scope.bare(Literal(I64, scope.rng.randrange(10)))


def _statistic(xs: Type, *_: Type) -> Type:
    return averaged(item(xs))


def _shifted_variance(kind: Scalar, far: int) -> Function:
    """Of numbers below 1,000, to each of which this type can add `far` exactly."""
    return Function(
        "variance",
        WHOLE_NUMBERS,
        [],
        always(F64),
        lambda _, xs: totals.variance([cast(x, I64) % 1000 for x in xs], F64),
        Kind.REDUCTION,
        0.2,
        f"variance({kind}(i64({{0}}) % 1000) + {far})",
    )


def _extreme(pick: Callable[..., Value], xs: list[Value], kind: Type) -> Value:
    if xs:
        return order.extreme(pick, xs)
    assume(isinstance(kind, Scalar))
    ends = (-math.inf, math.inf) if scalar(kind).precision else (scalar(kind).least, scalar(kind).most)
    return cast(ends[pick is min], kind)


def _position(pick: Callable[..., Value], xs: list[Value]) -> int:
    nans = [i for i, x in enumerate(xs) if order.has_nan(x)]
    if nans and isinstance(xs[0], float):
        return nans[0]
    position: int = pick(range(len(xs)), key=lambda i: order.key(xs[i]), default=-1)
    return position


def _extremes(pick: Callable[..., Value]) -> list[Function]:
    def by(_: Call, xs: list[Value], f: Callable[[Value], Value], *default: Value) -> Value:
        check(bool(xs or default), "nothing to pick from")
        return pick(xs, key=lambda x: order.key(f(x))) if xs else default[0]

    name = pick.__name__
    return [
        Function(name, FLAT, [], its_item, lambda c, xs: _extreme(pick, xs, c.type), Kind.REDUCTION, 1.5),
        Function(f"arg{name}", FLAT, [], always(I64), lambda _, xs: _position(pick, xs), Kind.REDUCTION, 1.5),
        Function(f"{name}_by", ARRAY, [key], its_item, by, Kind.PICK, 0.4),
        Function(f"{name}_by", FLAT, [key, one_item], its_item, by, Kind.PICK, 0.4),
    ]


def _total(name: str, compute: Callable[..., Value], kind: Callable[[Type], Type], weight: float) -> Function:
    return Function(
        name,
        FLAT,
        [],
        lambda t: kind(item(t)),
        lambda c, xs: totals.by_field(compute, xs, c.type),
        Kind.REDUCTION,
        weight,
    )


def _term(kind: Scalar, x: Value, y: Value) -> Value:
    """A product may join its total without being rounded first."""
    product = binary("*", kind, x, y)
    # One that overflows only if it is rounded may or may not meet the total as an infinity.
    assume(not (isinstance(product, float) and math.isinf(product) and math.isfinite(x) and math.isfinite(y)))
    is_rounded = isinstance(product, float) and math.isfinite(product) and Fraction(x) * Fraction(y) != product
    return Near(product, (abs(product) + kind.least_normal) * kind.epsilon) if is_rounded else product


def _dot(call: Call, a: list[Value], b: list[Value]) -> Value:
    kind = scalar(call.type)
    return totals.total([_term(kind, cast(x, kind), cast(y, kind)) for x, y in zipped(a, b)], kind)


def _tests(name: str, kind: Type, compute: Callable[[list[bool]], Value]) -> list[Function]:
    return [
        Function(name, FLAGS, [], always(kind), lambda _, xs: compute(xs), Kind.REDUCTION),
        Function(
            name, ARRAY, [predicate], always(kind), lambda _, xs, p: compute(list(map(p, xs))), Kind.REDUCTION, 0.4
        ),
    ]


def _runs(keys: list[Value], values: list[Value]) -> list[tuple[Value, list[Value]]]:
    zipped(keys, values)
    return order.runs(keys, values)


def _reduce_by_key(_: Call, keys: list[Value], values: list[Value], op: Operator) -> list[Value]:
    return [(first, scan(run, op)[-1]) for first, run in _runs(keys, values)]


def _scan_by_key(_: Call, keys: list[Value], values: list[Value], op: Operator, *init: Value) -> list[Value]:
    return [x for _, run in _runs(keys, values) for x in scan(run, op, *init)[: len(run)]]


def _second(_: Type, second: Type, *__: Type) -> Type:
    return second


_OP = operator()
_DIGITS = "({0}, {1}, (n, x) => n * 10 + x)"

FUNCTIONS = [
    Function("reduce", FLAT, [_OP], its_item, _reduce, Kind.REDUCTION, 1.5),
    Function("reduce", FLAT, [_OP, initial()], its_item, _reduce, Kind.REDUCTION, 3),
    Function(
        "reduce",
        NUMBERS,
        [_other_init, _common_operator],
        _accumulator,
        lambda *a: _widening_scan(*a)[-1],
        Kind.REDUCTION,
        spelling="reduce({0}, {2}, {1})",
    ),
    Function(
        "scan",
        NUMBERS,
        [_other_init, _common_operator],
        lambda *t: Array(_accumulator(*t)),
        lambda *a: _widening_scan(*a)[1:],
        Kind.STORING,
        0.5,
        "scan({0}, {2}, {1})",
    ),
    _total("sum", totals.total, widened, 3),
    _total("product", totals.product, widened, 0.4),
    _total("mean", totals.mean, averaged, 0.5),
    Function(
        "variance",
        NUMBERS,
        [],
        lambda t: averaged(item(t)),
        lambda c, xs: totals.variance(xs, c.type),
        Kind.REDUCTION,
        0.4,
    ),
    _shifted_variance(F64, 2**53 - 1000),
    _shifted_variance(I64, -(2**62)),
    Function(
        "median", NUMBERS, [], lambda t: averaged(item(t)), lambda c, xs: totals.median(xs, c.type), Kind.STORING, 2
    ),
    Function(
        "correlation",
        NUMBERS,
        [as_long_and_similar],
        _statistic,
        lambda c, a, b: totals.correlation(a, b, c.type),
        Kind.REDUCTION,
        0.3,
    ),
    Function("std", NUMBERS, [], _statistic, lambda c, xs: totals.deviation(xs, c.type), Kind.REDUCTION, 0.2),
    Function(
        "std",
        NUMBERS,
        [between(0, 2)],
        _statistic,
        lambda c, xs, n: totals.deviation(xs, c.type, max(n, 0)),
        Kind.REDUCTION,
        0.2,
        "std({0}, max({1}, 0))",
    ),
    Function(
        "quantile",
        NUMBERS,
        [between(0, 100)],
        _statistic,
        lambda c, xs, n: totals.quantile(xs, n, c.type),
        Kind.STORING,
        1,
        "quantile({0}, f64({1}) / 100)",
    ),
    Function("dot", NUMBERS, [as_long_and_similar], lambda t, _: widened(item(t)), _dot, Kind.PICK, 0.5),
    *_extremes(min),
    *_extremes(max),
    Function(
        "minmax",
        FLAT,
        [],
        lambda t: pair(item(t), item(t)),
        lambda c, xs: tuple(_extreme(pick, xs, c.type.fields[0]) for pick in (min, max)),
        Kind.REDUCTION,
        0.5,
    ),
    Function(
        "find",
        ARRAY,
        [predicate],
        always(I64),
        lambda _, xs, p: [*map(p, xs), True].index(True) if any(map(p, xs)) else -1,
        Kind.REDUCTION,
        0.7,
    ),
    *_tests("count", I64, sum),
    *_tests("any", BOOL, any),
    *_tests("all", BOOL, all),
    Function("is_sorted", ARRAY, [], always(BOOL), lambda _, xs: order.is_sorted(xs), Kind.PICK, 0.3),
    Function("fold", ARRAY, [state, step], _second, lambda _, *a: _states(*a)[-1], Kind.REDUCTION, 0.7),
    Function(
        "fold_scan", ARRAY, [state, step], lambda _, t, __: Array(t), lambda _, *a: _states(*a)[1:], Kind.STORING, 0.7
    ),
    Function(
        "fold",
        WHOLE_NUMBERS,
        [_digit],
        _literal_state,
        lambda *a: _digits(*a)[-1],
        Kind.REDUCTION,
        0.3,
        "fold" + _DIGITS,
    ),
    Function(
        "fold_scan",
        WHOLE_NUMBERS,
        [_digit],
        lambda *t: Array(_literal_state(*t)),
        lambda *a: _digits(*a)[1:],
        Kind.STORING,
        0.3,
        "fold_scan" + _DIGITS,
    ),
    Function("scan", FLAT, [_OP], same, lambda _, *a: scan(*a), Kind.STORING, 2),
    Function("scan", FLAT, [_OP, initial()], same, lambda _, *a: scan(*a)[1:], Kind.STORING),
    Function("exclusive_scan", FLAT, [_OP, initial()], same, lambda _, *a: scan(*a)[:-1], Kind.STORING),
    Function(
        "cumsum",
        FLAT,
        [],
        lambda t: Array(widened(item(t))),
        lambda c, xs: totals.running_sums(xs, c.type.item),
        Kind.STORING,
    ),
    Function(
        "offsets",
        WHOLE_NUMBERS,
        [],
        always(Array(I64)),
        lambda _, xs: totals.running_sums([0, *xs], I64),
        Kind.STORING,
        0.5,
    ),
    Function(
        "reduce_by_key",
        ARRAY,
        [as_long(), operator(1)],
        lambda k, v, _: Array(pair(item(k), item(v))),
        _reduce_by_key,
        Kind.STORING,
        1.5,
    ),
    Function(
        "run_lengths",
        ARRAY,
        [],
        lambda t: Array(pair(item(t), I64)),
        lambda _, xs: [(x, len(run)) for x, run in order.runs(xs, xs)],
        Kind.STORING,
    ),
    Function("scan_by_key", ARRAY, [as_long(), operator(1)], _second, _scan_by_key, Kind.STORING),
    Function("exclusive_scan_by_key", ARRAY, [as_long(), operator(1), initial(1)], _second, _scan_by_key, Kind.STORING),
]
