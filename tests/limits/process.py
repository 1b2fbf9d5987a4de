"""Runs pipec within bounds, and says what the run cost."""

import os
import resource
import subprocess
import tempfile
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
    seconds: float  # Of processor time, which other work on the machine changes far less than the clock's.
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


def run_script(script: str | dict[str, str], stage: str, limits: dict[int, int] | None = None) -> Outcome:
    """A script of several files starts at main.pipe."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (script if isinstance(script, dict) else {"main.pipe": script}).items():
            Path(folder, name).write_text(text, encoding="utf-8")
        return run(["pipec", *COMMANDS[stage], f"{folder}/main.pipe"], limits)
