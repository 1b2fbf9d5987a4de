#!/usr/bin/env python3
"""As run.py, but the compiler dies or hangs, as the first argument says, on any script that calls `materialize`."""

import signal
import sys
from typing import Any

import pipec
import run

sound_compile = pipec.compile


def broken_compile(source: Any, **options: Any) -> pipec.Program:
    if "materialize" in source:
        signal.raise_signal(signal.SIGKILL if sys.argv[1] == "crash" else signal.SIGSTOP)
    return sound_compile(source, **options)


if __name__ == "__main__":
    pipec.compile = broken_compile
    sys.exit(run.main(sys.argv[2:]))
