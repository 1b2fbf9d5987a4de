#!/usr/bin/env python3
"""Lists the kernels that spill registers, and fails if there are any. Needs ptxas, but no GPU."""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROPERTIES = re.compile(r"Function properties for (\S+)\n.* (\d+) bytes spill stores")


def output_of(command: list[str], text: str = "") -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"error: {' '.join(command)} failed:\n{done.stderr}")
    return done


def spilt_bytes(path: Path, pipec: str, ptxas_flags: list[str]) -> dict[str, int]:
    """For each kernel of a script or a compiled file."""
    ptx = path.read_text() if path.suffix == ".ptx" else output_of([pipec, "compile", str(path)]).stdout
    target = re.search(r"^\.target (\w+)", ptx, re.MULTILINE)
    if not target:
        sys.exit(f"error: {path} gives no PTX")
    log = output_of(["ptxas", "-v", "-arch", target[1], *ptxas_flags, "-o", os.devnull, "-"], ptx).stderr
    spilt = {kernel: int(size) for kernel, size in PROPERTIES.findall(log)}
    if len(spilt) < ptx.count(".entry "):
        sys.exit(f"error: ptxas does not describe every kernel of {path}:\n{log}")
    return spilt


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="scripts, or what `tools/bench/run --ptx` keeps")
    parser.add_argument("--pipec", default="pipec")
    parser.add_argument("--ptxas-flag", action="append", default=[])
    options = parser.parse_args()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        files = list(pool.map(lambda path: spilt_bytes(path, options.pipec, options.ptxas_flag), options.files))
    spills = [
        f"{path.name}: {kernel} spills {size} bytes"
        for path, kernels in zip(options.files, files, strict=True)
        for kernel, size in kernels.items()
        if size > 0
    ]
    print(*spills, f"{len(spills)} of {sum(map(len, files))} kernels spill", sep="\n")
    return 1 if spills else 0


if __name__ == "__main__":
    sys.exit(main())
