"""A whole script with its inputs, and its answer."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from datatypes import Type, Value
from outcomes import RunError, assume
from shapes import Shape, has_shape, spelled
from structs import alias
from syntax import Call, Expression, Literal, Machine

MOST_STEPS = 1_000_000  # Of a statement. Shrinking can make a costly one from a cheap one.


@dataclass(frozen=True)
class Program:
    inputs: dict[str, Literal]
    statements: dict[str, Expression]
    outputs: frozenset[str]
    aliased: frozenset[str] = frozenset()  # The inputs and statements that are declared with an alias of their type.
    shapes: dict[str, Shape] = field(default_factory=dict)  # Of those that are declared with lengths instead.
    named_lengths: frozenset[int] = frozenset()  # Those that go by a name, which the first input to have one binds.
    layouts: dict[str, str] = field(default_factory=dict)  # Of the inputs that are NumPy's arrays, where they can be.

    def pruned(self) -> Program:
        """Without what no output reads."""
        needed = set(self.outputs)
        for name, expression in reversed(self.statements.items()):
            if name in needed:
                needed |= expression.free()
        return replace(
            self,
            inputs={name: value for name, value in self.inputs.items() if name in needed},
            statements={name: value for name, value in self.statements.items() if name in needed},
        )

    def calls(self) -> list[Call]:
        return [node for root in self.statements.values() for node in root.walk() if isinstance(node, Call)]

    def values(self) -> dict[str, Value]:
        """Of all inputs and statements. Raises `RunError` or `Unspecified` if there are none."""
        values = {name: literal.value for name, literal in self.inputs.items()}
        for name, expression in self.statements.items():
            try:
                values[name] = expression.evaluate(Machine(dict(values), MOST_STEPS))
            except RunError:
                assume(name in self.outputs and self._keeps_shapes(values))
                raise
        assume(self._keeps_shapes(values))
        return values

    def _keeps_shapes(self, values: dict[str, Value]) -> bool:
        known = self.inputs | self.statements
        return all(
            has_shape(x, known[name].type, self.shapes[name]) for name, x in values.items() if name in self.shapes
        )

    def _declaration(self, name: str, kind: Type) -> str:
        bound = self.named_lengths.intersection(n for own in self.inputs for n in self.shapes.get(own, ()))
        return spelled(kind, [None if n is None else f"k{n}" if n in bound else str(n) for n in self.shapes[name]])

    def answer(self) -> dict[str, Value] | RunError:
        try:
            return {name: value for name, value in self.values().items() if name in self.outputs}
        except RunError as error:
            return error

    def __str__(self) -> str:
        known = self.inputs | self.statements
        aliases = {name: alias(x.type) for name, x in known.items() if name in self.aliased}
        types = {name: alias_name for name, (alias_name, _) in aliases.items()}
        types |= {name: self._declaration(name, x.type) for name, x in known.items() if name in self.shapes}
        definitions = {call.function.definition for call in self.calls()} | {text for _, text in aliases.values()}
        lines = sorted(definitions - {""})
        for name, literal in self.inputs.items():
            lines.append(f"input {name}: {types.get(name, literal.type)}")
        for name, expression in self.statements.items():
            annotation = f": {types[name]}" if name in types else ""
            lines.append(f"{'output' if name in self.outputs else 'let'} {name}{annotation} = {expression}")
        return "\n".join(lines) + "\n"
