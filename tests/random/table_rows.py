"""Making rows and undoing them."""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate, pairwise

import order
from datatypes import I64, Array, Type, Value, depth, item, pair
from outcomes import assume, check
from scope import Place, Scope
from signatures import COUNT, ROWS, SEED, STEP, WIDTH, Arguments, always, array_of, between, its_item, key, length
from syntax import MOST_ITEMS, Call, Expression, Function, Kind
from table_selections import ordered
from table_views import at, counted, random_int, zipped

Items = list[Value]


def _segments(_: Call, xs: Items, offsets: list[int]) -> list[Items]:
    assume(len(offsets) > 1)
    check(order.is_sorted(offsets) and offsets[0] >= 0 and offsets[-1] <= len(xs), "bad offsets")
    return [xs[start:end] for start, end in pairwise(offsets)]


def _spans(_: Call, xs: Items, starts: list[int], ends: list[int]) -> list[Items]:
    check(all(end <= start or (start >= 0 and end <= len(xs)) for start, end in zipped(starts, ends)), "a bad row")
    return [xs[start:end] if start < end else [] for start, end in zipped(starts, ends)]


def _chunks(_: Call, xs: Items, n: int) -> list[Items]:
    check(n >= 1, "a chunk below 1")
    return [xs[i : i + n] for i in range(0, len(xs), n)]


def _windows(_: Call, xs: Items, n: int) -> list[Items]:
    check(n >= 1, "a window below 1")
    assume(n * (len(xs) - n) < MOST_ITEMS)
    return [xs[i : i + n] for i in range(len(xs) - n + 1)]


def _runs(xs: Items, f: Callable[[Value], Value]) -> Items:
    return order.runs(list(map(f, xs)), xs)


def _transpose(_: Call, rows: list[Items]) -> list[Items]:
    return list(map(list, zipped(*rows))) if rows else []


def _matrix(call: Call, xs: Items, n: int) -> list[Items]:
    assume(1 <= n <= I64.most)
    return _transpose(call, _chunks(call, xs[: len(xs) // n * n], n))


def _spiky(_: Call, n: int, rows: int, seed: int) -> list[int]:
    assume(rows >= 0)
    ends = list(accumulate((900 if k == 0 else k % 5 for k in random_int(rows, 40, seed)), initial=0))
    return [end * n // max(ends[-1], 1) for end in ends]


def _offsets(scope: Scope, arguments: Arguments) -> Expression:
    n, rows = length(scope, arguments), between(1, 1200)(scope, arguments)
    if scope.place is Place.DEEP or scope.chance(0.3):
        return scope.call("growing_offsets", n, rows, scope.integer(scope.rng.randint(1, 4)))
    if scope.chance(0.5):
        return scope.call("spiky_offsets", n, rows, SEED(scope, arguments))
    return scope.call(
        "sort",
        scope.call(
            "random_int", rows, scope.call("+", n, scope.integer(1 + scope.slips(0.05))), SEED(scope, arguments)
        ),
    )


def _starts(scope: Scope, arguments: Arguments) -> Expression:
    bound = scope.call("+", length(scope, arguments), scope.integer(1))
    return scope.call("random_int", COUNT(scope, arguments), bound, SEED(scope, arguments))


def _ends(scope: Scope, arguments: Arguments) -> Expression:
    return scope.call("span_ends", arguments[1], WIDTH(scope, arguments), length(scope, arguments))


def _span_ends(_: Call, starts: list[int], width: int, n: int) -> list[int]:
    assume(1 <= width < 2**62 and all(0 <= start <= n for start in starts))
    return [
        min(start + extra - 1, n) for start, extra in zip(starts, random_int(len(starts), width + 2, 0), strict=True)
    ]


def _growing(_: Call, n: int, rows: int, power: int) -> list[int]:
    assume(rows >= 1 and power >= 0 and 0 <= max(n, 1) * rows**power < 2**63)
    return [n * i**power // rows**power for i in counted(rows + 1)]


def _expansion(scope: Scope, arguments: Arguments) -> Expression:
    def body(inner: Scope) -> Expression:
        made = inner.array() if depth(item(arguments[0].type)) else inner.source()
        return made if depth(made.type) == 1 else inner.map(made, lambda row: row.narrowed(row.variables[-1], 0))

    return scope.mapper(arguments[0], body)


def _cell(_: Call, rows: list[Items], i: int, j: int) -> Value:
    return at(at(rows, i), j)


def _cell_type(rows: Type, *_: Type) -> Type:
    return item(item(rows))


def _rows(xs: Type, *_: Type) -> Type:
    return Array(xs)


def _groups(xs: Type, keys: Type) -> Type:
    return Array(pair(keys, xs))


def _helper(name: str, reference: Callable[..., Value], definition: str) -> Function:
    """Is called only by name, with three arguments."""
    return Function(name, lambda _: False, [COUNT, COUNT], always(Array(I64)), reference, definition=definition)


_ITEMS = array_of(lambda kind: depth(kind) <= 1)

FUNCTIONS = [
    Function("segments", _ITEMS, [_offsets], _rows, _segments, weight=5),
    Function("segments", _ITEMS, [_starts, _ends], _rows, _spans, weight=2),
    Function("chunks", _ITEMS, [WIDTH], _rows, _chunks, weight=4),
    Function("windows", _ITEMS, [between(1, 40)], _rows, _windows, weight=1.5),
    Function("runs_by", _ITEMS, [key], _groups, lambda _, xs, f: _runs(xs, f), Kind.STORING, 1.5),
    Function("group_by", _ITEMS, [key], _groups, lambda _, xs, f: _runs(ordered(xs, f), f), Kind.STORING, 5),
    Function("flatten", ROWS, [], its_item, lambda _, rows: [x for row in rows for x in row], Kind.FILTER, 8),
    Function(
        "flat_map", _ITEMS, [_expansion], lambda _, t: t, lambda _, xs, f: [y for x in xs for y in f(x)], Kind.FILTER, 2
    ),
    Function("cell", lambda _: False, [COUNT, COUNT], _cell_type, _cell, spelling="{0}[{1}][{2}]"),
    Function("cell", lambda _: False, [COUNT, COUNT], _cell_type, _cell, spelling="{0}[{1}, {2}]"),
    Function("transpose", ROWS, [], lambda t: t, _transpose, weight=2),
    Function(
        "columns",
        _ITEMS,
        [STEP],
        _rows,
        _matrix,
        definition="fn columns(xs, n) = xs |> take(len(xs) // i64(n) * i64(n)) |> chunks(n) |> transpose",
    ),
    _helper(
        "growing_offsets",
        _growing,
        "fn growing_offsets(n, rows, power) = tabulate(rows + 1, i => n * i ** power // rows ** power)",
    ),
    _helper(
        "spiky_offsets",
        _spiky,
        "fn spiky_offsets(n, rows, seed) {\n"
        "  let ends = random_int(rows, 40, seed) |> map(k => if k == 0 { 900 } else { k % 5 }) |> offsets\n"
        "  ends * n // max(last(ends), 1)\n"
        "}",
    ),
    _helper(
        "span_ends",
        _span_ends,
        "fn span_ends(starts, width, n) = min(starts + random_int(len(starts), i64(width) + 2, 0) - 1, n)",
    ),
]
