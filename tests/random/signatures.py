"""The vocabulary of the table's signatures: what a subject may be, and how to make up each other argument."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import data
import operators
from datatypes import (
    BOOL,
    I32,
    I64,
    INTEGERS,
    SCALARS,
    U32,
    Array,
    Scalar,
    Struct,
    Type,
    common,
    depth,
    is_integer,
    item,
    meet,
    scalar,
)
from scope import Place, Scope
from structs import field
from syntax import Expression, Literal, Parameter

Arguments = list[Expression]


def array_of(accepts: Callable[[Type], bool]) -> Callable[[Type], bool]:
    return lambda kind: isinstance(kind, Array) and accepts(kind.item)


ARRAY = array_of(lambda kind: True)
FLAT = array_of(lambda kind: depth(kind) == 0)
NUMBERS = array_of(lambda kind: isinstance(kind, Scalar))
WHOLE_NUMBERS = array_of(is_integer)
FLAGS = array_of(lambda kind: kind is BOOL)
STRUCTS = array_of(lambda kind: isinstance(kind, Struct))
ROWS = array_of(ARRAY)
NESTED = array_of(lambda kind: depth(kind) > 0)


def same(first: Type, *_: Type) -> Type:
    return first


def its_item(first: Type, *_: Type) -> Type:
    return item(first)


def always(kind: Type) -> Callable[..., Type]:
    return lambda *_: kind


def between(least: int, most: int) -> Parameter:
    """An i64 that is nearly always in this range."""

    def make(scope: Scope, _: Arguments) -> Expression:
        if scope.place is not Place.TOP and scope.fuel >= 0 and scope.chance(0.25):
            varying = scope.call("%", scope.value(I64), Literal(I64, 1 + data.length(scope.rng, min(most, 40)), True))
            return scope.call("+", varying, Literal(I64, least, bare=True)) if least else varying
        if scope.slips(0.02):
            return scope.input(Literal(I64, least - 1))
        return scope.integer(max(least, data.length(scope.rng, most if scope.place is Place.TOP else min(most, 20))))

    return make


def amount(least: int, most: int) -> Parameter:
    """As `between`, but now and then of another integer type, and up to that type's limit."""

    def make(scope: Scope, arguments: Arguments) -> Expression:
        if scope.chance(0.85):
            return between(least, most)(scope, arguments)
        kind = scope.rng.choice(INTEGERS)
        value = kind.most if scope.chance(0.2) else min(kind.most, max(least, data.length(scope.rng, most)))
        return scope.input(Literal(kind, value)) if scope.chance(0.5) else Literal(kind, value)

    return make


SEED, FEW, COUNT, SIZE = amount(0, 99), amount(0, 6), amount(0, 300), amount(0, 5000)
STEP, WIDTH = amount(1, 9), amount(1, 5000)


def length(scope: Scope, arguments: Arguments) -> Expression:
    return scope.call("len", arguments[0])


def one_item(scope: Scope, arguments: Arguments) -> Expression:
    kind = item(arguments[0].type)
    if scope.chance(0.3) and scope.fuel >= 0:
        return scope.value(kind)
    return scope.bare(scope.literal(kind)) if scope.chance(0.4) else scope.literal(kind)


def similar(scope: Scope, arguments: Arguments) -> Expression:
    return scope.value(arguments[0].type)


def other_type(scope: Scope, arguments: Arguments) -> Scalar:
    """One that has a common type with the subject's items. A `bool` meets a number only in arithmetic."""
    own = scalar(item(arguments[0].type))
    return scope.rng.choice([kind for kind in SCALARS if meet(kind, own) and (kind is BOOL) == (own is BOOL)])


def other_numbers(scope: Scope, arguments: Arguments) -> Expression:
    return scope.value(Array(other_type(scope, arguments)))


def in_common(a: Type, b: Type) -> Type:
    return Array(common(scalar(item(a)), scalar(item(b))))


def in_order(parameter: Parameter) -> Parameter:
    """Nearly always sorted."""

    def make(scope: Scope, arguments: Arguments) -> Expression:
        made = parameter(scope, arguments)
        return made if scope.slips(0.02) else scope.call("sort", made)

    return make


def as_long(kind: Type | None = None, of: int = 0) -> Parameter:
    """An array that nearly always has the length of an earlier argument."""

    def make(scope: Scope, arguments: Arguments) -> Expression:
        model = arguments[of]
        if scope.chance(0.3):
            other = scope.value(Array(kind)) if kind else scope.narrowed(scope.array(), 1)
            if isinstance(other.type, Array):
                return other if scope.slips(0.1) else scope.call("cycle", other, scope.call("len", model))
        model = scope.call("reverse", model) if scope.chance(0.3) else model
        return scope.map(model, lambda inner: inner.value(kind) if kind else inner.anything(0))

    return make


def as_long_and_similar(scope: Scope, arguments: Arguments) -> Expression:
    return as_long(item(arguments[0].type))(scope, arguments)


def indices(scope: Scope, arguments: Arguments) -> Expression:
    """Nearly always inside the subject."""
    wild = (
        scope.value(Array(I64))
        if scope.chance(0.5)
        else scope.call("random_int", COUNT(scope, []), WIDTH(scope, []), SEED(scope, []))
    )
    tame = wild if scope.slips(0.05) else scope.call("wrapped", wild, length(scope, arguments))
    return scope.call(scope.rng.choice([I32, U32]).name, tame) if scope.chance(0.3) else tame


def index(scope: Scope, arguments: Arguments) -> Expression:
    if scope.chance(0.3):
        return scope.literal(scope.rng.choice(INTEGERS))
    return scope.call("%", scope.value(I64), length(scope, arguments))


def predicate(scope: Scope, arguments: Arguments) -> Expression:
    return scope.function([item(arguments[0].type)], lambda inner: inner.value(BOOL))


def relation(scope: Scope, arguments: Arguments) -> Expression:
    def body(inner: Scope) -> Expression:
        a, b = (inner.narrowed(variable, 0) for variable in inner.variables[-2:])
        while isinstance(a.type, Struct) and a.type == b.type:
            index = inner.rng.randrange(len(a.type.fields))
            a, b = field(a, index), field(b, index)
        return inner.call(inner.rng.choice(["==", "<", ">="]), a, b) if a.type == b.type else inner.value(BOOL)

    return scope.function([item(arguments[0].type)] * 2, body)


def key(scope: Scope, arguments: Arguments) -> Expression:
    def body(inner: Scope) -> Expression:
        if inner.chance(0.3):
            return inner.call("%", inner.value(I64), inner.integer(inner.rng.choice([2, 3, 17, 300, 70000])))
        return inner.anything(int(inner.chance(0.3)))

    return scope.function([item(arguments[0].type)], body)


def _capture(scope: Scope, kind: Type) -> Expression | None:
    """Now and then, a value for a function on such items to read."""
    if is_integer(kind) and scope.fuel >= 0 and scope.chance(0.5):
        return replace(scope, place=Place.DEEP).value(kind)
    return None


def operator(of: int = 0) -> Parameter:
    def make(scope: Scope, arguments: Arguments) -> Expression:
        kind = item(arguments[of].type)
        value = _capture(scope, kind)
        choices: Sequence[Expression] = operators.associative_with(value) if value else operators.associative(kind)
        return scope.rng.choice(choices)

    return make


def less(scope: Scope, arguments: Arguments) -> Expression:
    kind = item(arguments[0].type)
    value = _capture(scope, kind)
    return operators.order_with(value) if value else scope.rng.choice(operators.orders(kind))


def initial(of: int = 0) -> Parameter:
    return lambda scope, arguments: one_item(scope, [arguments[of]])


def state(scope: Scope, _: Arguments) -> Expression:
    return scope.literal(data.flat_type(scope.rng))


def step(scope: Scope, arguments: Arguments) -> Expression:
    """From the state and an item to the next state."""
    xs, start = arguments[:2]

    def body(inner: Scope) -> Expression:
        made = inner.value(start.type)
        if isinstance(start.type, Scalar) and start.type is not BOOL:
            return inner.call(inner.rng.choice("+-"), made, inner.variables[-2])
        return made

    return scope.function([start.type, item(xs.type)], body)
