"""Writes a program statement by statement, keeping those to which the language gives an answer."""

from __future__ import annotations

import itertools
from dataclasses import replace
from random import Random

import data
from datatypes import I64, Array, Text, Value, depth, leaves
from outcomes import RunError, Unspecified
from program import Program
from scope import MOST_COLUMNS, Scope
from syntax import Expression, Function, Literal, Machine

MOST_NODES = 60  # Of a statement, since compiling takes most of the time.
FAILING_SHARE = 0.1
FAVOURITES = 8
FAVOURITE_WEIGHT = 10


def _data(scope: Scope) -> Expression:
    rng, kind = scope.rng, data.flat_type(scope.rng)
    if scope.chance(0.2):
        array = Array(rng.choice([kind, kind, kind, Array(kind), Array(kind), Text()]))
        return scope.input(Literal(array, data.input_value(rng, array, 1100)))
    if scope.chance(0.1):
        return scope.source()
    count = rng.choice([data.length(rng, 5000), rng.randint(300, 3000), rng.randint(1000, 9000)])
    n = scope.input(Literal(I64, count)) if scope.chance(0.8) else Literal(I64, count, bare=True)
    seed = Literal(I64, rng.randrange(100), bare=True)
    if scope.chance(0.5):
        numbers = scope.call("random_int", n, scope.integer(rng.choice([2, 5, 100, 1000, 2**20, 2**62])), seed)
        made = scope.call(data.scalar_type(rng).name, scope.call("-", numbers, Literal(I64, rng.choice([0, 3]), True)))
    else:
        wildness = rng.choice([0, 0.1, 0.5])
        palette = [data.value(rng, kind, wildness) for _ in range(rng.choice([3, 8, 40]))]
        places = scope.call("random_int", n, Literal(I64, len(palette), bare=True), seed)
        made = scope.call("gather", scope.input(Literal(Array(kind), palette)), places)
    return scope.call("materialize", made) if scope.chance(0.6) else made


def _statement(scope: Scope) -> Expression:
    if not scope.variables or scope.chance(0.03):
        return _data(scope)
    if depth(scope.variables[-1].type) == 1 and scope.chance(0.4):
        cutters = [f for f in scope.table if f.name in ("segments", "chunks", "windows", "group_by", "runs_by")]
        if isinstance(scope.variables[-1].type, Array):
            return scope.stage(scope.apply(cutters, [scope.variables[-1]]))
    made = scope.stage(scope.variable())
    return scope.narrowed(scope.stage(made) if scope.chance(0.3) else made, 2)


def _is_dull(value: Value) -> bool:
    return not isinstance(value, list) or len(value) < 2 or all(repr(x) == repr(value[0]) for x in value[1:50])


def _with_favourites(rng: Random, table: list[Function]) -> list[Function]:
    """Each program uses a few functions far more than the rest, so that rare ones meet each other and themselves."""
    favourites = rng.sample(table, FAVOURITES)
    return [replace(f, weight=f.weight + FAVOURITE_WEIGHT) if f in favourites else f for f in table]


def generate(seed: str, table: list[Function]) -> Program:
    rng = Random(seed)
    scope = Scope(rng, _with_favourites(rng, table), {}, itertools.count(), fuel=2)
    statements: dict[str, Expression] = {}
    values: dict[str, Value] = {}
    wanted, may_fail = rng.randint(3, 6), rng.random() < FAILING_SHARE
    while len(statements) < wanted + 2 * may_fail:
        made = _statement(scope)
        if depth(made.type) > 2 or len(leaves(made.type)) > MOST_COLUMNS or len(list(made.walk())) > MOST_NODES:
            continue
        variable = scope.fresh("v", made.type)
        try:
            value = made.evaluate(Machine(values | {name: literal.value for name, literal in scope.inputs.items()}))
        except Unspecified:
            continue
        except RunError:
            if not may_fail:
                continue
            statements[variable.name] = made
            break
        if _is_dull(value) and scope.chance(0.8 if isinstance(value, list) else 0.3):
            continue
        statements[variable.name], values[variable.name] = made, value
        # Later statements start from the newest variable most often, and an array has more to offer.
        known = (variable, *scope.variables) if _is_dull(value) else (*scope.variables, variable)
        scope = replace(scope, variables=known)
    read = set().union(*(made.free() for made in statements.values()))
    outputs = frozenset(name for name in statements if name not in read or scope.chance(0.1))
    return Program(scope.inputs, statements, outputs).pruned()
