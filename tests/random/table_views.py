"""Sources and views."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import pairwise

import data
import numpy as np
import order
from arithmetic import cast, mixed, split_mix, within
from datatypes import BOOL, F64, I64, INTEGERS, Array, Struct, Type, Value, depth, fields, item, pair
from outcomes import assume, check
from scope import Place, Scope
from signatures import (
    ARRAY,
    COUNT,
    FEW,
    FLAT,
    NESTED,
    NUMBERS,
    SEED,
    SIZE,
    STEP,
    STRUCTS,
    WIDTH,
    Arguments,
    always,
    as_long,
    as_long_and_similar,
    in_common,
    index,
    indices,
    its_item,
    one_item,
    other_numbers,
    same,
    similar,
)
from structs import build
from syntax import MOST_ITEMS, Call, Expression, Function, Kind, Literal


def counted(n: int) -> range:
    check(n >= 0, "a negative count")
    assume(n < MOST_ITEMS)
    return range(n)


def at(xs: list[Value], i: int) -> Value:
    check(0 <= i < len(xs), "an index outside the array")
    return xs[i]


def zipped(*arrays: list[Value]) -> list[Value]:
    check(len(set(map(len, arrays))) == 1, "unequal lengths")
    return list(zip(*arrays, strict=True))


def _range(_: Call, *bounds: int) -> list[int]:
    check(bounds[2:] != (0,), "a zero step")
    assume(not range(*bounds)[MOST_ITEMS:])
    return list(range(*bounds))


def _hashes(n: int, seed: int) -> list[int]:
    return mixed(np.arange(len(counted(n)), dtype=np.uint64) + np.uint64(split_mix(seed)))


def _random_normal(_: Call, n: int, seed: int) -> list[Value]:
    def draw(bits: int) -> Value:
        u, v = ((word >> 11) / 2**53 for word in (bits, split_mix(bits)))
        return within(math.sqrt(-2 * math.log(1 - u)) * math.cos(2 * math.pi * v), 1e-13, F64)

    return list(map(draw, _hashes(n, seed)))


def random_int(n: int, bound: int, seed: int) -> list[int]:
    check(bound >= 1, "a bound below 1")
    hashes = _hashes(n, seed)
    limit = 2**64 // bound * bound
    while max(hashes, default=0) >= limit:
        hashes = [bits if bits < limit else split_mix(bits) for bits in hashes]
    return [(bits % bound + 2**63) % 2**64 - 2**63 for bits in hashes]


def _slice(xs: list[Value], start: int, end: int | None, step: int = 1) -> list[Value]:
    check(start >= 0 and (end or 0) >= 0 and step >= 1, "a negative bound, or a step below 1")
    return xs[start:end:step]


def _clamped(n: int) -> int:
    # The language says both that `take` and `drop` clamp, and that a negative count is an error.
    assume(n >= 0)
    return n


def _cycle(_: Call, xs: list[Value], n: int) -> list[Value]:
    assume(bool(xs) or n != 0)
    check(bool(xs), "a cycle of nothing")
    return [xs[i % len(xs)] for i in counted(n)]


def _replace(_: Call, xs: list[Value], old: Value, new: Value) -> list[Value]:
    assume(not order.has_nan(old))
    return [new if order.key(x) == order.key(old) else x for x in xs]


def _bound(scope: Scope, arguments: Arguments) -> Expression:
    kind = arguments[0].type if arguments else scope.rng.choice(INTEGERS)
    literal = Literal(kind, data.value(scope.rng, kind, 0.3))
    return scope.input(literal) if scope.chance(0.5) else literal


def _mapped(scope: Scope, arguments: Arguments) -> Expression:
    def body(inner: Scope) -> Expression:
        made = inner.anything(int(inner.chance(0.2)))
        return inner.narrowed(inner.stage(made), 1) if made is inner.variables[-1] else made

    return scope.mapper(arguments[0], body)


def _row_mapped(scope: Scope, arguments: Arguments) -> Expression:
    def body(row: Scope) -> Expression:
        if row.chance(0.25):
            totals = [row.narrowed(row.chain(), 0) for _ in range(row.rng.choice([2, 2, 3]))]
            return build(totals, named=row.chance(0.3))
        made = row.stage(row.variables[-1])
        while row.fuel > 0 and row.chance(0.5):
            made = row.stage(made)
        return row.narrowed(made, int(row.chance(0.7)))

    return replace(scope, fuel=scope.fuel + (scope.place is Place.TOP)).mapper(arguments[0], body)


def _mapping(_: Type, result: Type) -> Type:
    return Array(result)


def _unzipped(xs: Type) -> Type:
    struct = item(xs)
    assert isinstance(struct, Struct)
    return Struct(tuple(map(Array, struct.fields)), struct.named)


def _items(scope: Scope, _: Arguments) -> Expression:
    return scope.anything(0)


FUNCTIONS = [
    Function("range", None, [SIZE], Array, _range, weight=2),
    Function("range", None, [_bound, _bound], lambda t, _: Array(t), _range),
    Function("range", None, [_bound, _bound, _bound], lambda t, *_: Array(t), _range),
    Function("repeat", None, [_items, COUNT], lambda t, _: Array(t), lambda _, x, n: [x for _ in counted(n)]),
    Function(
        "tabulate",
        None,
        [COUNT, lambda s, _: s.function([I64], lambda f: f.anything(0))],
        _mapping,
        lambda _, n, f: list(map(f, counted(n))),
    ),
    Function(
        "random",
        None,
        [SIZE, SEED],
        always(Array(F64)),
        lambda _, n, seed: [(h >> 11) / 2**53 for h in _hashes(n, seed)],
    ),
    Function("random_normal", None, [COUNT, SEED], always(Array(F64)), _random_normal, weight=0.3),
    Function("random_int", None, [SIZE, WIDTH, SEED], always(Array(I64)), lambda _, *a: random_int(*a), weight=2),
    Function(
        "array",
        None,
        [_items, similar, similar],
        lambda t, *_: Array(t),
        lambda _, *xs: list(xs),
        spelling="[{}, {}, {}]",
    ),
    Function("len", ARRAY, [], always(I64), lambda _, xs: len(xs), Kind.PICK),
    Function("first", ARRAY, [], its_item, lambda _, xs: at(xs, 0), Kind.PICK, 0.4),
    Function("last", ARRAY, [], its_item, lambda _, xs: at(xs, len(xs) - 1), Kind.PICK, 0.4),
    Function("first", FLAT, [one_item], its_item, lambda _, xs, default: xs[0] if xs else default, Kind.PICK, 0.5),
    Function("last", FLAT, [one_item], its_item, lambda _, xs, default: xs[-1] if xs else default, Kind.PICK, 0.5),
    Function("index", ARRAY, [index], its_item, lambda _, xs, i: at(xs, i), Kind.PICK, spelling="{0:p}[{1}]"),
    Function("take", ARRAY, [COUNT], same, lambda _, xs, n: xs[: _clamped(n)]),
    Function("drop", ARRAY, [FEW], same, lambda _, xs, n: xs[_clamped(n) :]),
    Function("stride", ARRAY, [STEP], same, lambda _, xs, step: _slice(xs, 0, None, step)),
    Function("slice", ARRAY, [FEW, SIZE], same, lambda _, *a: _slice(*a), weight=0.5, spelling="{0:p}[{1}:{2}]"),
    Function(
        "slice", ARRAY, [FEW, SIZE, STEP], same, lambda _, *a: _slice(*a), weight=0.5, spelling="{0:p}[{1}:{2}:{3}]"
    ),
    Function("reverse", ARRAY, [], same, lambda _, xs: xs[::-1]),
    Function("map", ARRAY, [_mapped], _mapping, lambda _, xs, f: list(map(f, xs)), weight=5),
    Function("map", NESTED, [_row_mapped], _mapping, lambda _, xs, f: list(map(f, xs)), weight=100),
    Function("replace", NUMBERS, [one_item, one_item], same, _replace, weight=0.4),
    Function("gather", ARRAY, [indices], same, lambda _, xs, places: [at(xs, i) for i in places]),
    Function(
        "index_all",
        ARRAY,
        [indices],
        same,
        lambda _, xs, places: [at(xs, i) for i in places],
        weight=0.4,
        spelling="{0:p}[{1}]",
    ),
    Function(
        "where",
        FLAT,
        [as_long_and_similar, as_long(BOOL)],
        same,
        lambda _, *a: [x if c else y for x, y, c in zipped(*a)],
        weight=0.5,
        spelling="where({2}, {0}, {1})",
    ),
    Function(
        "where",
        lambda t: depth(t) == 0,
        [similar, lambda s, _: s.value(BOOL)],
        same,
        lambda _, x, y, c: x if c else y,
        weight=0.3,
        spelling="where({2}, {0}, {1})",
    ),
    Function("zip", ARRAY, [as_long()], lambda a, b: Array(pair(item(a), item(b))), lambda _, *a: zipped(*a), weight=2),
    Function(
        "zip",
        FLAT,
        [as_long(), as_long()],
        lambda *t: Array(Struct(tuple(map(item, t)))),
        lambda _, *a: zipped(*a),
        weight=0.4,
    ),
    Function(
        "unzip", STRUCTS, [], _unzipped, lambda c, xs: tuple([x[i] for x in xs] for i in range(len(fields(c.type))))
    ),
    Function("enumerate", ARRAY, [], lambda t: Array(pair(I64, item(t))), lambda _, xs: list(enumerate(xs))),
    Function("pairwise", ARRAY, [], lambda t: Array(pair(item(t), item(t))), lambda _, xs: list(pairwise(xs))),
    Function("concat", ARRAY, [similar], same, lambda _, a, b: a + b, weight=1.5),
    Function("concat", NUMBERS, [other_numbers], in_common, lambda c, a, b: [cast(x, c.type.item) for x in a + b]),
    Function("cycle", ARRAY, [SIZE], same, _cycle, weight=0.6),
    Function("read_once", FLAT, [], same, lambda _, xs: xs, weight=0.3),
    Function("materialize", ARRAY, [], same, lambda _, xs: xs, Kind.STORING),
]
