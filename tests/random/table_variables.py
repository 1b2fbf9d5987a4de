"""Assignments to parts of a `var`, and short arrays as running values."""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate

from arithmetic import cast
from datatypes import I64, Array, Scalar, Struct, Type, Value, depth, fields, item, leaves, widened
from outcomes import assume
from scope import Place, Scope
from signatures import (
    FEW,
    FLAT,
    WHOLE_NUMBERS,
    Arguments,
    always,
    array_of,
    index,
    one_item,
    same,
)
from syntax import Call, Expression, Function, Kind, Literal, Parameter
from table_forms import WHILE, repeatedly
from table_views import at, zipped
from totals import total

Items = list[Value]
Body = Callable[..., Value]


def _with_item(xs: Items, i: int, x: Value) -> Items:
    at(xs, i)
    return [*xs[:i], x, *xs[i + 1 :]]


def _assign_cell(_: Call, rows: list[Items], i: int, j: int, x: Value) -> list[Items]:
    assume(bool(at(rows, i)))
    return _with_item(rows, i, _with_item(rows[i], j % len(rows[i]), x))


def _add_to_item(call: Call, xs: Items, i: int, x: int) -> tuple[Items, Items]:
    return _with_item(xs, i, cast(at(xs, i) + x, leaves(call.type)[0])), xs[::-1]


def _in_loop(kind: Callable[[Arguments], Type]) -> Parameter:
    """A function of the array as it stands, and of the number of the round."""

    def make(scope: Scope, arguments: Arguments) -> Expression:
        place = Place.TOP if scope.place is Place.TOP else Place.DEEP
        return scope.function([arguments[0].type, I64], lambda inner: inner.value(kind(arguments)), place)

    return make


def _assign_in_loop(_: Call, xs: Items, rounds: int, where: Body, what: Body) -> Items:
    assume(bool(xs) and 0 <= rounds < 100)
    for k in range(rounds):
        if k % 3 != 1:
            xs = _with_item(xs, where(xs, k) % len(xs), what(xs, k))
    return xs


def _same_length(scope: Scope, arguments: Arguments) -> Expression:
    """A round of a loop, which the compiler can see to keep the array's length."""

    def body(inner: Scope) -> Expression:
        xs = inner.variables[-1]
        if inner.chance(0.5):
            return inner.map(xs, lambda each: each.value(item(xs.type)))
        return inner.apply([f for f in inner.table if f.name in _KEEP_LENGTH and f.result is same], [xs])

    return scope.function([arguments[0].type], body)


def _sweep(call: Call, xs: Items) -> Items:
    """Each item reads the new one before it and the old one after it."""
    xs = list(xs)
    for i in range(1, len(xs) - 1):
        xs[i] = cast(xs[i] + xs[i - 1] * 3 - xs[i + 1], item(call.type))
    return xs


def _tallies(_: Call, xs: Items, slots: int) -> Items:
    return [sum(cast(x, I64) % slots == slot for x in xs) for slot in range(slots)]


def _slots(scope: Scope, _: Arguments) -> Expression:
    return Literal(I64, scope.rng.choice([1, 2, 3, 4, 7, 16, 33, 100]), bare=True)


def _running_triples(xs: Items) -> list[Items]:
    def add(totals: Items, x: int) -> Items:
        return [cast(total + term, I64) for total, term in zip(totals, [x, x * x, 1], strict=True)]

    return list(accumulate(xs, add, initial=[0, 5, 0]))


def _triples_by_index(_: Call, xs: Items, slots: int) -> list[Items]:
    return [_running_triples([x for x in xs if cast(x, I64) % slots == slot])[-1] for slot in range(slots)]


def _sum_of_rows(call: Call, rows: list[Items]) -> Items:
    assume(bool(rows))
    return [total(list(column), leaves(call.type)[0]) for column in zipped(*rows)]


def _last_field(scope: Scope, arguments: Arguments) -> Expression:
    return scope.value(fields(arguments[0].type)[-1])


def _field_assignment(named: bool, count: int) -> Function:
    name = Struct((I64,) * count, named).names[-1]
    return Function(
        "assign_field",
        lambda t: isinstance(t, Struct) and depth(t) == 0 and (t.named, len(t.fields)) == (named, count),
        [_last_field],
        same,
        lambda _, struct, x: (*struct[:-1], x),
        spelling=f"({{{{ var whole = {{0}}; whole.{name} = {{1}}; whole }}}})",
    )


def _cell(scope: Scope, arguments: Arguments) -> Expression:
    return scope.value(item(item(arguments[0].type)))


def _on_triples(spelling: str, parameters: list[Parameter], kind: Type, reference: Body) -> Function:
    """A stage whose items and running value are arrays of three."""
    spelling = spelling.format("map(i64({0}), x => [x, x * x, 1])", "[0, 5, 0]")
    return Function("triples", WHOLE_NUMBERS, parameters, always(kind), reference, Kind.STORING, 0.4, spelling)


_KEEP_LENGTH = {"sort", "sort_by", "sort_desc", "scan", "reverse", "scatter", "assign_in_loop"}
_I64_ROWS = Array(Array(I64))
_IN_LOOP = (
    "({{ var cells = {0}; for k in range(i64({1})) {{ if k % 3 == 1 {{ continue }}; "
    "let (spot, fresh) = (({2})(cells, k) % len(cells), ({3})(cells, k)); cells[spot] = fresh }}; cells }})"
)
_MATRIX = array_of(array_of(lambda kind: isinstance(kind, Scalar)))

FUNCTIONS = [
    Function(
        "assign",
        FLAT,
        [index, one_item],
        same,
        lambda _, *a: _with_item(*a),
        Kind.STORING,
        0.7,
        "({{ var cells = {0}; cells[{1}] = {2}; cells }})",
    ),
    Function(
        "assign",
        WHOLE_NUMBERS,
        [index, one_item],
        lambda t, *_: Struct((t, t)),
        _add_to_item,
        Kind.STORING,
        0.5,
        "({{ var cells = {0}; let before = reverse(cells); cells[{1}] += {2}; (cells, before) }})",
    ),
    Function(
        "assign",
        _MATRIX,
        [index, FEW, _cell],
        same,
        _assign_cell,
        Kind.STORING,
        3,
        "({{ var cells = {0}; let spot = {1}; cells[spot, i64({2}) % len(cells[spot])] = {3}; cells }})",
    ),
    Function(
        "assign_in_loop",
        FLAT,
        [FEW, _in_loop(lambda _: I64), _in_loop(lambda arguments: item(arguments[0].type))],
        same,
        _assign_in_loop,
        Kind.STORING,
        spelling=_IN_LOOP,
    ),
    Function(
        "sweep",
        WHOLE_NUMBERS,
        [],
        same,
        _sweep,
        Kind.STORING,
        definition="fn sweep(xs) { var a = xs; for i in range(1, len(a) - 1) { a[i] += a[i - 1] * 3 - a[i + 1] }; a }",
    ),
    Function(
        "tallies",
        WHOLE_NUMBERS,
        [_slots],
        always(Array(I64)),
        _tallies,
        Kind.STORING,
        definition="fn tallies(xs, n) { var seen = repeat(0, n); for x in xs { seen[i64(x) % n] += 1 }; seen }",
    ),
    Function("while", FLAT, [FEW, _same_length], same, repeatedly, Kind.STORING, spelling=WHILE),
    *(_field_assignment(named, count) for named in (False, True) for count in (2, 3)),
    Function("sum", _MATRIX, [], lambda t: Array(widened(leaves(t)[0])), _sum_of_rows, Kind.STORING, 4),
    _on_triples("reduce({0}, +, {1})", [], Array(I64), lambda _, xs: _running_triples(xs)[-1]),
    _on_triples("fold({0}, {1}, (a, b) => a + b)", [], Array(I64), lambda _, xs: _running_triples(xs)[-1]),
    _on_triples("scan({0}, +, {1})", [], _I64_ROWS, lambda _, xs: _running_triples(xs)[1:]),
    _on_triples("reduce_by_index(i64({{0}}) % {{1}}, {0}, {{1}}, +, {1})", [_slots], _I64_ROWS, _triples_by_index),
]
