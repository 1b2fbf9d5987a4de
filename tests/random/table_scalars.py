"""Operators, casts and scalar functions, which also apply item by item and field by field."""

from __future__ import annotations

import calendar
import datetime
import math
import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from arithmetic import binary, bit_cast, cast, fma, rounded, shift, split_mix, transcendental, whole
from datatypes import (
    BOOL,
    F32,
    F64,
    FLOATS,
    I32,
    I64,
    INTEGERS,
    SCALARS,
    U64,
    Array,
    Scalar,
    Struct,
    Text,
    Type,
    Value,
    common,
    depth,
    is_float,
    is_integer,
    item,
    leaves,
    meet,
    scalar,
)
from order import compare, extreme
from outcomes import assume, check
from scope import Scope
from signatures import Arguments, always, as_long, between, same, similar
from syntax import Call, Expression, Function, Literal, Operator, Parameter

Accepts = Callable[[Type], bool]


def _spread_type(result: Callable[..., Scalar], *types: Type) -> Type:
    if any(isinstance(kind, Array) for kind in types):
        return Array(_spread_type(result, *(kind.item if isinstance(kind, Array) else kind for kind in types)))
    if isinstance(types[0], Struct):
        columns = [kind.fields if isinstance(kind, Struct) else [kind] * len(types[0].fields) for kind in types]
        return Struct(tuple(_spread_type(result, *row) for row in zip(*columns, strict=True)), types[0].named)
    return result(*types)


def _spread(compute: Callable[..., Value], result: Type, types: list[Type], values: tuple[Value, ...]) -> Value:
    if isinstance(result, Scalar):
        return compute(result, types, *values)
    if isinstance(result, Struct):
        return tuple(
            _spread(
                compute,
                field,
                [kind.fields[i] if isinstance(kind, Struct) else kind for kind in types],
                tuple(value[i] if isinstance(value, tuple) else value for value in values),
            )
            for i, field in enumerate(result.fields)
        )
    lengths = {len(value) for value in values if isinstance(value, list)}
    check(len(lengths) == 1, "unequal lengths")
    columns = [value if isinstance(value, list) else [value] * max(lengths) for value in values]
    inner = [kind.item if isinstance(kind, Array) else kind for kind in types]
    return [_spread(compute, item(result), inner, row) for row in zip(*columns, strict=True)]


def _entry(
    name: str,
    accepts: Accepts,
    parameters: list[Parameter],
    result: Callable[..., Scalar],
    compute: Callable[..., Value],
    weight: float = 0.1,
    by_field: bool = False,
) -> Function:
    """`compute` takes the result's type, a list of the operands' types, and the operands."""

    def subject(kind: Type) -> bool:
        kind = kind.item if isinstance(kind, Array) else kind
        return depth(kind) == 0 and all(map(accepts, leaves(kind))) if by_field else accepts(kind)

    def reference(call: Call, *values: Value) -> Value:
        return _spread(compute, call.type, call.argument_types, values)

    spelling = ""
    if not name.isidentifier() or name == "not":
        spelling = f"({{0:p}} {name} {{1:p}})" if parameters else f"({name} {{0:p}})"
    return Function(
        name, subject, parameters, partial(_spread_type, result), reference, weight=weight, spelling=spelling
    )


def _operand(accepts: Accepts, mixed: bool = True) -> Parameter:
    def make(scope: Scope, arguments: Arguments) -> Expression:
        own = leaves(arguments[0].type)
        choices = [kind for kind in SCALARS if accepts(kind) and all(meet(kind, leaf) for leaf in own)]
        kind = own[0] if own[0] in choices and (not mixed or scope.chance(0.6)) else scope.rng.choice(choices)
        if scope.fuel < 0 or scope.chance(0.35):
            # A float literal makes an f64 of an integer.
            keeps_type = own == [kind] or (kind is F64 and all(map(is_integer, own)))
            return scope.bare(scope.literal(kind)) if keeps_type and scope.chance(0.7) else scope.literal(kind)
        if isinstance(arguments[0].type, Array) and scope.chance(0.4):
            return as_long(kind)(scope, arguments)
        return scope.value(kind)

    return make


def _divisor(scope: Scope, arguments: Arguments) -> Expression:
    """For `//` and `%`, where a whole float literal that meets an integer is one."""
    made, own = _operand(_any)(scope, arguments), set(leaves(arguments[0].type))
    if not all(map(is_integer, own)):
        return made
    if len(own) == 1 and scope.chance(0.2):
        kind, value = own.pop(), scope.rng.choice([3, 1000, 60 * 10**9])
        return Literal(kind if value <= kind.most else I64, value, True, f"{value:.1e}")
    return Literal(F64, made.value) if isinstance(made, Literal) and made.type is F64 and made.value % 1 == 0 else made


def _compared(scope: Scope, arguments: Arguments) -> Expression:
    """Often the subject itself as a float or as an integer, which only an exact comparison tells apart from it."""
    if scope.chance(0.7):
        return _operand(_any)(scope, arguments)
    kinds = INTEGERS if is_float(leaves(arguments[0].type)[0]) else FLOATS
    return scope.call(scope.rng.choice(kinds).name, arguments[0])


def _any(kind: Type) -> bool:
    return isinstance(kind, Scalar)


def _number(kind: Type) -> bool:
    return is_integer(kind) or is_float(kind)


def _bits(kind: Type) -> bool:
    return is_integer(kind) or kind is BOOL


def _own(kind: Scalar, *_: Scalar) -> Scalar:
    return kind


def _fixed(kind: Scalar) -> Callable[..., Scalar]:
    return lambda *_: kind


def _arithmetic(a: Scalar, b: Scalar) -> Scalar:
    return I64 if a is b is BOOL else common(a, b)


def _real(a: Scalar, b: Scalar = BOOL) -> Scalar:
    return common(a, b) if is_float(common(a, b)) else F64


def _as(kind: Scalar, own: Scalar, x: Value) -> Value:
    return x if own is kind else cast(x, kind)


def _binary(symbol: str, accepts: Accepts, result: Callable[..., Scalar], weight: float) -> Function:
    def compute(kind: Scalar, types: list[Scalar], a: Value, b: Value) -> Value:
        if is_float(kind) and kind.bits == 16 and any(map(is_integer, types)):
            return cast(compute(F32, types, a, b), kind)
        return binary(symbol, kind, _as(kind, types[0], a), _as(kind, types[1], b))

    operand = _divisor if symbol in ("//", "%") else _operand(accepts)
    return _entry(symbol, accepts, [operand], result, compute, weight, by_field=accepts is _any)


def _comparison(symbol: str, relation: Callable[[Value, Value], bool]) -> list[Function]:
    def of_wholes(call: Call, a: Value, b: Value) -> Value:
        return compare(relation, a, b)

    itemwise = _entry(symbol, _any, [_compared], _fixed(BOOL), lambda _, __, a, b: relation(a, b))
    whole_values = Function(
        symbol, _compound, [similar], always(BOOL), of_wholes, weight=0.2, spelling=itemwise.spelling
    )
    return [itemwise, whole_values]


def _compound(kind: Type) -> bool:
    return isinstance(kind, Text) or (isinstance(kind, Struct) and depth(kind) == 0)


def _extreme(pick: Callable[..., Value]) -> list[Function]:
    def compute(kind: Scalar, _: list[Scalar], a: Value, b: Value) -> Value:
        return extreme(pick, [cast(a, kind), cast(b, kind)])

    return [
        _entry(pick.__name__, _number, [_operand(_number)], common, compute, 0.3),
        Function(pick.__name__, _compound, [similar], same, lambda _, a, b: extreme(pick, [a, b]), weight=0.5),
    ]


def _transcendental(name: str, function: Callable[..., Value]) -> Function:
    weight = 0.2 if name == "exp" else 0.03
    return _entry(
        name,
        _number,
        [],
        _real,
        lambda t, _, x: transcendental(function, t, cast(x, t) if isinstance(x, int) else x),
        weight,
    )


def _whole(name: str, function: Callable[[float], int]) -> Function:
    return _entry(name, _number, [], _own, lambda t, _, x: whole(function, x))


def _trailing_zeros(x: int) -> int:
    return (x & -x).bit_length() - 1


def _copysign(_: Scalar, __: list[Scalar], x: float, y: float) -> float:
    assume(not math.isnan(y))  # The sign of a NaN is left open.
    return math.copysign(x, y)


def _type_of_its_size(scope: Scope, arguments: Arguments) -> Expression:
    kind = scope.rng.choice([kind for kind in SCALARS if kind.bits == leaves(arguments[0].type)[0].bits])
    return Operator(kind, kind.name, cast)


_ALIKE = _operand(_number, mixed=False)
_TRANSCENDENTAL: dict[str, Callable[..., Value]] = {
    **{name: getattr(np, name) for name in ("exp", "log", "log2", "log10", "sin", "cos", "tan", "tanh")},
    **{"exp2": np.exp2, "expm1": np.expm1, "log1p": np.log1p, "rsqrt": lambda x: 1 / np.sqrt(x)},
    **{"asin": np.arcsin, "acos": np.arccos, "atan": np.arctan, "erf": math.erf},
}
_RELATIONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

#: The calendar repeats after so many years and days, which takes Python's to any date.
_ERA_YEARS, _ERA_DAYS = 400, 146097
_EPOCH = datetime.date(1970, 1, 1)


def _calendar_part(name: str, part: Callable[[datetime.date], int]) -> Function:
    def compute(_: Type, __: list[Type], days: int) -> int:
        eras, rest = divmod(days, _ERA_DAYS)
        return part(_EPOCH + datetime.timedelta(rest)) + eras * _ERA_YEARS * (name == "year")

    return _entry(name, lambda kind: is_integer(kind) and scalar(kind).most <= I32.most, [], _fixed(I64), compute, 0.05)


def _days_of(_: Type, __: list[Type], year: int, month: int, day: int) -> int:
    eras, rest = divmod(year - _EPOCH.year, _ERA_YEARS)
    year = _EPOCH.year + rest
    check(1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1], "no such date")
    return (datetime.date(year, month, day) - _EPOCH).days + eras * _ERA_DAYS


_DATE = _entry(
    "date",
    lambda kind: kind in INTEGERS and scalar(kind).bits <= 16,
    [between(1, 11), between(1, 28)],
    _fixed(I32),
    _days_of,
    0.05,
)

FUNCTIONS = [
    # Arithmetic makes a plain integer of a date.
    replace(_DATE, spelling="(date({0}, {1}, {2}) + 0)"),
    _calendar_part("year", operator.attrgetter("year")),
    _calendar_part("month", operator.attrgetter("month")),
    _calendar_part("day", operator.attrgetter("day")),
    _calendar_part("weekday", datetime.date.weekday),
    *(_binary(symbol, _any, _arithmetic, 0.8) for symbol in "+-*"),
    *(_binary(symbol, _any, _arithmetic, 0.4) for symbol in ("//", "%")),
    _binary("/", _any, _real, 0.3),
    _binary("**", _number, _arithmetic, 0.1),
    *(_binary(symbol, _bits, common, 0.2) for symbol in "&|^"),
    *(entry for symbol, relation in _RELATIONS.items() for entry in _comparison(symbol, relation)),
    *_extreme(min),
    *_extreme(max),
    *(_entry(to.name, _any, [], _fixed(to), lambda t, _, x: cast(x, t), by_field=True) for to in SCALARS),
    *(_transcendental(name, function) for name, function in _TRANSCENDENTAL.items()),
    _whole("floor", math.floor),
    _whole("ceil", math.ceil),
    _whole("round", round),
    _whole("trunc", math.trunc),
    _entry("<<", is_integer, [_operand(is_integer)], _own, lambda t, _, x, n: shift(x, n, t, left=True)),
    _entry(">>", is_integer, [_operand(is_integer)], _own, lambda t, _, x, n: shift(x, n, t, left=False)),
    _entry("-", _number, [], _own, lambda t, _, x: cast(-x, t), by_field=True),
    _entry("~", _bits, [], _own, lambda t, _, x: not x if t is BOOL else cast(~x, t)),
    _entry("not", lambda kind: kind is BOOL, [], _own, lambda t, _, x: not x, 0.5),
    _entry("abs", _number, [], _own, lambda t, _, x: cast(abs(x), t)),
    _entry("sqrt", _number, [], _real, lambda t, _, x: rounded(float(np.sqrt(float(cast(x, t)))), t)),
    _entry("atan2", _number, [_ALIKE], _real, lambda t, _, y, x: transcendental(math.atan2, t, y, x), 0.03),
    _entry("fma", is_float, [_ALIKE, _ALIKE], _own, lambda t, _, *abc: fma(t, *map(float, abc))),
    _entry("clamp", _number, [_ALIKE, _ALIKE], _own, lambda t, _, x, lo, hi: extreme(min, [extreme(max, [x, lo]), hi])),
    _entry("is_nan", _number, [], _fixed(BOOL), lambda t, _, x: math.isnan(x)),
    _entry("popcount", is_integer, [], _fixed(I64), lambda _, t, x: (x % 2 ** t[0].bits).bit_count()),
    _entry("leading_zeros", is_integer, [], _fixed(I64), lambda _, t, x: t[0].bits - (x % 2 ** t[0].bits).bit_length()),
    _entry("trailing_zeros", is_integer, [], _fixed(I64), lambda _, t, x: _trailing_zeros(x | 1 << t[0].bits)),
    _entry("mul_high", is_integer, [_operand(is_integer)], common, lambda t, _, a, b: a * b >> t.bits),
    _entry("sign", _number, [], _own, lambda t, _, x: x if math.isnan(x) else cast((x > 0) - (x < 0), t)),
    _entry("copysign", is_float, [_ALIKE], _own, _copysign),
    _entry("is_finite", _number, [], _fixed(BOOL), lambda t, _, x: math.isfinite(x)),
    _entry("bit_cast", _number, [_type_of_its_size], lambda _, to: to, lambda to, t, x, _: bit_cast(x, t[0], to), 0.3),
    _entry("hash", _any, [], _fixed(U64), lambda t, _, x: split_mix(x), 0.2),
]
