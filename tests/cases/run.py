#!/usr/bin/env python3
"""Runs scripts that carry their right answers in comment lines, and reports those that depart from them.

  # args: n=3 'xs=[1, 2]'  the inputs, quoted as in a shell
  # expect: {"total": 6}   outputs as --json prints them; the lines together name every output
  # tolerance: 1e-4        how far a float may be off, relative to its size (1e-6 if not given)
  # status: 3              the run must fail with this exit status, and print no result
  # mentions: 57 43        words that its message must hold, besides the number of a line marked `# <- here`
  # launches: 2            the most kernel launches, when fused, on gpu and sim
  # temp_bytes: 4096       the most temporary storage, when fused
  # slow: sim              devices on which the script runs only with --slow

It needs only Python's standard library, so it also serves on a GPU machine that has nothing but the pipec binary.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

SCRIPT_ERROR = 1
DEFAULT_TOLERANCE = 1e-6


class CaseFailure(Exception):
    """Says how a case departs from its header."""


class Case:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = path.read_text(encoding="utf-8-sig")

    def lines(self, key: str) -> list[str]:
        return re.findall(rf"^# {key}:(.*)$", self.text, re.MULTILINE)

    def words(self, key: str) -> list[str]:
        return " ".join(self.lines(key)).split()

    def number(self, key: str, default: float) -> float:
        return next(map(float, self.words(key)), default)

    def marked_lines(self) -> list[int]:
        return [number for number, line in enumerate(self.text.split("\n"), 1) if "# <- here" in line]

    def outputs(self) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for line in self.lines("expect"):
            merged.update(json.loads(line))
        return merged


def abridge(value: object) -> str:
    text = json.dumps(value)
    return text if len(text) <= 100 else text[:100] + "..."


def agrees(expected: object, actual: object, tolerance: float) -> bool:
    if isinstance(expected, bool) or isinstance(actual, bool):
        return expected is actual
    if isinstance(expected, float) and isinstance(actual, (int, float)):
        # Nothing is relatively close to zero, so a zero gets a small absolute margin instead.
        margin = tolerance / 1000 if expected == 0 else 0
        return math.isclose(expected, actual, rel_tol=tolerance, abs_tol=margin)
    return expected == actual


def mismatches(name: str, expected: object, actual: object, tolerance: float) -> Iterator[str]:
    if isinstance(expected, dict) and isinstance(actual, dict):
        if expected.keys() != actual.keys():
            yield f"{name} has the fields {list(actual)}, not {list(expected)}"
            return
        for field, value in expected.items():
            yield from mismatches(f"{name}.{field}", value, actual[field], tolerance)
    elif isinstance(expected, list) and isinstance(actual, list):
        if len(expected) != len(actual):
            yield f"{name} has {len(actual)} items, not {len(expected)}: {abridge(actual)}"
            return
        for index, value in enumerate(expected):
            yield from mismatches(f"{name}[{index}]", value, actual[index], tolerance)
    elif not agrees(expected, actual, tolerance):
        yield f"{name} is {abridge(actual)}, not {abridge(expected)}"


def execute(command: list[str], status: int, timeout: float) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", errors="replace", timeout=timeout, check=False
        )
    except subprocess.TimeoutExpired:
        raise CaseFailure(f"still running after {timeout:g} s") from None
    except OSError as error:
        raise CaseFailure(f"cannot start {command[0]}: {error.strerror}") from None
    if done.returncode != status:
        said = (done.stderr + done.stdout).strip()[:2000]
        raise CaseFailure(f"{Path(command[0]).name} exited with {done.returncode}, not {status}\n{said}")
    return done


def check_message(case: Case, printed: str, message: str) -> None:
    if printed.strip():
        raise CaseFailure(f"the run failed but printed {abridge(printed)}")
    # The script's path may hold any of the words by chance.
    searched = message.replace(str(case.path), "")
    for word in [*case.words("mentions"), *map(str, case.marked_lines())]:
        if not re.search(rf"(?<!\w){re.escape(word)}(?!\w)", searched):
            raise CaseFailure(f"the message does not mention `{word}`\n{message.strip()}")


def check_outputs(case: Case, printed: str) -> None:
    expected = case.outputs()
    if not expected:
        raise CaseFailure("the script has neither an `expect` line nor a `status` line")
    try:
        actual = json.loads(printed)
    except ValueError:
        raise CaseFailure(f"the result is not JSON: {abridge(printed)}") from None
    for mismatch in mismatches("result", expected, actual, case.number("tolerance", DEFAULT_TOLERANCE)):
        raise CaseFailure(mismatch)


def limits_of(case: Case, options: argparse.Namespace) -> dict[str, float]:
    if "--no-fuse" in options.flag:
        return {}
    keys = ["temp_bytes"] if options.device == "cpu" else ["temp_bytes", "launches"]
    return {key: case.number(key, math.inf) for key in keys if case.lines(key)}


def run(case: Case, options: argparse.Namespace, scratch: Path) -> None:
    command = [*shlex.split(options.wrap), options.pipec, "run", str(case.path)]
    command += [*shlex.split(" ".join(case.lines("args"))), "--json", "--device", options.device, *options.flag]
    stats = scratch / "stats.json"
    limits = limits_of(case, options)
    if limits:
        command += ["--stats", str(stats)]

    status = int(case.number("status", 0))
    done = execute(command, status, options.timeout)
    # compute-sanitizer writes to standard output even when it finds nothing.
    printed = re.sub(r"^=========.*\n?", "", done.stdout, flags=re.MULTILINE) if options.wrap else done.stdout
    if status != 0:
        check_message(case, printed, done.stderr)
        return
    check_outputs(case, printed)
    for key, limit in limits.items():
        used = json.loads(stats.read_text())[key]
        if used > limit:
            raise CaseFailure(f"{key} is {used}, above the limit of {limit:g}")


def compile_for_gpu(case: Case, options: argparse.Namespace, scratch: Path) -> None:
    ptx = scratch / "case.ptx"
    execute([options.pipec, "compile", str(case.path), "-o", str(ptx), *options.flag], 0, options.timeout)
    target = re.search(r"^\.target\s+(\w+)", ptx.read_text(encoding="utf-8"), re.MULTILINE)
    if not target:
        raise CaseFailure("the PTX names no target")
    if options.assemble:
        execute(["ptxas", "--gpu-name", target[1], str(ptx), "-o", str(scratch / "case.cubin")], 0, options.timeout)


def applies(case: Case, options: argparse.Namespace) -> bool:
    if options.compile:
        return case.number("status", 0) != SCRIPT_ERROR
    return options.slow or options.device not in case.words("slow")


def failure_of(case: Case, options: argparse.Namespace) -> str | None:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            (compile_for_gpu if options.compile else run)(case, options, Path(scratch))
        except CaseFailure as failure:
            return str(failure)
    return None


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pipec", help="the compiler")
    parser.add_argument("paths", nargs="*", type=Path, help="scripts or folders of them (default: this folder)")
    parser.add_argument("--device", choices=["cpu", "sim", "gpu"], default="cpu")
    parser.add_argument("-j", "--jobs", type=int, default=1, help="how many scripts run at once")
    parser.add_argument("--flag", action="append", default=[], help="a flag for pipec, as in --flag=--no-fuse")
    parser.add_argument("--wrap", default="", help="runs pipec, as in 'compute-sanitizer --error-exitcode 9'")
    parser.add_argument("--slow", action="store_true", help="also run the scripts that are slow on this device")
    parser.add_argument("--compile", action="store_true", help="run nothing, but compile to PTX")
    parser.add_argument("--assemble", action="store_true", help="the same, and give the PTX to ptxas")
    parser.add_argument("--timeout", type=float, default=300, help="seconds for each command")
    options = parser.parse_intermixed_args()
    options.compile |= options.assemble

    options.scripts = []
    for path in options.paths or [Path(__file__).parent]:
        found = (script for script in path.rglob("*.pipe") if "Inputs" not in script.relative_to(path).parts)
        scripts = [path] if path.is_file() else sorted(found)
        if not scripts:
            parser.error(f"no script at {path}")
        options.scripts += scripts
    return options


def main() -> int:
    os.environ["PIPEC_CACHE_SIZE"] = "0"  # The compiler is under test, not its cache.
    options = parse_options()
    cases = [case for case in map(Case, options.scripts) if applies(case, options)]
    failed = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        for case, failure in zip(cases, pool.map(lambda case: failure_of(case, options), cases), strict=True):
            if failure:
                failed += 1
                print(f"FAIL {case.path}: " + failure.replace("\n", "\n    "), flush=True)
    print(f"{len(cases) - failed} passed, {failed} failed, {len(options.scripts) - len(cases)} skipped")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
