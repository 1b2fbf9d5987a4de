#!/usr/bin/env python3
"""Fails if a public function in these library files has no entry, with as many arguments, in the table."""

import re
import sys
from pathlib import Path

from table import TABLE

DEFINITION = re.compile(r"^fn ([a-z]\w*)\((.*?)\)", re.MULTILINE)


def main(paths: list[str]) -> int:
    source = "".join(Path(path).read_text(encoding="utf-8") for path in paths)
    public = {(name, parameters.count(",") + 1) for name, parameters in DEFINITION.findall(source)}
    missing = public - {(function.name, function.arity) for function in TABLE}
    for name, arity in sorted(missing):
        print(f"the table has no `{name}` of {arity} arguments")
    return 1 if missing or not public else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
