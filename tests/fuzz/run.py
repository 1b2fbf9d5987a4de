#!/usr/bin/env python3
"""Runs the fuzzers of a build with the address sanitizer, or replays their seeds in any build.

Each keeps its corpus, its log and what it finds in a folder of its own, and goes on from that corpus the next time.
"""

import argparse
import hashlib
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import seeds

HERE = Path(__file__).parent
MOST_SEEDS_REPLAYED = 20


class Fuzzer(NamedTuple):
    program: str
    make_seeds: Callable[[Path], Iterator[bytes]]
    longest_input: int
    vocabulary: str
    """Source files, whose quoted words and function names become libFuzzer's dictionary."""


LANGUAGE = "grammar/*.g4 stdlib/*.pipe runtime/values/Type.cpp"
FUZZERS = {
    "check": Fuzzer("fuzz-script", seeds.scripts, 1500, LANGUAGE),
    "script": Fuzzer("fuzz-script", seeds.scripts, 300, LANGUAGE),
    "plan": Fuzzer(
        "fuzz-plan", seeds.plans, 4000, "runtime/plan/PlanWriter.cpp runtime/plan/PlanSyntax.h runtime/values/Type.cpp"
    ),
    "npy": Fuzzer("fuzz-data", seeds.npy_files, 1000, "tools/data/numpy/Npy*.cpp runtime/values/Type.cpp"),
    "npz": Fuzzer("fuzz-data", seeds.npz_files, 2000, "runtime/values/Type.cpp"),
    "csv": Fuzzer("fuzz-data", seeds.csv_files, 1000, "tools/data/csv/*.cpp runtime/values/Type.cpp"),
    "json": Fuzzer("fuzz-data", seeds.json_files, 500, "tools/data/json/*.h runtime/values/Type.cpp"),
}


def seeds_of(fuzzer: Fuzzer, programs: Path) -> list[bytes]:
    return [seed for seed in fuzzer.make_seeds(programs) if len(seed) <= fuzzer.longest_input]


def write_seeds(inputs: list[bytes], corpus: Path) -> list[Path]:
    corpus.mkdir(parents=True, exist_ok=True)
    paths = [corpus / hashlib.sha1(seed).hexdigest() for seed in inputs]
    for path, seed in zip(paths, inputs, strict=True):
        path.write_bytes(seed)
    return paths


def dictionary(vocabulary: str) -> str:
    text = "".join(path.read_text("utf-8") for files in vocabulary.split() for path in HERE.parents[1].glob(files))
    words = re.findall(r"""(?am)["']([^\s"'\\]{2,16})["']|^fn ([a-z]\w*\()""", text)
    return "".join(sorted({f'"{quoted or function}"\n' for quoted, function in words if quoted.isascii()}))


def replay(name: str, programs: Path, folder: Path) -> bool:
    """Runs an even sample of the seeds, and every input that once showed a fault."""
    fuzzer = FUZZERS[name]
    inputs = seeds_of(fuzzer, programs)
    sample = write_seeds(inputs[:: 1 + len(inputs) // MOST_SEEDS_REPLAYED], folder / "corpus")
    files = sample + sorted(HERE.glob(f"Inputs/{name}/*"))
    result = subprocess.run([programs / fuzzer.program, *files], capture_output=True, check=False)
    print(f"{name}: {result.stderr.count(b'Running: ')} inputs")
    if result.returncode != 0:
        print(result.stderr[result.stderr.rfind(b"Running: ") :].decode(errors="replace"))
    return result.returncode == 0


def search(name: str, programs: Path, folder: Path, seconds: int) -> bool:
    fuzzer = FUZZERS[name]
    write_seeds(seeds_of(fuzzer, programs), folder / "corpus")
    (folder / "words").write_text(dictionary(fuzzer.vocabulary))
    options = f"max_total_time={seconds} max_len={fuzzer.longest_input} dict=words print_final_stats=1"
    limits = "timeout=300 malloc_limit_mb=64"
    command = [str(programs / fuzzer.program), "corpus", *(f"-{word}" for word in f"{options} {limits}".split())]
    # Recording a whole stack for each allocation slows the search. A finding that is run again shows them.
    environment = {"ASAN_OPTIONS": "malloc_context_size=2", **os.environ, "PIPEC_FUZZER": name}
    with (folder / "log").open("w") as output:
        status = subprocess.run(command, cwd=folder, env=environment, stderr=output, check=False).returncode
    log = (folder / "log").read_text(errors="replace")
    runs = "".join(re.findall(r"number_of_executed_units: (\d+)", log))
    edges = "".join(re.findall(r" cov: (\d+)", log)[-1:])
    print(f"{name}: {runs} runs, {edges} edges, " + (f"a fault: see {folder / 'log'}" if status else "no fault"))
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="FUZZER", help=f"any of {', '.join(FUZZERS)}; by default, all")
    parser.add_argument("--build", type=Path, required=True, help="the build folder")
    parser.add_argument("--folder", type=Path, help="where to keep files; by default, the build folder's fuzz/")
    parser.add_argument("--seconds", type=int, default=60, help="how long each fuzzer runs")
    parser.add_argument("--replay", action="store_true", help="only run some seeds, and the files under Inputs/")
    options = parser.parse_args()
    if unknown := set(options.names) - set(FUZZERS):
        parser.error(f"there is no fuzzer `{min(unknown)}`")
    programs = options.build.resolve() / "bin"
    passed = True
    for name in options.names or FUZZERS:
        folder = (options.folder or options.build / "fuzz") / name
        passed &= replay(name, programs, folder) if options.replay else search(name, programs, folder, options.seconds)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
