"""Lookups by key, joins, and results for each group."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

import order
from datatypes import I64, Array, Struct, Type, Value, depth, fields, item, pair
from outcomes import assume
from scope import Scope
from signatures import ARRAY, FEW, Arguments, always, array_of, key, one_item, same, similar
from syntax import MOST_ITEMS, Call, Expression, Function, Kind, Literal, Parameter
from table_selections import ordered

Items = list[Value]
Key = Callable[[Value], Value]


def _places_by_key(xs: Items, f: Key = lambda x: x) -> dict[Value, list[int]]:
    places = defaultdict(list)
    for i, x in enumerate(xs):
        places[order.key(f(x))].append(i)
    return places


def _index_in(call: Call, keys: Items, sought: Value) -> Value:
    places = _places_by_key(keys)
    found = [places.get(order.key(x), [-1])[0] for x in ([sought] if call.type is I64 else sought)]
    return found[0] if call.type is I64 else found


def _encode(_: Call, xs: Items) -> Value:
    groups = sorted(_places_by_key(xs).items())
    codes = {own: code for code, (own, _) in enumerate(groups)}
    return [codes[order.key(x)] for x in xs], [xs[places[0]] for _, places in groups]


def _matches(_: Call, a: Items, b: Items, key_a: Key, key_b: Key) -> list[tuple[Value, Items]]:
    places = _places_by_key(b, key_b)
    rows = [places[order.key(key_a(x))] for x in a]
    assume(sum(map(len, rows)) < MOST_ITEMS)
    return [(x, [b[j] for j in row]) for x, row in zip(a, rows, strict=True)]


def _join(call: Call, a: Items, b: Items, key_a: Key, key_b: Key, *default: Value) -> Items:
    return [(x, y) for x, row in _matches(call, a, b, key_a, key_b) for y in row or default]


def _other_side(scope: Scope, arguments: Arguments) -> Expression:
    made = similar(scope, arguments) if scope.chance(0.6) else scope.narrowed(scope.array(), 1)
    made = made if isinstance(made.type, Array) else arguments[0]
    return scope.call("take", made, FEW(scope, arguments)) if scope.chance(0.3) else made


def _other_key(scope: Scope, arguments: Arguments) -> Expression:
    a, b, key_a = arguments
    if a.type == b.type and scope.chance(0.8):
        return key_a
    return scope.function([item(b.type)], lambda inner: inner.value(key_a.type))


def _default(scope: Scope, arguments: Arguments) -> Expression:
    return one_item(scope, arguments[1:])


def _pairs(a: Type, b: Type, *_: Type) -> Type:
    return Array(pair(item(a), item(b)))


def _over(call: Call, xs: Items, key_of: Key, f: Callable[[Items], Value]) -> Items:
    results = list(xs)
    for places in _places_by_key(xs, key_of).values():
        own = f([xs[i] for i in places])
        for i, result in zip(
            places, own if isinstance(call.arguments[2].type, Array) else [own] * len(places), strict=True
        ):
            results[i] = result
    return results


def _of_a_group(scope: Scope, arguments: Arguments) -> Expression:
    """Gives one value, or one for each item."""

    def body(inner: Scope) -> Expression:
        row = inner.variables[-1]
        if inner.chance(0.5):
            return inner.narrowed(row, 0)
        moved = inner.call(inner.rng.choice(["reverse", "sort", "enumerate"]), row)
        return moved if inner.chance(0.5) else inner.map(moved, lambda each: each.anything(0))

    return scope.mapper(scope.fresh("groups", Array(arguments[0].type)), body)


def _shift(_: Call, xs: Items, n: int, fill: Value) -> Items:
    return [xs[i - n] if 0 <= i - n < len(xs) else fill for i in range(len(xs))]


def _distance(scope: Scope, _: Arguments) -> Expression:
    return scope.literal(I64) if scope.chance(0.7) else scope.input(Literal(I64, scope.rng.randint(-300, 300)))


def _spread(count: int, name: str) -> Function:
    """Sets the field of that name, which may be the next one, in a record of so many."""
    place = "abcdefgh".index(name)

    def put(parts: tuple[Value, ...], new: Value) -> tuple[Value, ...]:
        return (*parts[:place], new, *parts[place + 1 :])

    return Function(
        "spread",
        lambda kind: isinstance(kind, Struct) and kind.named and len(kind.fields) == count,
        [lambda scope, _: scope.scalar()],
        lambda record, new: Struct(put(fields(record), new), named=True),
        lambda _, record, new: put(record, new),
        weight=2,
        spelling="({{...{0}, " + name + ": {1}}})",
    )


_ITEMS = array_of(lambda kind: depth(kind) <= 1)
_SIDES: list[Parameter] = [_other_side, key, _other_key]

FUNCTIONS = [
    Function("index_in", _ITEMS, [one_item], always(I64), _index_in, Kind.PICK, 0.3),
    Function("index_in", _ITEMS, [similar], always(Array(I64)), _index_in, Kind.STORING),
    Function("encode", _ITEMS, [], lambda xs: pair(Array(I64), xs), _encode, Kind.STORING, 0.7),
    Function("matches", _ITEMS, _SIDES, lambda a, b, *_: Array(pair(item(a), b)), _matches, Kind.STORING),
    Function("join", _ITEMS, _SIDES, _pairs, _join, Kind.STORING, 1.5),
    Function("left_join", _ITEMS, [*_SIDES, _default], _pairs, _join, Kind.STORING),
    Function("over", _ITEMS, [key, _of_a_group], lambda _, __, t: t if ARRAY(t) else Array(t), _over, Kind.STORING),
    Function("shift", ARRAY, [_distance, one_item], same, _shift, weight=0.6),
    Function(
        "desc",
        ARRAY,
        [],
        same,
        lambda _, xs: ordered(xs, descending=True),
        Kind.STORING,
        0.4,
        "sort_by({0}, desc)",
    ),
    Function(
        "desc",
        ARRAY,
        [key, key],
        same,
        lambda _, xs, first, second: ordered(ordered(xs, second), first, descending=True),
        Kind.STORING,
        0.6,
        "sort_by({0}, x => (desc(({1})(x)), ({2})(x)))",
    ),
    *(_spread(count, name) for count, name in [(2, "a"), (2, "c"), (3, "b"), (3, "d")]),
]
