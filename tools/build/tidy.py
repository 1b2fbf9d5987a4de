#!/usr/bin/env python3
"""Runs clang-tidy on C++ files, several at a time as one unit.

Nearly all of clang-tidy's time goes into the headers, which the files of a folder share. So these are checked end to
end as one text. If that finds anything, each is checked again alone, which puts the messages on the right lines and
drops any that came only from joining them.
"""

from __future__ import annotations

import argparse
import functools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLANG_TIDY = ["clang-tidy-22", "--quiet"]
MOST_FILES_IN_A_BATCH = 16
# The check for repeated includes starts afresh at a macro.
SEPARATOR = "\n#define PIPEC_NEXT_FILE\n#undef PIPEC_NEXT_FILE\n"


class File:
    def __init__(self, path: Path, flags: list[str] | None) -> None:
        self.path = path
        self.flags = flags
        self.text = path.read_text(encoding="utf-8")
        code = re.sub(r'//.*|"(?:\\.|[^"\\\n])*"', "", self.text)
        self.words = set(re.findall(r"\w+", code))
        # Formatted code starts a line only with what it declares in a namespace.
        self.declared = set(re.findall(r"^(?:class|struct|enum class|enum) (\w+)", code, re.MULTILINE))
        self.declared.update(
            re.findall(r"^(?!using namespace)\w[^(={\n]* (\w+)(?:\[\])?(?:\(| =|\{|;)", code, re.MULTILINE)
        )
        self.borrowed = set(
            re.findall(r"^(?:using (?!namespace)[\w:]+::|namespace (?=\w+ =))(\w+)", code, re.MULTILINE)
        )
        self.opened = set(re.findall(r"^using namespace ([\w:]+)", code, re.MULTILINE))

    def goes_with(self, other: File) -> bool:
        """Whether the two should mean the same together as apart. A name that one borrows must stay unused if it is."""
        return (
            self.flags is not None
            and (self.path.parent, self.flags, self.opened) == (other.path.parent, other.flags, other.opened)
            and not self.declared & other.declared
            and not self.borrowed & other.words
            and not other.borrowed & self.words
        )


def read_flags(build: Path) -> dict[Path, list[str]]:
    """Each compiled file's flags, without the compiler and the names of its input and output."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"]).resolve()] = words[1 : words.index("-o")]
    return flags


def form_batches(files: list[File]) -> list[list[File]]:
    batches: list[list[File]] = []
    for file in files:
        for batch in batches:
            if len(batch) < MOST_FILES_IN_A_BATCH and all(file.goes_with(other) for other in batch):
                batch.append(file)
                break
        else:
            batches.append([file])
    return sorted(batches, key=len, reverse=True)


def run(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    command = [*CLANG_TIDY, *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)


def passes_as_one(batch: list[File]) -> bool:
    first = batch[0]
    with tempfile.NamedTemporaryFile("w", suffix=".cpp", encoding="utf-8") as joined:
        joined.write(SEPARATOR.join(file.text for file in batch))
        joined.flush()
        config = run("--dump-config", first.path, "--").stdout
        flags = [*(first.flags or []), "-iquote", str(first.path.parent)]
        return run(f"--config={config}", joined.name, "--", *flags).returncode == 0


def check(build: Path, batch: list[File]) -> bool:
    if len(batch) > 1 and passes_as_one(batch):
        return True
    results = [run("-p", build, file.path) for file in batch]
    print("".join(result.stdout for result in results), end="", file=sys.stderr, flush=True)
    return all(result.returncode == 0 for result in results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", type=Path, help="the folder that holds compile_commands.json")
    parser.add_argument("files", nargs="+", type=Path)
    options = parser.parse_args()
    flags = read_flags(options.build)
    batches = form_batches([File(path, flags.get(path.resolve())) for path in options.files])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(functools.partial(check, options.build), batches))) else 1


if __name__ == "__main__":
    sys.exit(main())
