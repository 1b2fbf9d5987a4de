"""Statements on matrices and windows, in the forms that people write and that chance would seldom hit upon."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import data
from datatypes import BOOL, F32, I64, Array, Scalar, Type, depth, leaves
from scope import Scope
from structs import build
from syntax import Expression, Kind, Literal, Table

WIDTHS = [1, 2, 3, 4, 5, 8, 16, 17, 31, 32, 33, 64, 100, 128, 256, 257, 1000, 1024]
FUEL = 1


@dataclass(frozen=True)
class Matrix:
    rows: Expression
    height: int
    width: int

    @property
    def kind(self) -> Scalar:
        return leaves(self.rows.type)[0]


def _bare(value: int) -> Literal:
    return Literal(I64, value, bare=True)


def _number_type(scope: Scope) -> Scalar:
    kind = data.scalar_type(scope.rng)
    return F32 if kind is BOOL else kind


def _input(scope: Scope, kind: Scalar, *lengths: int) -> Expression:
    array: Type = kind
    for _ in lengths:
        array = Array(array)
    variable = scope.input(Literal(array, data.block(scope.rng, kind, lengths)))
    return Table(array, variable.name)


def _matrix(scope: Scope, items: int, kind: Scalar, widest: int) -> Matrix:
    """An input, or a flat one in chunks."""
    width = scope.rng.choice([w for w in [*WIDTHS, data.length(scope.rng, widest)] if w <= widest])
    height = max(1, data.length(scope.rng, items // max(width, 1)), items // max(width, 1) // 4)
    if width and scope.chance(0.25):
        return Matrix(scope.call("chunks", _input(scope, kind, height * width), scope.integer(width)), height, width)
    return Matrix(_input(scope, kind, height, width), height, width)


def _let(scope: Scope, value: Expression, body: Callable[[Scope, Expression], Expression]) -> Expression:
    function = scope.function([value.type], lambda inner: body(inner, inner.variables[-1]), scope.place)
    return scope.call("let", value, function)


def _each(scope: Scope, xs: Expression, body: Callable[[Scope, Expression], Expression]) -> Expression:
    return scope.map(xs, lambda inner: body(inner, inner.variables[-1]))


def _total(scope: Scope, xs: Expression) -> Expression:
    if scope.chance(0.7):
        return scope.call(scope.rng.choice(["sum", "sum", "max", "min", "argmax", "argmin", "mean", "variance"]), xs)
    return scope.narrowed(scope.stage(xs, Kind.REDUCTION), 0)


def _mixed(scope: Scope, xs: Expression, other: Expression) -> Expression:
    while not isinstance(other.type, Scalar | Array):
        other = scope.field(other)
    own = leaves(xs.type)[0]
    other = other if leaves(other.type)[0] is own else scope.call(own.name, other)
    return scope.call(scope.rng.choice(["+", "-", "*", "max"] if own is not BOOL else ["^"]), xs, other)


def _ending(scope: Scope, row: Expression) -> Expression:
    if scope.chance(0.15):
        return scope.call("top_k", row, scope.integer(data.length(scope.rng, 60)))
    if scope.chance(0.2):
        return build([_total(scope, row), row if scope.chance(0.5) else _total(scope, row)])
    if scope.chance(0.3):
        return row
    return scope.narrowed(scope.stage(row, scope.rng.choice([Kind.REDUCTION, Kind.STORING, Kind.STORING])), 1)


def _row_function(scope: Scope, row: Expression, width: int | None, steps: int) -> Expression:
    """Each step needs the whole of the one before."""
    if steps == 0:
        return _ending(scope, row)
    choice = scope.rng.choice(["total", "total", "total", "median", "vector", "cumsum", "sort", "reverse"])
    if choice in ("total", "median"):
        made = _mixed(scope, row, _total(scope, row) if choice == "total" else scope.call("median", row))
    elif choice == "vector" and width is not None:
        made = _mixed(scope, row, _input(scope, leaves(row.type)[0], width))
    else:
        made = scope.call("cumsum" if choice == "vector" else choice, row)
    return _let(scope, made, lambda inner, next_row: _row_function(inner, next_row, width, steps - 1))


def _along_rows(scope: Scope, m: Matrix) -> Expression:
    return _each(scope, m.rows, lambda inner, row: _row_function(inner, row, m.width, scope.rng.randint(0, 3)))


def _transposed(scope: Scope, m: Matrix) -> Matrix:
    return Matrix(scope.call("transpose", m.rows), m.width, m.height)


def _down_columns(scope: Scope, m: Matrix) -> Expression:
    columns = _transposed(scope, m)
    if scope.chance(0.3):
        return columns.rows
    return _each(scope, columns.rows, _total) if scope.chance(0.6) else _along_rows(scope, columns)


def _stencil(scope: Scope, m: Matrix) -> Expression:
    """It is smaller than the matrix, or else repeats the items at its edges."""
    reach, clamps = [scope.rng.randint(0, 3) for _ in range(2)], scope.chance(0.3)

    def item(inner: Scope, grid: Expression, places: list[Expression]) -> Expression:
        places = [inner.call("+", x, _bare(inner.rng.randint(0, most))) for x, most in zip(places, reach, strict=True)]
        if clamps:
            places = [inner.call("min", x, _bare(n - 1)) for x, n in zip(places, (m.height, m.width), strict=True)]
        return inner.rng.choice([f for f in inner.table if f.name == "cell"])(grid, *places)

    def cell(inner: Scope, grid: Expression, places: list[Expression]) -> Expression:
        made = item(inner, grid, places)
        for _ in range(inner.rng.randint(0, 3)):
            made = _mixed(inner, made, item(inner, grid, places))
        return made

    def cells(outer: Scope, grid: Expression) -> Expression:
        lengths = [outer.call("len", grid), outer.call("len", outer.call("first", grid))]
        down, across = (
            outer.call("range", outer.call("-", n, _bare(0 if clamps else most)))
            for n, most in zip(lengths, reach, strict=True)
        )
        return _each(outer, down, lambda s, i: _each(s, across, lambda inner, j: cell(inner, grid, [i, j])))

    return _let(scope, m.rows, lambda outer, grid: cells(outer, Table(grid.type, str(grid))))


def _sliding(scope: Scope, xs: Expression, widest: int) -> Expression:
    width = max(1, data.length(scope.rng, widest))
    if scope.chance(0.4):
        taps = _input(scope, leaves(xs.type)[0], width)
        return _each(scope, scope.call("windows", xs, scope.call("len", taps)), lambda s, w: s.call("dot", w, taps))
    windows = scope.call("windows", xs, scope.integer(width))
    return _each(scope, windows, lambda s, w: s.call("median", w) if s.chance(0.15) else _total(s, w))


def _blur(scope: Scope, m: Matrix) -> Expression:
    made = _each(scope, m.rows, lambda inner, row: _sliding(inner, row, min(m.width, 9)))
    if depth(made.type) == 2 and len(leaves(made.type)) == 1 and leaves(made.type)[0] is not BOOL and scope.chance(0.5):
        made = _each(scope, scope.call("transpose", made), lambda inner, row: _sliding(inner, row, min(m.height, 5)))
        return scope.call("transpose", made)
    return made


def _layers(scope: Scope, m: Matrix) -> Expression:
    def layers(inner: Scope, vector: Expression) -> Expression:
        width = m.width
        for _ in range(inner.rng.randint(1, 3)):
            height, kind = max(1, data.length(inner.rng, 20)), leaves(vector.type)[0]
            if inner.chance(0.3):
                weights = inner.call("transpose", _input(inner, kind, width, height))
            else:
                weights = _input(inner, kind, height, width)
            vector, width = _layer(inner, vector, weights), height
        return _row_function(inner, vector, width, inner.rng.randint(0, 1)) if inner.chance(0.4) else vector

    return _each(scope, m.rows, layers)


def _layer(scope: Scope, vector: Expression, weights: Expression) -> Expression:
    made = _let(scope, vector, lambda outer, v: _each(outer, weights, lambda inner, w: inner.call("dot", w, v)))
    return scope.call("max", made, Literal(leaves(made.type)[0], 0, bare=True)) if scope.chance(0.5) else made


def _against_table(scope: Scope, xs: Expression, count: int) -> Expression:
    table = _input(scope, leaves(xs.type)[0], count)

    def search(outer: Scope, x: Expression) -> Expression:
        return _ending(outer, _each(outer, table, lambda inner, y: _mixed(inner, inner.call("-", y, x), y)))

    return _each(scope, xs, search)


def _uneven(scope: Scope, items: int, kind: Scalar) -> Expression:
    longest = scope.rng.choice([3, 40, 300])
    lengths = [scope.rng.randint(int(scope.chance(0.95)), longest) for _ in range(max(1, items // longest))]
    rows = scope.input(Literal(Array(Array(kind)), [data.block(scope.rng, kind, (n,)) for n in lengths]))
    return _each(scope, rows, lambda inner, row: _row_function(inner, row, None, scope.rng.randint(1, 3)))


#: Each with its weight, and about how many times more it costs the reference than one pass.
_ON_MATRICES: list[tuple[Callable[[Scope, Matrix], Expression], int, int]] = [
    (lambda _, m: m.rows, 2, 1),
    (_along_rows, 8, 2),
    (_down_columns, 3, 1),
    (_stencil, 2, 3),
    (_blur, 2, 3),
    (_layers, 2, 12),
]


def statement(scope: Scope, items: int) -> Expression:
    """Of about this many items. Its functions see no earlier statement, whose items they would multiply."""
    scope, kind = replace(scope, variables=(), fuel=FUEL), _number_type(scope)
    if scope.chance(0.1):
        return _uneven(scope, items // 2, kind)
    if scope.chance(0.2):
        widest = scope.rng.choice([4, 20, 20, 150])
        xs = _input(scope, kind, widest + 2 * items // widest)
        return _sliding(scope, xs, widest) if scope.chance(0.7) else _against_table(scope, xs, widest)
    ((idiom, _, cost),) = scope.rng.choices(_ON_MATRICES, [weight for _, weight, _ in _ON_MATRICES])
    items = max(items // cost, 8)
    if scope.chance(0.9):
        return idiom(scope, _matrix(scope, items, kind, min(items, 40 if idiom is _layers else items)))
    height, width = (max(1, data.length(scope.rng, int((items / 3) ** 0.5))) for _ in range(2))
    planes = _input(scope, kind, 3, height, width)
    return scope.narrowed(_each(scope, planes, lambda inner, plane: idiom(inner, Matrix(plane, height, width))), 2)
