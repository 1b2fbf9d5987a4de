#!/usr/bin/env python3
"""Times pipec on a script and nvcc on the same job in Thrust, and prints lines of JSON for report.py. Needs no GPU."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
PIPEC_RUNS = 5


def seconds_to_make(output: Path, command: list[str | Path]) -> float:
    """With pipec's cache off, so that it compiles every time."""
    output.unlink(missing_ok=True)
    start = time.perf_counter()
    done = subprocess.run([*command, "-o", output], env=os.environ | {"PIPEC_CACHE_SIZE": "0"}, check=False)
    seconds = time.perf_counter() - start
    if done.returncode != 0 or not output.exists():
        sys.exit(f"error: {' '.join(map(str, command))} failed")
    return seconds


def main() -> None:
    jobs = sorted(path.stem for path in (HERE / "standalone").glob("*.cu"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=jobs)
    parser.add_argument("--pipec", default="build/bin/pipec")
    parser.add_argument("--nvcc", default="nvcc")
    parser.add_argument("--arch", default="sm_90")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "output"
        for job in options.only or jobs:
            pipec = [options.pipec, "compile", HERE / "jobs" / f"{job}.pipe", "--arch", options.arch]
            nvcc = [options.nvcc, "-O2", "-arch", options.arch, HERE / "standalone" / f"{job}.cu"]
            row = {
                "compiled": job,
                "pipec_s": statistics.median(seconds_to_make(output, pipec) for _ in range(PIPEC_RUNS)),
                "nvcc_s": seconds_to_make(output, [*nvcc, "-c"]),
                "nvcc_ptx_s": seconds_to_make(output, [*nvcc, "-ptx"]),
            }
            print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
