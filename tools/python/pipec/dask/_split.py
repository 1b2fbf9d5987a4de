"""Choosing the inputs to split over, or saying why there are none."""

import functools
import hashlib
from collections.abc import Mapping
from typing import NamedTuple

import dask
from dask.utils import format_bytes, parse_bytes

from .. import _native
from .._errors import CompileError
from .._program import _Recipe
from ._inputs import Large, Small
from ._plan import Plan, plan_of

#: Stands in for a length that is not known yet.
_MILLION = 10**6


class Split(NamedTuple):
    large: tuple[str, ...]
    #: Chunk, combine and finish; or, with no large input, just the whole program.
    plans: tuple[Plan, ...]


@functools.lru_cache(maxsize=64)
def portable(recipe: _Recipe) -> _Recipe:
    """With an identity that is the same in every process, and changes with whatever the script imports."""
    content = repr((recipe.text, recipe.path, recipe.script_options(), recipe.emit("ir")))
    return recipe._replace(identity=hashlib.sha256(content.encode()).digest())


def choose_split(recipe: _Recipe, values: Mapping[str, Large | Small]) -> Split:
    """Over every large input, except for tables that the script needs whole."""
    large = {name: value for name, value in values.items() if isinstance(value, Large)}
    if not large:
        return Split((), (plan_of(recipe),))
    arrays = tuple((name, value.bytes, _fits_a_worker(value)) for name, value in large.items())
    try:
        return _split_over(recipe, arrays)
    except CompileError as error:
        raise CompileError("\n".join([str(error).rstrip(), *_notes(plan_of(recipe), values)])) from None


@functools.lru_cache(maxsize=64)
def _split_over(recipe: _Recipe, arrays: tuple[tuple[str, int, bool], ...]) -> Split:
    names = tuple(sorted(_native.choose_split(recipe.text, recipe.path, recipe.script_options(), arrays)))
    return Split(names, tuple(map(plan_of, recipe.parts(names))))


def _fits_a_worker(value: Large) -> bool:
    if all(len(source.blocks) == 1 for source in value.sources):
        return True
    return value.length is not None and value.bytes <= parse_bytes(dask.config.get("array.chunk-size", "128MiB"))


def _notes(whole: Plan, values: Mapping[str, Large | Small]) -> list[str]:
    large = {name: value for name, value in values.items() if isinstance(value, Large)}
    extents = {name: (value.word or 0, 0) for name, value in values.items() if isinstance(value, Small)}
    extents |= {name: (_MILLION if x.length is None else x.length, x.width or 0) for name, x in large.items()}
    memory = f"note: unsplit, the run would need about {format_bytes(whole.footprint(extents))} on one device"
    if unknown := [f"`{name}`" for name, value in large.items() if value.length is None]:
        memory += f" for each million items of {' and '.join(unknown)}"
    if any(value.width is None for value in large.values()):
        memory += ", and more for what its strings and rows hold"
    return [memory, "note: to give an input to one worker whole, wrap it in `dask.delayed`"]
