"""Formats every script of the repository and some random programs, as they are and with their layout spoilt.

The syntax tree and the comments must stay, and a second run must change nothing.
"""

import random
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from generator import SIZES, generate
from table import TABLE

PROGRAMS = 150
PIECE = re.compile(rb"""#[^\n]*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[ \t]+|.""", re.DOTALL)
GAPS = [b"  ", b"\t", b" " * 40, b" \r"]
BREAKS = [b"\n", b"\n\n\n", b" # after\n", b"\n# above\n\n", b"\r\n    "]


def comments(script: bytes) -> list[bytes]:
    return [piece.rstrip(b" \t\r") for piece in PIECE.findall(script) if piece.startswith(b"#")]


def spoilt(script: bytes, rng: random.Random) -> bytes:
    """Lines are broken only after signs that keep a statement going."""
    pieces = []
    for piece in PIECE.findall(script):
        pieces.append(rng.choice(GAPS) if piece == b" " and rng.random() < 0.3 else piece)
        if piece in (b"(", b"[", b"{", b",", b"\n") and rng.random() < 0.15:
            pieces.append(rng.choice(BREAKS))
    return b"".join(pieces)


def widened(script: bytes) -> bytes:
    """With names so long that most lines must be broken."""
    return re.sub(rb"\b([a-z]\d*|xs)\b(?!['\"])", rb"\1" + b"_long" * 6, script)


def scripts(root: Path) -> Iterator[bytes]:
    for folder in ("examples", "stdlib", "tests", "tools"):
        yield from (path.read_bytes() for path in sorted((root / folder).rglob("*.pipe")))
    for seed in range(PROGRAMS):
        yield str(generate(f"format {seed}", TABLE, next(iter(SIZES.values()))).program).encode()


def trees(paths: list[Path]) -> list[bytes]:
    return subprocess.run(["pipe-tree", *paths], capture_output=True, check=True).stdout.splitlines()


def main(root: Path, scratch: Path) -> None:
    rng = random.Random(1)
    before = [form for script in scripts(root) for form in (script, spoilt(script, rng), widened(script))]
    paths = [scratch / f"{number}.pipe" for number in range(len(before))]
    for path, script in zip(paths, before, strict=True):
        path.write_bytes(script)
    expected = trees(paths)
    run = subprocess.run(["pipec", "fmt", *paths], capture_output=True, check=False)
    assert run.returncode <= 1, re.findall(rb"internal error.*", run.stderr)

    for path, script, old, new in zip(paths, before, expected, trees(paths), strict=True):
        assert new == old, f"{path} has another tree"
        assert comments(path.read_bytes()) == comments(script), f"{path} has other comments"
        assert old != b"error" or path.read_bytes() == script, f"{path} does not parse, but was changed"
    parsed = [path for path, tree in zip(paths, expected, strict=True) if tree != b"error"]
    assert len(parsed) > 0.9 * len(paths)
    subprocess.run(["pipec", "fmt", "--check", *parsed], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
