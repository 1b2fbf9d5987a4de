"""Runs pipec within bounds, and says what the run cost."""

import functools
import os
import re
import resource
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20

COMMANDS = {
    "check": ["check"],
    "fused": ["compile", "--emit", "fused"],
    "plan": ["compile", "--emit", "plan"],
    "ptx": ["compile", "--emit", "ptx"],
    "cpu": ["run", "--device", "cpu"],
    "sim": ["run", "--device", "sim"],
}


@dataclass(frozen=True)
class Outcome:
    status: int  # Negative for a signal.
    errors: str
    seconds: float  # Of processor time.
    peak_bytes: int


def run(command: list[str], limits: dict[int, int] | None = None, stdin: str = "", stdout: str = os.devnull) -> Outcome:
    """`limits` overrides bounds that only keep a runaway from harming the machine."""
    bounds = {resource.RLIMIT_CPU: 60, resource.RLIMIT_AS: 4096 * MIB, resource.RLIMIT_CORE: 0, **(limits or {})}

    def restrict() -> None:
        for kind, limit in bounds.items():
            resource.setrlimit(kind, (limit, limit))

    with tempfile.TemporaryFile("w+") as given, open(stdout, "w") as printed:
        given.write(stdin)
        given.seek(0)
        with subprocess.Popen(
            command, stdin=given, stdout=printed, stderr=subprocess.PIPE, preexec_fn=restrict
        ) as child:
            assert child.stderr
            errors = child.stderr.read().decode(errors="replace")
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
    return Outcome(child.returncode, errors, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


@contextmanager
def command_for(script: str | dict[str, str], stage: str) -> Iterator[list[str]]:
    """A script of several files starts at main.pipe."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (script if isinstance(script, dict) else {"main.pipe": script}).items():
            Path(folder, name).write_text(text, encoding="utf-8")
        yield ["pipec", *COMMANDS[stage], f"{folder}/main.pipe"]


def run_script(script: str | dict[str, str], stage: str, limits: dict[int, int] | None = None) -> Outcome:
    with command_for(script, stage) as command:
        return run(command, limits)


@functools.cache
def stripped(program: str) -> str:
    """A copy in the current folder, without the debugging information that Valgrind cannot read."""
    subprocess.run(["llvm-objcopy", "--strip-debug", str(shutil.which(program)), program], check=True)
    return f"./{program}"


def instructions_of(command: list[str], status: int, stdin: str = "") -> int:
    """How many the command runs, on its way to that status. Unlike time, that is the same on a busy machine."""
    counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    # With one thread, since the others spin for as long as they wait.
    whole = ["env", "PIPEC_THREADS=1", *counter, stripped(command[0]), *command[1:]]
    outcome = run(whole, {resource.RLIMIT_CPU: 600, resource.RLIMIT_AS: 16384 * MIB}, stdin)
    count = re.search(r"I\s+refs:\s+([\d,]+)", outcome.errors)
    assert count and outcome.status == status, outcome.errors[-500:]
    return int(count[1].replace(",", ""))
