#!/usr/bin/env python3
"""Prints what scripts of each shape cost at several sizes, with the `pipec` that is on the path."""

import argparse
import os
import resource

from process import COMMANDS, MIB, run_script
from shapes import CHAINS, DOUBLING, GROWING


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help="those of shapes.py; all by default")
    parser.add_argument("--stage", choices=COMMANDS, default="ptx", help="how far to take each script")
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10], help="multiples of each shape's usual size")
    parser.add_argument("--doublings", type=int, nargs="+", default=[60], help="sizes of the shapes that double")
    parser.add_argument("--seconds", type=int, default=60, help="of processor time, after which a run is ended")
    options = parser.parse_args()
    os.environ["PIPEC_CACHE_SIZE"] = "0"

    shapes = {name: (shape, [usual * times for times in options.times]) for name, (shape, usual) in GROWING.items()}
    shapes |= {name: (shape, options.doublings) for name, shape in DOUBLING.items()}
    shapes |= {f"chain_of_{name}": (shape, options.doublings) for name, shape in CHAINS.items()}
    for name in options.shapes or shapes:
        shape, sizes = shapes[name]
        for size in sizes:
            outcome = run_script(shape(size), options.stage, {resource.RLIMIT_CPU: options.seconds})
            reason = outcome.errors.partition("error: ")[2].partition("\n")[0][:90]
            cost = f"{outcome.seconds:6.2f} s {outcome.peak_bytes // MIB:5} MiB"
            print(f"{name:24} {size:7} {cost}  status {outcome.status}  {reason}", flush=True)


if __name__ == "__main__":
    main()
