#!/usr/bin/env python3
"""Fails unless each entry of the catalogs has a test that provokes its message.

A test claims an entry with a line `# DIAGNOSTIC: id`, which may go on with flags. The script that holds the line is
compiled, or with `--device` run: the whole file, or in a file that is cut up with split-file, the part that the line
stands in.
"""

import argparse
import ast
import re
import string
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

LITERAL = r'R"\(.*?\)"|"(?:[^"\\]|\\.)*"'
ENTRY = re.compile(rf'\bDiagnostic<[^{{;]*>\s+\w+\s*{{\s*"([^"]+)",((?:\s*(?:{LITERAL}))+)(?:,\s*"[^"]*")?,?\s*}}')
MARK = re.compile(rb"# DIAGNOSTIC: *([\w-]+)((?: --.*)?)")
PART = re.compile(rb"^(?:#|//)--- ", re.MULTILINE)


def message_pattern(literals: str) -> str:
    """A regular expression for what a format, given as adjacent C++ string literals, can print."""
    pieces = re.findall(LITERAL, literals)
    text = "".join(piece[3:-2] if piece.startswith("R") else ast.literal_eval(piece) for piece in pieces)
    fields = string.Formatter().parse(text)
    return "".join(re.escape(fixed) + ("" if field is None else ".*") for fixed, field, _, _ in fields)


def read_catalogs(catalogs: list[Path]) -> dict[str, str]:
    patterns = {}
    for catalog in catalogs:
        text = catalog.read_text(encoding="utf-8")
        entries = ENTRY.findall(text)
        if len(entries) != text.count("constexpr Diagnostic<"):
            sys.exit(f'{catalog}: an entry is not of the form kName{{"id", "format"}}')
        for name, literals in entries:
            if name in patterns:
                sys.exit(f"{catalog}: `{name}` is the id of two entries")
            patterns[name] = message_pattern(literals)
    return patterns


def scripts_in(test: Path, scratch: Path) -> list[Path]:
    if not PART.search(test.read_bytes()):
        return [test]
    subprocess.run(["split-file", test, scratch], check=True)
    return sorted(part for part in scratch.rglob("*") if part.is_file())


def claims(tests: Path) -> Iterator[tuple[str, list[str], Path, Path]]:
    """Each id that is claimed, with its flags, its test, and a script that lasts until the next is asked for."""
    for test in sorted([*tests.rglob("*.pipe"), *tests.rglob("*.test")]):
        if not MARK.search(test.read_bytes()):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            for script in scripts_in(test, Path(scratch)):
                for name, flags in MARK.findall(script.read_bytes()):
                    yield name.decode(), flags.decode().split(), test, script


def faults(pipec: str, tests: Path, patterns: dict[str, str]) -> Iterator[str]:
    unclaimed = set(patterns)
    for name, flags, test, script in claims(tests):
        unclaimed.discard(name)
        if name not in patterns:
            yield f"{test}: no catalog has an entry `{name}`"
            continue
        command = [pipec, "run" if "--device" in flags else "compile", str(script), *flags]
        said = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False).stderr
        if not re.search(f"error: {patterns[name]}$", said, re.MULTILINE):
            yield f"{test}: {script.name} does not provoke `{name}`, but: {said.strip() or 'no error'}"
    for name in sorted(unclaimed):
        yield f"no test is marked with `{name}`"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pipec")
    parser.add_argument("tests", type=Path)
    parser.add_argument("catalogs", type=Path, nargs="+")
    options = parser.parse_args()
    found = list(faults(options.pipec, options.tests, read_catalogs(options.catalogs)))
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
