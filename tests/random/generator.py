"""Writes a program statement by statement, keeping those to which the language gives an answer."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

import data
import matrices
from datatypes import I64, Array, Text, Value, depth, leaves
from outcomes import RunError, Unspecified
from program import Program
from scope import MOST_COLUMNS, Scope
from shapes import LAYOUTS, shape_of
from syntax import Expression, Function, Literal, Machine

MATRIX_SHARE = 0.35  # Of programs, which then start with such a statement.
MOST_MATRIX_NODES = 80
SHAPED_SHARE = 0.4
FAILING_SHARE = 0.1
TRIES_TO_FAIL = 12
FAVOURITES = 8
FAVOURITE_WEIGHT = 10
LOOPS = {"for", "for_each_update", "while", "fold", "fold_scan"}
FALLIBLE = {"checked", "gather", "scatter", "bincount", "//", "merge", "difference", "lower_bound", "histogram"}
COMBINERS = {"reduce", "scan", "exclusive_scan", "reduce_by_key", "scan_by_key", "reduce_by_index"}
TOTALS = {"sum", "dot", "mean", "cumsum", *COMBINERS}


@dataclass(frozen=True)
class Size:
    share: float  # Of the programs in a series of all sizes.
    statements: tuple[int, int]
    nodes: int  # The most in a statement, which limits the time to compile.
    items: tuple[int, int]  # Of most generated arrays.
    steps: int  # The most that the reference may take for a statement.
    weighing: float = 0.1  # The share of programs that total floats of one sign.


SIZES = {
    "small": Size(0.35, (2, 3), 25, (30, 600), 12_000),
    "large": Size(0.6, (3, 6), 60, (300, 9000), 90_000),
    "long": Size(0.05, (2, 4), 25, (25_000, 100_000), 700_000, 0.5),  # Several tiles of the default tunings.
}


@dataclass(frozen=True)
class Sample:
    program: Program
    values: dict[str, Value]  # Of its inputs and statements, except one that fails.
    error: RunError | None

    @property
    def answer(self) -> dict[str, Value] | RunError:
        return self.error or {name: value for name, value in self.values.items() if name in self.program.outputs}


def _count(rng: Random, size: Size) -> int:
    least, most = size.items
    if size is SIZES["long"]:
        return rng.choice([rng.randint(least, most), rng.randint(3, 12) * 8192 + rng.randint(-1, 1)])
    return rng.choice([data.length(rng, most), rng.randint(least, most // 3), rng.randint(least, most)])


def _drawn(scope: Scope, kind: Array, palette: list[Value], n: Expression, seed: Expression) -> Expression:
    places = scope.call("random_int", n, Literal(I64, len(palette), bare=True), seed)
    return scope.call("gather", scope.input(Literal(kind, palette)), places)


def _data(scope: Scope, size: Size) -> Expression:
    rng, kind = scope.rng, data.flat_type(scope.rng)
    is_drawn = size is SIZES["long"] or scope.weighs
    if scope.chance(0.2) and not is_drawn:
        array = Array(rng.choice([kind, kind, kind, Array(kind), Array(kind), Text()]))
        return scope.input(Literal(array, data.input_value(rng, array, min(size.items[1], 1100))))
    if scope.chance(0.1) and not is_drawn:
        return scope.source()
    count = _count(rng, size)
    n = scope.input(Literal(I64, count)) if scope.chance(0.8) else Literal(I64, count, bare=True)
    seed = Literal(I64, rng.randrange(100), bare=True)
    if scope.weighs:
        made = _drawn(scope, *data.weights(rng), n, seed)
    elif scope.chance(0.4):
        numbers = scope.call(
            "random_int", n, scope.integer(rng.choice([2, 5, 100, 1000, 2**20, 2**62, 3 * 2**61])), seed
        )
        made = scope.call(data.scalar_type(rng).name, scope.call("-", numbers, Literal(I64, rng.choice([0, 3]), True)))
    else:
        wildness = rng.choice([0, 0.1, 0.5])
        palette = [data.value(rng, kind, wildness) for _ in range(rng.choice([3, 8, 40]))]
        if scope.chance(0.5):
            palette[0] = data.with_nans(palette[0], kind)
        made = _drawn(scope, Array(kind), palette, n, seed)
    return scope.call("materialize", made) if scope.chance(0.6) else made


def _statement(scope: Scope, size: Size) -> Expression:
    if not scope.variables or scope.chance(0.03):
        return _data(scope, size)
    if depth(scope.variables[-1].type) == 1 and scope.chance(0.4):
        cutters = [f for f in scope.table if f.name in ("segments", "chunks", "windows", "group_by", "runs_by")]
        if isinstance(scope.variables[-1].type, Array):
            return scope.stage(scope.apply(cutters, [scope.variables[-1]]))
    made = scope.stage(scope.variable())
    return scope.narrowed(scope.stage(made) if scope.chance(0.3) else made, 2)


def _is_dull(value: Value) -> bool:
    return not isinstance(value, list) or len(value) < 2 or all(repr(x) == repr(value[0]) for x in value[1:50])


def _favouring(table: list[Function], is_favourite: Callable[[Function], bool]) -> list[Function]:
    return [replace(f, weight=f.weight + FAVOURITE_WEIGHT) if is_favourite(f) else f for f in table]


def _with_favourites(rng: Random, table: list[Function]) -> list[Function]:
    """Each program uses a few functions far more than the rest, so that rare ones meet each other and themselves."""
    favourites = rng.sample(table, FAVOURITES)
    favourites += [rng.choice([f for f in table if f.name in names]) for names in (LOOPS, COMBINERS, COMBINERS)]
    return _favouring(table, lambda f: any(f is favourite for favourite in favourites))


def _on_matrices(scope: Scope, size: Size) -> Expression:
    return matrices.statement(scope, _count(scope.rng, size))


def _attempt(
    scope: Scope, size: Size, values: dict[str, Value], make: Callable[[Scope, Size], Expression] = _statement
) -> tuple[Expression, Value | RunError]:
    """A statement to which the language gives a value or an error."""
    while True:
        made = make(scope, size)
        most_nodes = size.nodes if make is _statement else MOST_MATRIX_NODES
        if depth(made.type) > 2 or len(leaves(made.type)) > MOST_COLUMNS or len(list(made.walk())) > most_nodes:
            continue
        values |= {name: literal.value for name, literal in scope.inputs.items()}
        try:
            return made, made.evaluate(Machine(dict(values), size.steps))
        except RunError as error:
            return made, error
        except Unspecified:
            continue


def _declared(scope: Scope, program: Program, values: dict[str, Value]) -> Program:
    """Gives some arrays a layout, and in some programs declares the lengths that they have turned out to have."""
    layouts = {name: scope.rng.choice(["dense"] * 5 + list(LAYOUTS)) for name in program.inputs if scope.chance(0.8)}
    shapes = {}
    for name, x in (program.inputs | program.statements).items() if scope.chance(SHAPED_SHARE) else ():
        if name in values and isinstance(x.type, Array) and scope.chance(0.8 if name in program.inputs else 0.4):
            shapes[name] = tuple(n if scope.chance(0.75) else None for n in shape_of(values[name], x.type))
    lengths = sorted({n for shape in shapes.values() for n in shape if n is not None})
    named = frozenset(n for n in lengths if scope.chance(0.6))
    return replace(program, shapes=shapes, named_lengths=named, layouts=layouts)


def generate(seed: str, table: list[Function], size: Size) -> Sample:
    rng = Random(seed)
    scope = Scope(rng, _with_favourites(rng, table), {}, itertools.count(), fuel=2)
    if scope.chance(size.weighing):
        scope = replace(scope, table=_favouring(scope.table, lambda f: f.name in TOTALS), weighs=True)
    statements: dict[str, Expression] = {}
    values: dict[str, Value] = {}
    wanted = rng.randint(*size.statements)
    of_matrices = scope.chance(MATRIX_SHARE) and not scope.weighs
    while len(statements) < wanted - of_matrices:
        make = _on_matrices if of_matrices and (not statements or scope.chance(0.2)) else _statement
        made, value = _attempt(scope, size, values, make)
        is_dull = _is_dull(value) and not (scope.weighs and isinstance(value, list) and len(value) > 1)
        if isinstance(value, RunError) or (is_dull and scope.chance(0.8 if isinstance(value, list) else 0.3)):
            continue
        variable = scope.fresh("v", made.type)
        statements[variable.name], values[variable.name] = made, value
        # Later statements start from the newest variable most often, and an array has more to offer.
        known = (variable, *scope.variables) if is_dull else (*scope.variables, variable)
        scope = replace(scope, variables=known)
    error = None
    reckless = replace(scope, table=_favouring(scope.table, lambda f: f.name in FALLIBLE), reckless=True)
    for _ in range(TRIES_TO_FAIL if scope.chance(FAILING_SHARE) else 0):
        made, value = _attempt(reckless, size, values)
        if isinstance(value, RunError):
            statements["failing"], error = made, value
            break
    read = set().union(*(made.free() for made in statements.values()))
    outputs = frozenset(name for name in statements if name not in read or scope.chance(0.1))
    aliased = frozenset(name for name in [*scope.inputs, *statements] if scope.chance(0.05))
    program = Program(scope.inputs, statements, outputs, aliased).pruned()
    return Sample(_declared(scope, program, values), values, error)
