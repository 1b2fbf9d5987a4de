"""Runs a program on Dask's arrays and dataframes, as an ordinary lazy graph. docs/dask.md is the manual."""

from typing import Any

try:
    import dask  # noqa: F401
except ImportError as missing:
    raise ImportError("pipec.dask needs Dask: pip install 'pipec[dask]'", name=missing.name) from missing

from .._program import Program
from ._inputs import check, frames_in, read_streams, sort_inputs, with_partitions
from ._job import Job, Order
from ._results import Results
from ._split import choose_split, portable

__all__ = ["run"]


def run(program: Program, /, **inputs: Any) -> dict[str, Any]:
    """Gives the program's outputs by name, and computes nothing.

    Dask's arrays, series and dataframes, and dicts and tuples of them, are taken in chunks; other inputs are used
    whole. An output that is made item by item is a collection of the inputs' kind, and any other is a `Delayed`.
    """
    recipe = portable(program._recipe)
    inputs = read_streams(inputs)
    check(program, inputs)
    values = sort_inputs(program, inputs)
    if frames := frames_in(values):
        from ._frames import partitions_of

        values = with_partitions(values, partitions_of(frames))
    job = Job(Order(recipe.identity, choose_split(recipe, values), values))
    # In Dask 2026.11, `compute` mixes up its results unless the collections of each kind are next to each other.
    names = sorted(program.outputs, key=lambda name: name in job.finish_plan.outputs)
    return {name: Results(job).output(name) for name in names}
