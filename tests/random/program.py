"""A whole script with its inputs, and its answer."""

from __future__ import annotations

from dataclasses import dataclass, replace

from datatypes import Value
from outcomes import RunError, assume
from syntax import Call, Expression, Literal, Machine


@dataclass(frozen=True)
class Program:
    inputs: dict[str, Literal]
    statements: dict[str, Expression]
    outputs: frozenset[str]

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
                values[name] = expression.evaluate(Machine(dict(values)))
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
        lines = [f"input {name}: {literal.type}" for name, literal in self.inputs.items()]
        lines += sorted({call.function.definition for call in self.calls()} - {""})
        for name, expression in self.statements.items():
            lines.append(f"{'output' if name in self.outputs else 'let'} {name} = {expression}")
        return "\n".join(lines) + "\n"
