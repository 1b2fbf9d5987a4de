"""Runs a program with pipec, and compares what happens with its answer."""

from __future__ import annotations

import json
import os
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from datatypes import Value
from json_form import differences, encode
from outcomes import RunError
from program import Program
from settings import Setting

RUN_ERROR = 3
SCRIPT = "case.pipe"
Answer = dict[str, Value] | RunError


@dataclass(frozen=True)
class Fault:
    kind: str  # Stays the same while the program shrinks.
    detail: str


def _compact(value: Value) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _inputs(program: Program) -> dict[str, str]:
    return {name: _compact(encode(literal.value, literal.type)) for name, literal in program.inputs.items()}


def _judge(program: Program, answer: Answer, printed: str) -> Fault | None:
    if isinstance(answer, RunError):
        return Fault("no error", f"the run succeeds in spite of {answer}")
    try:
        outputs = json.loads(printed)
    except ValueError:
        outputs = None
    if not isinstance(outputs, dict) or outputs.keys() != answer.keys():
        return Fault("wrong form", f"the result is {printed:.200}")
    for name, value in answer.items():
        for difference in differences(name, value, program.statements[name].type, outputs[name]):
            return Fault("wrong value", difference)
    return None


@dataclass(frozen=True)
class Compiler:
    path: str
    timeout: float

    def tunings(self) -> set[str]:
        refusal = subprocess.run([self.path, "eval", "0", "--tune=none=0"], capture_output=True, text=True, check=False)
        return set(refusal.stderr.partition("there are ")[2].strip().split(", "))

    def fault(self, program: Program, answer: Answer, setting: Setting) -> Fault | None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, SCRIPT).write_text(str(program), encoding="utf-8")
            command = [self.path, *setting.command(SCRIPT)]
            if setting.device != "ptx":
                for name, text in _inputs(program).items():
                    Path(folder, f"{name}.json").write_text(text, encoding="utf-8")
                    command.insert(3, f"{name}={name}.json")
            try:
                done = subprocess.run(
                    command,
                    cwd=folder,
                    env=os.environ | {"PIPEC_CACHE_SIZE": "0"},
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    timeout=self.timeout,
                    check=False,
                )
            except subprocess.TimeoutExpired:
                return Fault("timeout", f"still running after {self.timeout:g} s")
        if done.returncode == 0:
            return None if setting.device == "ptx" else _judge(program, answer, done.stdout)
        if done.returncode == RUN_ERROR and isinstance(answer, RunError) and f"{SCRIPT}:" in done.stderr:
            return None
        message = done.stderr.strip()
        gist = re.sub(r"`[^`]*`|-?\d+", "", message.partition("\n")[0])
        return Fault(f"status {done.returncode}: {gist:.60}", f"status {done.returncode}: {message:.600}")


def report(program: Program, setting: Setting, fault: Fault) -> str:
    """A script with the header that tests/cases/run.py reads."""
    arguments = shlex.join(f"{name}={text}" for name, text in _inputs(program).items())
    header = [*fault.detail.splitlines(), f"pipec {shlex.join(setting.command(SCRIPT))}"]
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
