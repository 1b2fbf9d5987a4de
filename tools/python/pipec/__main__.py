"""The `pipec` command."""

import os
import signal
import sys

from . import _native
from ._toolkit import offer_toolkit


def main() -> int:
    # Python's handlers would run only once the command is over.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    offer_toolkit()
    return _native.main([b"pipec", *map(os.fsencode, sys.argv[1:])])


if __name__ == "__main__":
    sys.exit(main())
