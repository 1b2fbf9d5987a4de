"""A script split into chunk, combine and finish, which docs/splitting.md describes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ._errors import InputError
from ._program import Program, _Recipe, _restore


class Parts(NamedTuple):
    chunk: Program
    combine: Program
    finish: Program


def options_of(whole: _Recipe) -> str:
    if whole.options is None:
        raise InputError("a compiled file cannot be split; that needs the script")
    return whole.options


def recipes(whole: _Recipe, large: Iterable[str]) -> list[_Recipe]:
    """Of chunk, combine and finish."""
    options = " ".join([options_of(whole), *(f"--split={name}" for name in large)])
    return [whole._replace(options=f"{options} --part={part}", memory_limit=0) for part in Parts._fields]


def split(program: Program, large: Iterable[str]) -> Parts:
    """For those inputs in chunks. Raises `CompileError` if some stage needs them whole."""
    return Parts(*map(_restore, recipes(program._recipe, large)))


def declared(part: Program, values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the values that the part takes."""
    return {name: value for name, value in values.items() if name in part.inputs}
