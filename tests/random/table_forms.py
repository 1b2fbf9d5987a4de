"""Blocks, branches, loops and text, and a few idioms that chance would seldom hit upon."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import replace

import order
import totals
from arithmetic import binary, cast, transcendental
from datatypes import (
    BOOL,
    F32,
    I64,
    SCALARS,
    U8,
    U32,
    Array,
    Text,
    Type,
    Value,
    common,
    depth,
    fields,
    item,
    meet,
    pair,
    scalar,
)
from numpy import exp
from outcomes import assume, check
from scope import Place, Scope
from signatures import (
    ARRAY,
    FEW,
    FLAT,
    NUMBERS,
    STRUCTS,
    WHOLE_NUMBERS,
    Arguments,
    always,
    length,
    predicate,
    same,
    state,
    step,
)
from syntax import Call, Expression, Function, Kind

Body = Callable[..., Value]


def _nested(scope: Scope) -> Place:
    """The place inside a branch or a loop."""
    return Place.TOP if scope.place is Place.TOP else Place.DEEP


def _shared(scope: Scope, arguments: Arguments) -> Expression:
    def body(inner: Scope) -> Expression:
        return inner.narrowed(inner.stage(inner.variables[-1]), 1) if inner.fuel >= 0 else inner.anything(1)

    return replace(scope, fuel=scope.fuel + scope.chance(0.5)).function([arguments[0].type], body, scope.place)


def _updated(scope: Scope, variable: Expression) -> Expression:
    attempts = (scope.stage(variable) for _ in range(3 * (scope.fuel >= 0)))
    return next((made for made in attempts if made.type == variable.type), None) or scope.value(variable.type)


def _update(scope: Scope, arguments: Arguments) -> Expression:
    return scope.function([arguments[0].type], lambda inner: _updated(inner, inner.variables[-1]), _nested(scope))


def _few_items(scope: Scope, _: Arguments) -> Expression:
    return scope.call("take", scope.array(), scope.integer(scope.rng.randint(0, 4)))


def _update_by_item(scope: Scope, arguments: Arguments) -> Expression:
    types = [arguments[0].type, item(arguments[1].type)]
    return scope.function(types, lambda inner: _updated(inner, inner.variables[-2]), _nested(scope))


def _condition(scope: Scope, _: Arguments) -> Expression:
    return scope.value(BOOL)


def _arm(scope: Scope, arguments: Arguments) -> Expression:
    return scope.function(
        [], lambda arm: arm.value(arguments[1].type) if arguments[1:] else arm.anything(1), _nested(scope)
    )


def _number_arm(scope: Scope, arguments: Arguments) -> Expression:
    kinds = [kind for kind in SCALARS if kind is not BOOL and all(meet(kind, scalar(x.type)) for x in arguments[1:])]
    return scope.function([], lambda arm: arm.value(scope.rng.choice(kinds)), _nested(scope))


def _lazy_condition(scope: Scope, _: Arguments) -> Expression:
    return scope.function([], lambda arm: arm.value(BOOL), _nested(scope))


def _for(_: Call, xs: list[Value], value: Value, f: Body, stop: Body) -> Value:
    for x in xs:
        if stop(x):
            break
        value = f(value, x)
    return value


def _skipping(_: Call, xs: list[Value], value: Value, f: Body, skip: Body) -> Value:
    for x in xs:
        if not skip(x):
            value = f(value, x)
    return value


def repeatedly(_: Call, value: Value, rounds: int, f: Body) -> Value:
    assume(rounds < 100)
    for _round in range(rounds):
        value = f(value)
    return value


def _assert(_: Call, value: Value, condition: bool) -> Value:
    check(condition, "an assertion")
    return value


def _checked(_: Call, xs: list[Value], holds: Body) -> list[Value]:
    check(all(map(holds, xs)), "an assertion about an item")
    return xs


def _softmax(_: Call, xs: list[Value]) -> list[Value]:
    row = [cast(x, F32) for x in xs]
    top = order.extreme(max, row) if row else 0.0
    powers = [transcendental(exp, F32, binary("-", F32, x, top)) for x in row]
    whole = totals.total(powers, F32)
    return [binary("/", F32, power, whole) for power in powers]


def _centred(_: Call, xs: list[Value]) -> list[Value]:
    row = [cast(x, I64) for x in xs]
    top = max(row, default=0)
    gaps = [cast(top - x, I64) for x in row]
    whole = sum(gaps)
    return [cast(gap * 3 + whole, I64) for gap in gaps]


def _is_bool(kind: Type) -> bool:
    return kind is BOOL


def _column(xs: Type) -> Type:
    return Array(fields(item(xs))[0])


_FOR = (
    "({{ var {2.names[0]} = {1}; "
    "for {2.names[1]} in ({0}) {{ if ({3})({2.names[1]}) {{ break }}; {2.names[0]} = {2.body} }}; {2.names[0]} }})"
)
_SKIPPING = _FOR.replace("break", "continue")
WHILE = (
    "({{ var {2.names[0]} = {0}; var left = i64({1}); "
    "while left > 0 {{ {2.names[0]} = {2.body}; left -= 1 }}; {2.names[0]} }})"
)
_FOR_EACH_UPDATE = (
    "({{ var {2.names[0]} = {0}; for {2.names[1]} in ({1}) {{ {2.names[0]} = {2.body} }}; {2.names[0]} }})"
)
_IF = "(if {0:p} {{ {1.body} }} else {{ {2.body} }})"
_UPDATE_IF = "({{ let {2.names[0]} = {0}; if {1:p} {{ {2.body} }} else {{ {2.names[0]} }} }})"

FUNCTIONS = [
    Function(
        "let",
        lambda _: True,
        [_shared],
        lambda _, t: t,
        lambda _, x, f: f(x),
        weight=1.5,
        spelling="({{ let {1.names[0]} = {0}; {1.body} }})",
    ),
    Function(
        "if",
        _is_bool,
        [_arm, _arm],
        lambda _, t, __: t,
        lambda _, c, a, b: a() if c else b(),
        weight=3,
        spelling=_IF,
    ),
    Function(
        "if",
        _is_bool,
        [_number_arm, _number_arm],
        lambda _, a, b: common(scalar(a), scalar(b)),
        lambda call, c, a, b: cast(a() if c else b(), call.type),
        spelling=_IF,
    ),
    Function(
        "for_each_update",
        lambda t: 0 < depth(t) <= 2,
        [_few_items, _update_by_item],
        same,
        lambda _, value, xs, f: functools.reduce(f, xs, value),
        Kind.TOP_LEVEL,
        spelling=_FOR_EACH_UPDATE,
    ),
    Function(
        "update_if",
        lambda _: True,
        [_condition, _update],
        same,
        lambda _, x, c, f: f(x) if c else x,
        spelling=_UPDATE_IF,
    ),
    Function("and", _is_bool, [_lazy_condition], same, lambda _, a, b: a and b(), spelling="({0:p} and {1.body:p})"),
    Function("or", _is_bool, [_lazy_condition], same, lambda _, a, b: a or b(), spelling="({0:p} or {1.body:p})"),
    Function("for", ARRAY, [state, step, predicate], lambda _, t, *__: t, _for, Kind.REDUCTION, 0.7, _FOR),
    Function("for", ARRAY, [state, step, predicate], lambda _, t, *__: t, _skipping, Kind.REDUCTION, 0.7, _SKIPPING),
    Function("while", lambda t: depth(t) == 0, [FEW, _update], same, repeatedly, weight=0.4, spelling=WHILE),
    Function("while", lambda t: 0 < depth(t) <= 2, [FEW, _update], same, repeatedly, Kind.TOP_LEVEL, 1.5, WHILE),
    Function(
        "assert",
        lambda _: True,
        [_condition],
        same,
        _assert,
        weight=0.2,
        spelling='({{ assert({1}, "asserted"); {0} }})',
    ),
    Function(
        "checked",
        FLAT,
        [predicate],
        same,
        _checked,
        weight=0.1,
        spelling='({{ let holds = {1}; {0} |> map(x => {{ assert(holds(x), "checked"); x }}) }})',
    ),
    Function(
        "column",
        lambda t: STRUCTS(t) and str(item(t))[0] == "{",
        [],
        _column,
        lambda _, xs: [x[0] for x in xs],
        weight=3,
        spelling="{0:p}.a",
    ),
    Function(
        "text_of",
        WHOLE_NUMBERS,
        [],
        always(Text()),
        lambda _, xs: [97 + x % 3 for x in xs],
        weight=0.5,
        definition="fn text_of(xs) = str(xs |> map(x => u8(x % 3) + 'a'))",
    ),
    Function(
        "bytes_of",
        lambda t: t == Text(),
        [],
        always(Array(U8)),
        lambda _, text: text,
        weight=3,
        definition="fn bytes_of(text) = drop(text, 0)",
    ),
    Function(
        "wrapped",
        lambda _: False,
        [length],
        same,
        lambda _, xs, n: [x % n for x in xs] if n > 0 else [],
        definition="fn wrapped(places, n) = places |> take(if n > 0 { len(places) } else { 0 }) |> map(i => i % n)",
    ),
    Function(
        "affine",
        WHOLE_NUMBERS,
        [],
        always(Array(pair(U32, U32))),
        lambda _, xs: [(cast(x, U32) | 1, cast(x, U32)) for x in xs],
        definition="fn affine(xs) = xs |> map(x => (u32(x) | 1, u32(x)))",
    ),
    Function(
        "softmax",
        NUMBERS,
        [],
        always(Array(F32)),
        _softmax,
        definition="fn softmax(xs) { let e = exp(f32(xs) - max(f32(xs))); e / sum(e) }",
    ),
    Function(
        "centred",
        NUMBERS,
        [],
        always(Array(I64)),
        _centred,
        definition="fn centred(xs) { let gaps = max(i64(xs)) - i64(xs); gaps * 3 + sum(gaps) }",
    ),
]
