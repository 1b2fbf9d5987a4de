"""Prints what pipe-opt says of each line of one file, and checks what it says of each beginning of another."""

import re
import subprocess
import sys
from pathlib import Path


def complaint(text: str) -> str:
    """Empty if the text is accepted."""
    done = subprocess.run(["pipe-opt", "/dev/stdin"], input=text, capture_output=True, text=True, check=False)
    assert done.returncode == (1 if done.stderr else 0), text
    return done.stderr.partition("\n")[0].removeprefix("/dev/stdin:")


lines, good = (Path(name).read_text() for name in sys.argv[1:])
for line in lines.splitlines():
    print(complaint(line))
assert not complaint(good)
for length in range(len(good)):
    assert re.fullmatch(r"(\d+:\d+: error: .+)?", complaint(good[:length])), good[:length]
print("every cut is read or refused with its place")
