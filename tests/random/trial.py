"""Runs a program, and compares what happens with its answer."""

from __future__ import annotations

import json
import re
import shlex
from dataclasses import dataclass

from datatypes import Value
from json_form import encode
from outcomes import RunError
from program import Program
from python_form import argument, differences, from_result
from settings import Setting
from shapes import LaidOut, as_numpy
from worker import SCRIPT, Outputs, Refusal, Worker

RUN_ERROR = 3
Answer = dict[str, Value] | RunError


@dataclass(frozen=True)
class Fault:
    kind: str  # Stays the same while the program shrinks.
    detail: str


def _compact(value: Value) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _judge(program: Program, answer: Answer, outputs: Outputs) -> Fault | None:
    if isinstance(answer, RunError):
        return Fault("no error", f"the run succeeds in spite of {answer}")
    types = {name: str(program.statements[name].type) for name in answer}
    if {name: re.sub(r"; [^]]*", "", kind) for name, kind in outputs.types.items()} != types:
        return Fault("wrong type", f"the outputs are {outputs.types}, not {types}")
    for name, value in answer.items():
        kind = program.statements[name].type
        for difference in differences(name, value, kind, from_result(outputs.values[name], kind), {}):
            return Fault("wrong value", difference)
    return None


def _numpy_inputs(program: Program) -> dict[str, Value]:
    given = {name: x for name, x in program.inputs.items() if name in program.layouts}
    arrays = {name: as_numpy(x.value, x.type) for name, x in given.items()}
    return {name: LaidOut(array, program.layouts[name]) for name, array in arrays.items() if array is not None}


def find_fault(worker: Worker, program: Program, answer: Answer, setting: Setting) -> Fault | None:
    inputs = {name: argument(literal.value, literal.type) for name, literal in program.inputs.items()}
    outcome = worker.run(str(program), inputs | _numpy_inputs(program), setting)
    if not isinstance(outcome, Refusal):
        return _judge(program, answer, outcome) if outcome else None
    if outcome.kind == "RunError" and isinstance(answer, RunError) and f"{SCRIPT}:" in outcome.message:
        return None
    gist = re.sub(r"`[^`]*`|-?\d+", "", outcome.message.partition("\n")[0])
    return Fault(f"{outcome.kind}: {gist:.60}", f"{outcome.kind}: {outcome.message:.600}")


def report(program: Program, setting: Setting, fault: Fault) -> str:
    """A script with the header that tests/cases/run.py reads."""
    arguments = shlex.join(f"{name}={_compact(encode(x.value, x.type))}" for name, x in program.inputs.items())
    header = [*fault.detail.splitlines(), f"pipec {shlex.join(setting.command(SCRIPT))}"]
    header += [f"{name} is a NumPy array: {program.layouts[name]}" for name in _numpy_inputs(program)]
    if arguments:
        header.append(f"args: {arguments}")
    answer = program.answer()
    if isinstance(answer, RunError):
        header.append(f"status: {RUN_ERROR}")
    else:
        header += [
            f"expect: {_compact({name: encode(x, program.statements[name].type)})}" for name, x in answer.items()
        ]
    return "".join(f"# {line}\n" for line in header) + str(program)
