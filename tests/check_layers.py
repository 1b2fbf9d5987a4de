#!/usr/bin/env python3
"""Fails if a source file includes one from a folder that is not below its own."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the bottom up. Folders on one line may not include each other.
LAYERS = """
runtime/include/pipec runtime/host compiler/include/pipec
runtime/values
runtime/plan
runtime/machine
runtime/cuda
runtime/api

compiler/limits
compiler/syntax
compiler/ir compiler/format
compiler/ir/text compiler/check/types compiler/passes compiler/plan compiler/backend
compiler/externs
compiler/check/eval compiler/passes/groups compiler/passes/lift compiler/devices/host compiler/codegen
compiler/check/intrinsics compiler/passes/pipeline compiler/split compiler/codegen/cpu compiler/codegen/gpu
compiler/check compiler/check/notebook compiler/debug compiler/codegen/keys compiler/codegen/sort compiler/codegen/team
compiler/codegen/resident compiler/codegen/exports
compiler/explain compiler/codegen/targets compiler/devices/cpu compiler/devices/sim
compiler/stages
compiler/driver/cache
compiler/driver/load
compiler/driver/run
compiler/driver

tools/data/files tools/data/arrow/bridge tools/build
tools/data/values
tools/data/print tools/data/raw tools/data/csv tools/data/arrow
tools/data/json tools/data/numpy
tools/data
tools/bench/peers
tools/pipec tools/bench
tools/pipec/repl tools/pipec/lsp tools/python/native
tools/bench/collectives tools/bench/standalone tools/bench/whole/kernels
"""
LEVELS = {folder: level for level, line in enumerate(LAYERS.splitlines()) for folder in line.split()}
INCLUDE = re.compile(r'^#include "((?:compiler|runtime|tools)/[^"]+)"', re.MULTILINE)


def faults(root: Path) -> Iterator[str]:
    for path in sorted(path for top in ("compiler", "runtime", "tools") for path in (root / top).rglob("*")):
        if path.suffix not in (".h", ".cpp", ".cu", ".cuh"):
            continue
        file = path.relative_to(root)
        own = str(file.parent)
        if own not in LEVELS:
            yield f"{own} has no place among the layers"
            continue
        for header in INCLUDE.findall(path.read_text(encoding="utf-8")):
            folder = str(Path(header).parent)
            if folder != own and LEVELS.get(folder, -1) >= LEVELS[own]:
                yield f"{file} includes {header}, which is not below it"


if __name__ == "__main__":
    found = list(faults(Path(sys.argv[1])))
    print(*found, sep="\n")
    sys.exit(1 if found else 0)
