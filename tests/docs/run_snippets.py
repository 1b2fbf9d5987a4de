#!/usr/bin/env python3
"""Runs the Pipe snippets of Markdown pages on the CPU, and compares the results that the pages show.

- A `pipe` fence is a script. Further words on the fence's line are its inputs, as on the command line.
- An `output` fence is what the script above it prints, and an `error` fence is the message that it fails with.
- A table that ends with the columns `Pipe` and `Gives` has an expression and its value in each row. They see the names
  of the script above the table, and all run at once.
- In a `sh` fence, a line `pipec eval 'SOURCE'` is a script.
"""

import argparse
import difflib
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

FENCE = r"^```(?P<kind>\w*)(?P<inputs>[^\n]*)\n(?P<body>.*?)^```$"
TABLE = r"\| Pipe \| Gives \|\n[-|]+\n(?P<rows>(?:\|[^\n]*\n)+)"
BLOCK = re.compile(f"{FENCE}|{TABLE}", re.MULTILINE | re.DOTALL)
ROW = re.compile(r"\| `([^`]+)` \| `([^`]+)` \|$")
EVAL = re.compile(r"^pipec eval '([^']*)' *(?:#.*)?$", re.MULTILINE)
SCRIPT = "script.pipe"


@dataclass
class Snippet:
    line: int
    source: str
    inputs: list[str] = field(default_factory=list)
    shown: str | None = None
    fails: bool = False


def table_snippet(line: int, rows: str, above: Snippet) -> Snippet:
    """Each output is named for its row's line, so that a difference shows where it is."""
    source, shown = above.source, above.shown or ""
    for number, row in enumerate(rows.splitlines(), line + 2):
        cells = ROW.search(row)
        if not cells:
            sys.exit(f"line {number} does not end with an expression and a value: {row}")
        expression, value = (cell.replace(r"\|", "|") for cell in cells.groups())
        source += f"output line_{number} = {expression}\n"
        shown += f"line_{number} = {value}\n"
    return Snippet(line, source, above.inputs, shown)


def snippets(page: str) -> list[Snippet]:
    found: list[Snippet] = []
    script = Snippet(0, "")
    for block in BLOCK.finditer(page):
        line = page.count("\n", 0, block.start()) + 1
        if block["rows"]:
            found.append(table_snippet(line, block["rows"], script))
        elif block["kind"] == "pipe":
            script = Snippet(line, block["body"], shlex.split(block["inputs"]))
            found.append(script)
        elif block["kind"] in ("output", "error"):
            script.shown, script.fails = block["body"], block["kind"] == "error"
        elif block["kind"] == "sh":
            found += [Snippet(line, source) for source in EVAL.findall(block["body"])]
    return found


def faults(pipec: str, snippet: Snippet) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, SCRIPT).write_text(snippet.source, encoding="utf-8")
        command = [pipec, "run", SCRIPT, *snippet.inputs, "--device", "cpu"]
        run = subprocess.run(command, cwd=scratch, capture_output=True, encoding="utf-8", check=False)
    if (run.returncode != 0) != snippet.fails:
        yield f"exit status {run.returncode}\n{run.stderr}"
    elif snippet.shown is not None:
        printed = run.stderr if snippet.fails else run.stdout
        yield from difflib.unified_diff(
            snippet.shown.splitlines(), printed.splitlines(), "shown", "printed", lineterm="", n=0
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pipec")
    parser.add_argument("pages", type=Path, nargs="+")
    options = parser.parse_args()
    status = 0
    for page in options.pages:
        for snippet in snippets(page.read_text(encoding="utf-8")):
            if found := list(faults(options.pipec, snippet)):
                print(f"{page}:{snippet.line}:", *found, sep="\n")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
