"""Makes a failing program smaller, by changes that keep it well typed, for as long as it fails in the same way."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from datatypes import I64, Array, Value, depth
from outcomes import RunError, Unspecified
from program import Program
from settings import Setting
from shapes import shape_of, shortened
from syntax import Call, Closure, Expression, Lambda, Literal, Operator
from trial import Fault, find_fault
from worker import Worker


def _stands_alone(node: Expression) -> bool:
    return not isinstance(node, Lambda | Operator | Closure) and not (isinstance(node, Literal) and node.bare)


def _simpler(node: Expression) -> Iterator[Expression]:
    """With one part replaced by a part of that part, or with one smaller count."""
    if isinstance(node, Literal) and node.spelling:
        yield replace(node, spelling="")
    elif isinstance(node, Literal) and node.type is I64:
        yield from (replace(node, value=value) for value in _smaller(node.value))
    elif isinstance(node, Lambda):
        for body in _simpler(node.body):
            yield replace(node, body=body)
    elif isinstance(node, Closure):
        yield from (replace(node, captured=captured) for captured in _simpler(node.captured))
    elif isinstance(node, Call):
        parts = [part for part in node.walk() if part is not node and part.type == node.type and _stands_alone(part)]
        yield from sorted((part for part in parts if part.free() <= node.free()), key=lambda part: len(str(part)))[:3]
        for i, argument in enumerate(node.arguments):
            for simpler in _simpler(argument):
                yield replace(node, arguments=(*node.arguments[:i], simpler, *node.arguments[i + 1 :]))


def _without_shape(program: Program, name: str) -> Program:
    return replace(program, shapes={other: shape for other, shape in program.shapes.items() if other != name})


def _fewer_outputs(program: Program) -> Iterator[Program]:
    """One statement, or one part of a statement, as the only output."""
    for name in program.statements:
        if program.outputs != {name}:
            yield replace(program, outputs=frozenset([name]))
    for name in sorted(program.outputs) if len(program.outputs) > 2 else []:
        yield replace(program, outputs=program.outputs - {name})
    for name, root in program.statements.items():
        if name in program.outputs and not any(name in other.free() for other in program.statements.values()):
            for part in list(root.walk())[:0:-1]:
                if isinstance(part, Call) and part.free() <= root.free() and depth(part.type) <= 2:
                    yield replace(_without_shape(program, name), statements=program.statements | {name: part})


def _simpler_statements(program: Program) -> Iterator[Program]:
    yield replace(program, aliased=frozenset())
    yield replace(program, named_lengths=frozenset())
    for name, root in reversed(program.statements.items()):
        for simpler in _simpler(root):
            yield replace(program, statements=program.statements | {name: simpler})


def _smaller(value: Value, into_rows: bool = False) -> Iterator[Value]:
    if isinstance(value, list):
        size = len(value) // 2
        while size >= max(1, len(value) // 8):
            for start in range(0, len(value), size):
                yield value[:start] + value[start + size :]
            size //= 2
        if into_rows and len(value) <= 4:
            for i, row in enumerate(value):
                yield from ([*value[:i], shorter, *value[i + 1 :]] for shorter in _smaller(row))
    elif value > 1:
        yield from sorted({1, value // 8, value // 2, value * 3 // 4})


def _plainer_declarations(program: Program) -> Iterator[Program]:
    yield replace(program, shapes={})
    yield replace(program, layouts={})
    yield replace(program, layouts=dict.fromkeys(program.layouts, "dense"))
    yield from (_without_shape(program, name) for name in program.shapes)


def _with_length(program: Program, old: int, new: int) -> Program:
    def cut(x: Literal) -> Literal:
        return replace(x, value=new if x.type is I64 and x.value == old else shortened(x.value, old, new))

    return replace(
        program,
        inputs={name: cut(x) for name, x in program.inputs.items()},
        shapes={name: tuple(new if n == old else n for n in shape) for name, shape in program.shapes.items()},
        named_lengths=frozenset(new if n == old else n for n in program.named_lengths),
    )


def _shorter_lengths(program: Program) -> Iterator[Program]:
    """Of all the arrays that share one, as a matrix's rows and the vectors that they meet do."""
    lengths = {n for x in program.inputs.values() for n in shape_of(x.value, x.type) if n}
    for old in sorted(lengths, reverse=True):
        yield from (_with_length(program, old, new) for new in _smaller(old))


def _smaller_inputs(program: Program) -> Iterator[Program]:
    for name, literal in program.inputs.items():
        if literal.type is I64 or isinstance(literal.type, Array):
            for value in _smaller(literal.value, into_rows=str(literal.type).startswith("[[")):
                yield replace(program, inputs=program.inputs | {name: replace(literal, value=value)})


def _statements_as_inputs(program: Program) -> Iterator[Program]:
    try:
        values = program.values()
    except RunError:
        return
    for name, root in reversed(program.statements.items()):
        if name not in program.outputs and "Near" not in repr(values[name]) and len(repr(values[name])) < 2000:
            rest = {other: made for other, made in program.statements.items() if other != name}
            yield replace(program, inputs=program.inputs | {name: Literal(root.type, values[name])}, statements=rest)


def _fewer_flags(setting: Setting) -> Iterator[Setting]:
    yield from (replace(setting, tunings=()), replace(setting, fuse=True), replace(setting, seed=0))
    yield from (replace(setting, tunings=tuple(fewer)) for fewer in _smaller(list(setting.tunings)))


def _identity(program: Program, setting: Setting) -> int:
    return hash((str(program), repr([x.value for x in program.inputs.values()]), repr(program.layouts), setting))


@dataclass
class Shrinker:
    worker: Worker
    program: Program
    setting: Setting
    fault: Fault

    def _accepts(self, program: Program, setting: Setting) -> bool:
        try:
            fault = find_fault(self.worker, program, program.answer(), setting)
        except Unspecified:
            return False
        if fault is None or fault.kind != self.fault.kind:
            return False
        self.program, self.setting, self.fault = program, setting, fault
        return True

    def _candidates(self) -> Iterator[tuple[Program, Setting]]:
        yield from ((program.pruned(), self.setting) for program in _fewer_outputs(self.program))
        yield from ((self.program, setting) for setting in _fewer_flags(self.setting))
        for change in (
            _plainer_declarations,
            _shorter_lengths,
            _smaller_inputs,
            _statements_as_inputs,
            _simpler_statements,
        ):
            yield from ((program.pruned(), self.setting) for program in change(self.program))

    def shrink(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        tried = {_identity(self.program, self.setting)}
        shrunk = True
        while shrunk:
            shrunk = False
            for program, setting in self._candidates():
                if time.monotonic() > deadline:
                    return
                if (identity := _identity(program, setting)) not in tried:
                    tried.add(identity)
                    if shrunk := self._accepts(program, setting):
                        break
