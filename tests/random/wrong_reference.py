#!/usr/bin/env python3
"""As run.py, but with a reference that takes `materialize` to reverse its items. The tester must see the difference."""

import sys
from dataclasses import replace

import run
from table import TABLE

TABLE[:] = [replace(f, reference=lambda _, xs: xs[::-1]) if f.name == "materialize" else f for f in TABLE]

if __name__ == "__main__":
    sys.exit(run.main(sys.argv[1:]))
