"""Typed expressions, each of which can be spelled in Pipe and evaluated in Python."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property, partial
from typing import TYPE_CHECKING

from datatypes import BOOL, Array, Struct, Text, Type, Value, depth
from outcomes import RunError, Unspecified, assume

if TYPE_CHECKING:
    from scope import Scope

Parameter = Callable[["Scope", list["Expression"]], "Expression"]
"""Makes up an argument, given those before it."""

MOST_ITEMS = 200_000  # In an array that the reference builds from a count.

Pattern = str | tuple["Pattern", ...]
"""A name, or the patterns of a tuple's fields."""


class Kind(Enum):
    """What a function does with an array, and so where it is chosen."""

    PLAIN = auto()
    REDUCTION = auto()
    PICK = auto()  # Gives one value for an array as a reduction does, but indexes it.
    FILTER = auto()
    STORING = auto()
    TOP_LEVEL = auto()


@dataclass(frozen=True)
class Function:
    """An entry of the table: a function of the library, an operator, or a form such as a loop."""

    name: str
    subject: Callable[[Type], bool] | None  # The types of its first argument; None if it makes an array from nothing.
    parameters: list[Parameter]  # The other arguments.
    result: Callable[..., Type]  # From the arguments' types. That of a function is the type of its result.
    reference: Callable[..., Value]  # From the call and the arguments' values.
    kind: Kind = Kind.PLAIN
    weight: float = 1
    spelling: str = ""  # For `str.format`, if it is no call. `:p` puts a pipeline in parentheses.
    definition: str = ""  # Its source, if it is not in the library.

    @property
    def arity(self) -> int:
        return len(self.parameters) + (self.subject is not None)

    def __call__(self, *arguments: Expression) -> Call:
        return Call(self.result(*(argument.type for argument in arguments)), self, arguments)


@dataclass
class Machine:
    """The state of an evaluation. No two variables of a program share a name."""

    variables: dict[str, Value]
    steps_left: float = math.inf

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise Unspecified

    def bind(self, pattern: Pattern, value: Value) -> None:
        if isinstance(pattern, str):
            self.variables[pattern] = value
        else:
            for part, field_value in zip(pattern, value, strict=True):
                self.bind(part, field_value)

    def spend_on(self, value: Value, kind: Type) -> None:
        """A step for each item at any depth, since whoever takes the value may read them all."""
        if isinstance(kind, Struct):
            for part, part_kind in zip(value, kind.fields, strict=True):
                self.spend_on(part, part_kind)
        elif isinstance(value, list):
            self.spend(len(value))
            if isinstance(kind, Array) and depth(kind.item):
                for part in value:
                    self.spend_on(part, kind.item)


@dataclass(frozen=True, eq=False)
class Expression:
    type: Type

    @cached_property
    def holds_arrays(self) -> bool:
        return depth(self.type) > 0

    def evaluate(self, machine: Machine) -> Value:
        raise NotImplementedError

    def walk(self) -> Iterator[Expression]:
        yield self

    def free(self) -> set[str]:
        return set()

    def __format__(self, specification: str) -> str:
        return str(self)


@dataclass(frozen=True, eq=False)
class Variable(Expression):
    name: str

    def evaluate(self, machine: Machine) -> Value:
        value = machine.variables[self.name]
        if self.holds_arrays:
            machine.spend_on(value, self.type)
        return value

    def free(self) -> set[str]:
        return {self.name}

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False)
class Table(Variable):
    """One of which each use reads only a part, and so takes few steps."""

    def evaluate(self, machine: Machine) -> Value:
        return machine.variables[self.name]


def spell(value: Value, kind: Type, bare: bool = False) -> str:
    if isinstance(kind, Struct):
        return kind.spell([spell(x, part, bare) for x, part in zip(value, kind.fields, strict=True)])
    if isinstance(kind, Array):
        return "[" + ", ".join(spell(x, kind.item) for x in value) + "]"
    if isinstance(kind, Text):
        return json.dumps(bytes(value).decode(), ensure_ascii=False)
    return repr(value).lower() if bare or kind is BOOL else f"{kind}({value!r})"


@dataclass(frozen=True, eq=False)
class Literal(Expression):
    value: Value
    bare: bool = False  # Has its type only thanks to the place where it stands.
    spelling: str = ""  # Of a bare one: arithmetic on other literals that comes to its value.

    def evaluate(self, machine: Machine) -> Value:
        return self.value

    def __str__(self) -> str:
        return self.spelling or spell(self.value, self.type, self.bare)

    def __format__(self, specification: str) -> str:
        return f"({self})" if specification and str(self)[0] == "-" else str(self)


@dataclass(frozen=True, eq=False)
class Operator(Expression):
    """A function that has a property, such as associativity, and so is never taken apart."""

    spelling: str
    apply: Callable[[Value, Value], Value]
    admit: Callable[[list[Value]], None] = field(default=lambda items: None)  # Refuses items that break the property.
    running: Callable[[list[Value]], list[Value]] | None = None  # Its scan, if that is not one `apply` after another.

    def evaluate(self, machine: Machine) -> Value:
        return self

    def __str__(self) -> str:
        return self.spelling


@dataclass(frozen=True, eq=False)
class Closure(Expression):
    """An operator that also reads a value from around it, which may differ from row to row."""

    spelling: str  # For `str.format`, with the value.
    apply: Callable[[Value, Value, Value], Value]  # The value comes first.
    captured: Expression

    def evaluate(self, machine: Machine) -> Value:
        return Operator(self.type, self.spelling, partial(self.apply, self.captured.evaluate(machine)))

    def walk(self) -> Iterator[Expression]:
        yield self
        yield from self.captured.walk()

    def free(self) -> set[str]:
        return self.captured.free()

    def __str__(self) -> str:
        return self.spelling.format(self.captured)


def _names_in(pattern: Pattern) -> set[str]:
    return {pattern} if isinstance(pattern, str) else set().union(*map(_names_in, pattern))


def _spell_pattern(pattern: Pattern, used: set[str]) -> str:
    if isinstance(pattern, str):
        return pattern if pattern in used else "_"
    return "(" + ", ".join(_spell_pattern(part, used) for part in pattern) + ")"


@dataclass(frozen=True, eq=False)
class Lambda(Expression):
    """Also the body of a loop, a `let` or a branch."""

    patterns: tuple[Pattern, ...]
    body: Expression

    @property
    def names(self) -> list[str]:
        """How each parameter is spelled, as a pattern and as a value alike."""
        return [_spell_pattern(pattern, _names_in(pattern)) for pattern in self.patterns]

    def evaluate(self, machine: Machine) -> Value:
        def function(*arguments: Value) -> Value:
            machine.bind(self.patterns, arguments)
            return self.body.evaluate(machine)

        return function

    def walk(self) -> Iterator[Expression]:
        yield self
        yield from self.body.walk()

    def free(self) -> set[str]:
        return self.body.free() - _names_in(self.patterns)

    def __str__(self) -> str:
        parameters = self.patterns[0] if len(self.patterns) == 1 else self.patterns
        return f"{_spell_pattern(parameters, self.body.free())} => {self.body}"


@dataclass(frozen=True, eq=False)
class Call(Expression):
    function: Function
    arguments: tuple[Expression, ...]

    @cached_property
    def argument_types(self) -> list[Type]:
        return [argument.type for argument in self.arguments]

    def evaluate(self, machine: Machine) -> Value:
        # An error must be reported only if an output needs its value. That is certain for an output's outermost call,
        # and for the outermost call in the body of a `map` there.
        try:
            values = [argument.evaluate(machine) for argument in self.arguments]
        except RunError:
            raise Unspecified from None
        machine.spend(1)
        try:
            result = self.function.reference(self, *values)
        except RunError:
            has_body = any(isinstance(argument, Lambda) for argument in self.arguments)
            assume(self.function.name in ("map", "checked") or not has_body)
            raise
        if self.holds_arrays:
            machine.spend_on(result, self.type)
        return result

    def walk(self) -> Iterator[Expression]:
        yield self
        for argument in self.arguments:
            yield from argument.walk()

    def free(self) -> set[str]:
        return set().union(*(argument.free() for argument in self.arguments))

    @property
    def is_stage(self) -> bool:
        return not self.function.spelling and isinstance(self.arguments[0].type, Array)

    def __str__(self) -> str:
        if self.function.spelling:
            return self.function.spelling.format(*self.arguments)
        name, (first, *rest) = self.function.name, map(str, self.arguments)
        if self.is_stage:
            return f"{first} |> {name}({', '.join(rest)})" if rest else f"{first} |> {name}"
        return f"{name}({', '.join([first, *rest])})"

    def __format__(self, specification: str) -> str:
        return f"({self})" if specification and self.is_stage else str(self)
