"""Grows well-typed expressions: a variable, and then stage after stage from the table."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from random import Random

import data
import literals
from datatypes import BOOL, I64, Array, Scalar, Struct, Text, Type, depth, item, leaves
from structs import annotated, build, field
from syntax import Expression, Function, Kind, Lambda, Literal, Pattern, Variable

MOST_COLUMNS = 6
DEEP_STORING = 0.4  # How much less likely a stage that stores is where one thread runs it, which is slow to compile.


class Place(Enum):
    """Where an expression stands. The compiler has another way to run a stage in each."""

    TOP = auto()
    ROW = auto()  # Directly inside one `map`.
    DEEP = auto()


@dataclass(frozen=True)
class Scope:
    rng: Random
    table: list[Function]
    inputs: dict[str, Literal]
    numbers: Iterator[int]
    variables: tuple[Expression, ...] = ()  # A parameter that is taken apart is the tuple of its parts.
    place: Place = Place.TOP
    fuel: int = 3  # How much deeper expressions may nest.
    reckless: bool = False  # Wants a run-time error.
    weighs: bool = False  # Wants totals of floats of one sign.

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def slips(self, probability: float) -> bool:
        """Whether to leave out what keeps an argument valid."""
        return self.chance(0.5 if self.reckless else probability)

    def fresh(self, prefix: str, kind: Type) -> Variable:
        return Variable(kind, f"{prefix}{next(self.numbers)}")

    def input(self, literal: Literal) -> Variable:
        variable = self.fresh("in", literal.type)
        self.inputs[variable.name] = literal
        return variable

    def integer(self, value: int) -> Expression:
        """Known either when compiling or only during the run."""
        return self.bare(Literal(I64, value)) if self.chance(0.5) else self.input(Literal(I64, value))

    def literal(self, kind: Type) -> Literal:
        return Literal(kind, data.value(self.rng, kind, 0.15))

    def bare(self, literal: Literal) -> Literal:
        """Without its type, for a place that will give it the same one."""
        if literal.type is BOOL or not isinstance(literal.type, Scalar):
            return replace(literal, bare=True)
        return replace(literal, bare=True, spelling=literals.spelling(self.rng, literal.value))

    def call(self, name: str, *arguments: Expression) -> Expression:
        return next(f for f in self.table if f.name == name and f.arity == len(arguments))(*arguments)

    def function(self, types: list[Type], body: Callable[[Scope], Expression], place: Place = Place.DEEP) -> Lambda:
        parameters = list(map(self.parameter, types))
        made = body(replace(self, variables=self.variables + tuple(value for _, value in parameters), place=place))
        return Lambda(made.type, tuple(pattern for pattern, _ in parameters), made)

    def parameter(self, kind: Type) -> tuple[Pattern, Expression]:
        if isinstance(kind, Struct) and not kind.named and self.chance(0.5):
            patterns, parts = zip(*map(self.parameter, kind.fields), strict=True)
            return patterns, build(list(parts))
        variable = self.fresh("r" if depth(kind) else "x", kind)
        return variable.name, variable

    def mapper(self, xs: Expression, body: Callable[[Scope], Expression]) -> Lambda:
        return self.function([item(xs.type)], body, Place.ROW if self.place is Place.TOP else Place.DEEP)

    def map(self, xs: Expression, body: Callable[[Scope], Expression]) -> Expression:
        return self.call("map", xs, self.mapper(xs, body))

    def variable(self) -> Expression:
        """The newest is the likeliest."""
        for variable in reversed(self.variables):
            if self.chance(0.75):
                return variable
        return self.rng.choice(self.variables) if self.variables else self.literal(data.scalar_type(self.rng))

    def apply(self, candidates: list[Function], arguments: list[Expression]) -> Expression:
        candidates = [f for f in candidates if f.kind is not Kind.TOP_LEVEL or self.place is Place.TOP]
        storing = DEEP_STORING if self.place is Place.DEEP else 1
        (function,) = self.rng.choices(
            candidates, [f.weight * (storing if f.kind is Kind.STORING else 1) for f in candidates]
        )
        inner = replace(self, fuel=self.fuel - 1)
        for parameter in function.parameters:
            arguments.append(parameter(inner, arguments))
        made = function(*arguments)
        is_reduced = function.kind is Kind.FILTER and self.place is Place.DEEP and self.chance(0.5)
        return self.stage(made, Kind.REDUCTION) if is_reduced else made

    def source(self) -> Expression:
        return self.apply([function for function in self.table if function.subject is None], [])

    def stage(self, subject: Expression, *kinds: Kind) -> Expression:
        """Applies one more function, of one of these kinds if any are given."""
        if isinstance(subject.type, Struct) and self.chance(0.9 if depth(subject.type) else 0.6):
            return self.stage(self.field(subject), *kinds)
        if not kinds and self.chance(0.02):
            return annotated(subject, subject.type if depth(subject.type) else data.wider(self.rng, subject.type))
        fitting = [f for f in self.table if f.subject and f.subject(subject.type) and (not kinds or f.kind in kinds)]
        made = self.apply(fitting, [subject])
        return made if len(leaves(made.type)) <= MOST_COLUMNS or kinds else subject

    def field(self, struct: Expression) -> Expression:
        assert isinstance(struct.type, Struct)
        weights = [1 + 4 * depth(kind) for kind in struct.type.fields]
        return field(struct, self.rng.choices(range(len(weights)), weights)[0])

    def chain(self) -> Expression:
        made = self.variable()
        if self.fuel > 0 and self.chance(0.04):
            made = self.source()
        elif self.fuel > 0 and self.chance(0.08):
            condition = replace(self, fuel=self.fuel - 1).value(BOOL)
            made = self.apply([f for f in self.table if f.name in ("if", "and", "or")], [condition])
        for _ in range(self.rng.randint(0, max(0, min(self.fuel, 2)))):
            made = self.stage(made)
        return made

    def narrowed(self, made: Expression, levels: int) -> Expression:
        """Reduces it until it has at most this many levels of arrays."""
        while depth(made.type) > levels:
            if isinstance(made.type, Struct):
                made = self.field(made)
            elif isinstance(made.type, Text):
                made = self.call("bytes_of", made)
            elif depth(made.type) > 1:
                made = self.map(made, lambda row: row.narrowed(row.variables[-1], max(levels - 1, 0)))
            elif self.fuel < 0:
                made = self.call(self.rng.choice(["sum", "max", "argmin", "len"]), made)
            else:
                made = self.stage(made, Kind.REDUCTION, Kind.PICK)
        return made

    def anything(self, levels: int) -> Expression:
        if self.fuel > 0 and self.chance(0.15):
            inner = replace(self, fuel=self.fuel - 1)
            parts = [inner.anything(levels) for _ in range(self.rng.choice([2, 2, 3]))]
            return build(parts, self.chance(0.4), by_alias=self.chance(0.2))
        return self.narrowed(self.chain(), levels)

    def scalar(self) -> Expression:
        made = self.narrowed(self.chain(), 0)
        while isinstance(made.type, Struct):
            made = self.field(made)
        return made

    def array(self) -> Expression:
        for _ in range(3):
            made = self.chain()
            if isinstance(made.type, Struct):
                made = self.field(made)
            if isinstance(made.type, Array):
                return made
        return self.source()

    def value(self, kind: Type) -> Expression:
        if isinstance(kind, Struct):
            return build([self.value(part) for part in kind.fields], kind.named, by_alias=self.chance(0.2))
        if isinstance(kind, Array):
            xs = self.array()
            return xs if xs.type == kind else replace(self, fuel=self.fuel - 1).map(xs, lambda s: s.value(kind.item))
        if isinstance(kind, Text):
            return self.call("text_of", self.value(Array(I64))) if self.chance(0.5) else self.literal(kind)
        return self.converted(self.scalar(), kind)

    def converted(self, made: Expression, kind: Scalar) -> Expression:
        if made.type is kind:
            return made
        return self.test(made) if kind.name == "bool" else self.call(kind.name, made)

    def test(self, number: Expression) -> Expression:
        """A condition on it that is seldom constant."""
        if self.chance(0.5):
            return self.call(self.rng.choice(["<", ">", ">=", "!="]), number, self.literal(number.type))
        remainder = self.call("%", self.converted(number, I64), Literal(I64, self.rng.choice([2, 3, 7, 50]), bare=True))
        return self.call(self.rng.choice(["==", "!="]), remainder, Literal(I64, 1, bare=True))
