"""Associative operators and strict weak orders for each type. Many of the operators do not commute."""

from __future__ import annotations

from functools import partial

from arithmetic import binary, cast
from datatypes import BOOL, Struct, Type, Value, is_float, is_integer, leaves, scalar
from order import extreme, has_nan, key
from outcomes import assume
from syntax import Closure, Expression, Operator
from totals import running_sums


def _fieldwise(symbol: str, kind: Type, a: Value, b: Value) -> Value:
    if isinstance(kind, Struct):
        return tuple(map(partial(_fieldwise, symbol), kind.fields, a, b))
    return binary(symbol, scalar(kind), a, b)


def _compose(kind: Struct, f: Value, g: Value) -> Value:
    return cast((f[0] * g[0], f[1] * g[0] + g[1]), kind)


def associative(kind: Type) -> list[Operator]:
    found = [
        Operator(kind, "(a, b) => a", lambda a, b: a),
        Operator(kind, "(a, b) => b", lambda a, b: b),
        Operator(kind, "min", lambda a, b: extreme(min, [a, b])),
        Operator(kind, "max", lambda a, b: extreme(max, [a, b])),
    ]
    if all(map(is_integer, leaves(kind))):
        found += [Operator(kind, symbol, partial(_fieldwise, symbol, kind)) for symbol in "++*"]
    elif BOOL not in leaves(kind):
        found += [Operator(kind, "+", partial(_fieldwise, "+", kind), running=partial(running_sums, kind=kind))] * 7
    if is_integer(kind) or kind is BOOL:
        found += [Operator(kind, symbol, partial(_fieldwise, symbol, kind)) for symbol in "^|&"]
    if is_integer(kind):
        # Adds, but starts again at each odd number.
        restart = Operator(
            kind, "(a, b) => if b & 1 == 1 { b } else { a + b }", lambda a, b: b if b & 1 else cast(a + b, kind)
        )
        found += [restart] * 8
    if is_float(kind):
        # Carries the latest number that is not negative.
        found += [Operator(kind, "(a, b) => if b < 0 { a } else { b }", lambda a, b: a if b < 0 else b)] * 3
    if isinstance(kind, Struct) and is_integer(kind.fields[0]):
        first = kind.names[0]
        best = f"(a, b) => if b.{first} > a.{first} {{ b }} else {{ a }}"
        found.append(Operator(kind, best, lambda a, b: b if b[0] > a[0] else a))
        if kind == Struct((kind.fields[0],) * 2):
            found += [Operator(kind, "(f, g) => (f.0 * g.0, f.1 * g.0 + g.1)", partial(_compose, kind))] * 12
    return found


def associative_with(value: Expression) -> list[Closure]:
    """For integers of the value's type."""
    kind = value.type
    return [
        Closure(kind, "(a, b) => a + b + {:p}", lambda c, a, b: cast(a + b + c, kind), value),
        Closure(kind, "(a, b) => if b < {:p} {{ a }} else {{ b }}", lambda c, a, b: a if b < c else b, value),
    ]


def order_with(value: Expression) -> Closure:
    """For integers of the value's type."""
    return Closure(BOOL, "(a, b) => a ^ {0:p} < b ^ {0:p}", lambda c, a, b: a ^ c < b ^ c, value)


def orders(kind: Type) -> list[Operator]:
    def admit(items: list[Value]) -> None:
        assume(not has_nan(items))

    found = [
        Operator(BOOL, "<", lambda a, b: key(a) < key(b)),
        Operator(BOOL, ">", lambda a, b: key(a) > key(b)),
    ]
    if is_integer(kind):
        found += [Operator(BOOL, "(a, b) => a % 5 < b % 5", lambda a, b: a % 5 < b % 5)] * 2
    if isinstance(kind, Struct):
        last = kind.names[-1]
        found += [Operator(BOOL, f"(a, b) => a.{last} > b.{last}", lambda a, b: key(a[-1]) > key(b[-1]), admit)] * 2
    return found
