"""A whole script with its inputs, and its answer."""

from __future__ import annotations

from dataclasses import dataclass, replace

from datatypes import Value
from outcomes import RunError, assume
from structs import alias
from syntax import Call, Expression, Literal, Machine

MOST_STEPS = 1_000_000  # Of a statement. Shrinking can make a costly one from a cheap one.


@dataclass(frozen=True)
class Program:
    inputs: dict[str, Literal]
    statements: dict[str, Expression]
    outputs: frozenset[str]
    aliased: frozenset[str] = frozenset()  # The inputs and statements that are declared with an alias of their type.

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
                assume(name in self.outputs)
                raise
        return values

    def answer(self) -> dict[str, Value] | RunError:
        try:
            return {name: value for name, value in self.values().items() if name in self.outputs}
        except RunError as error:
            return error

    def __str__(self) -> str:
        aliases = {name: alias(x.type) for name, x in (self.inputs | self.statements).items() if name in self.aliased}
        definitions = {call.function.definition for call in self.calls()} | {text for _, text in aliases.values()}
        lines = sorted(definitions - {""})
        for name, literal in self.inputs.items():
            lines.append(f"input {name}: {aliases[name][0] if name in aliases else literal.type}")
        for name, expression in self.statements.items():
            annotation = f": {aliases[name][0]}" if name in aliases else ""
            lines.append(f"{'output' if name in self.outputs else 'let'} {name}{annotation} = {expression}")
        return "\n".join(lines) + "\n"
