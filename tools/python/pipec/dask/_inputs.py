"""The caller's inputs, sorted into large and small and checked, with none of their data touched."""

import math
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.base import tokenize

from .._errors import InputError
from .._inputs import Adapts, Arguments, Port, _fields_of, binder
from .._libraries import library_of
from .._plain import scalar_reader
from .._program import Program
from .._rows import Rows
from .._tables import ARROW_EXPORTER
from .._types import Array, Fields, Scalar, Type, has_rows, leaves_of, parse
from .._view import Columns, Misfit
from ._blocks import Layout


@dataclass(frozen=True)
class Source:
    """One array, series or dataframe."""

    collection: Any
    #: A `Delayed` for each. Those of a frame depend on the expression that it ends up in.
    blocks: list[Any]
    sizes: tuple[int, ...] | None


@dataclass(frozen=True)
class Large:
    type: Array
    sources: list[Source]
    layout: Layout
    #: Of its rows that have a length in their type, as the inputs of the parts.
    widths: Mapping[str, int]

    @property
    def token(self) -> str:
        return str(tokenize(repr(self.layout), [[block.key for block in source.blocks] for source in self.sources]))

    @property
    def length(self) -> int | None:
        return next((sum(source.sizes) for source in self.sources if source.sizes is not None), None)

    @property
    def width(self) -> int | None:
        """The length of its rows, if that is known."""
        if not has_rows(self.type.item):
            return 0
        return next((int(x.collection.shape[1]) for x in self.sources if _is_matrix(x.collection)), None)

    @property
    def bytes(self) -> int:
        """Of what is known of it."""
        return (self.length or 0) * (self.width or 1) * sum(x.scalar.size for x in leaves_of(self.type) if x.is_column)


@dataclass(frozen=True)
class Small:
    type: Type
    value: Any
    is_lazy: bool
    token: str

    @property
    def word(self) -> int | None:
        """An integer's value or an array's length, where that is plain to see."""
        if self.is_lazy:
            return None
        if isinstance(self.type, Scalar):
            return None if self.type.is_float else (int(scalar_reader(self.type)(self.value)) + 2**63) % 2**64 - 2**63
        shape = (len(self.value),) if isinstance(self.value, list) else getattr(self.value, "shape", None)
        return int(shape[0]) if isinstance(self.type, Array) and shape else None


def is_frame(value: Any) -> bool:
    """A dataframe or a series. Whoever has one has imported its module, which is slow and needs pandas."""
    frames = sys.modules.get("dask.dataframe")
    return frames is not None and isinstance(value, (frames.DataFrame, frames.Series))


def _is_array(value: Any) -> bool:
    return isinstance(value, da.Array)


def _is_matrix(value: Any) -> bool:
    return _is_array(value) and value.ndim > 1


def _is_chunked(value: Any) -> bool:
    if isinstance(value, Mapping | tuple):
        return any(map(_is_chunked, value.values() if isinstance(value, Mapping) else value))
    return is_frame(value) or (_is_array(value) and value.ndim > 0)


def _is_lazy(value: Any) -> bool:
    if isinstance(value, int | float | str):
        return False
    if isinstance(value, Rows):
        return _is_lazy((value.values, value.offsets))
    if isinstance(value, Mapping | tuple | list):
        return any(map(_is_lazy, value.values() if isinstance(value, Mapping) else value))
    cluster = sys.modules.get("distributed")
    return bool(dask.is_dask_collection(value)) or (cluster is not None and isinstance(value, cluster.Future))


def shaped(type_: Fields, parts: list[Any]) -> dict[str, Any] | tuple[Any, ...]:
    return tuple(parts) if type_.names is None else dict(zip(type_.names, parts, strict=True))


def _blank(type_: Type) -> Any:
    """Something that fits."""
    if isinstance(type_, Fields):
        return shaped(type_, list(map(_blank, type_.parts)))
    return [] if isinstance(type_, Array) else False


def _sample(type_: Type, value: Any, is_column: bool = False) -> Any:
    """A value that fits the type as well as this one will, as far as can be told before it is computed."""
    if not is_column and not _is_lazy(value):
        return value
    if _is_array(value) and not isinstance(type_, Fields):
        rest = (1 if math.isnan(size) else size for size in value.shape[1:])
        return np.zeros((0, *rest) if value.ndim else (), value.dtype)
    if is_frame(value):
        meta = value._meta
        if meta.ndim == 1:
            return _empty_column(meta)
        return Columns(meta.columns, [_empty_column(own) for _, own in meta.items()])
    if isinstance(type_, Array) and isinstance(value, Mapping | tuple) and _is_chunked(value):
        if not isinstance(type_.item, Fields):
            return {}
        try:
            columns = zip(type_.item.parts, _fields_of(type_.item, value), strict=True)
        except Misfit:
            return value
        return shaped(type_.item, [_sample(Array(part), column, is_column=True) for part, column in columns])
    return _blank(type_)


def _empty_column(meta: Any) -> Any:
    """Where Dask has not seen a column's categories it makes some up, and those say nothing of their type."""
    return [] if meta.dtype.name == "category" else meta


def read_streams(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """An Arrow stream may be readable only once, and cannot be sent to a worker."""
    read = dict(inputs)
    for name, value in inputs.items():
        if library_of(type(value)) is ARROW_EXPORTER or hasattr(type(value), "read_next_batch"):
            try:
                read[name] = ARROW_EXPORTER.unwrap(value)
            except Misfit as misfit:
                raise InputError(f"input `{name}`: {misfit}") from None
    return read


def check(program: Program, inputs: Mapping[str, Any]) -> None:
    """Raises what a call would, for an input that is missing, undeclared or does not fit."""
    types = {name: parse(spelling) for name, spelling in program.inputs.items()}
    samples = {name: _sample(types[name], value) if name in types else None for name, value in inputs.items()}
    try:
        program._runner.bind(samples, Arguments())
    except InputError as error:
        raise InputError(str(error).replace("with shape (0,", "with shape (n,")) from None


def sort_inputs(program: Program, inputs: Mapping[str, Any]) -> dict[str, Large | Small]:
    """In the script's order. They have been checked."""
    return {name: _sorted(name, parse(type_), inputs[name]) for name, type_ in program.inputs.items() if name in inputs}


def frames_in(values: Mapping[str, Large | Small]) -> list[Any]:
    sources = (source for value in values.values() if isinstance(value, Large) for source in value.sources)
    return [source.collection for source in sources if is_frame(source.collection)]


def with_partitions(values: Mapping[str, Large | Small], partitions: Iterable[list[Any]]) -> dict[str, Large | Small]:
    """Gives each of the `frames_in` them its blocks."""
    blocks = iter(partitions)

    def filled(value: Large) -> Large:
        sources = [replace(own, blocks=next(blocks)) if is_frame(own.collection) else own for own in value.sources]
        return replace(value, sources=sources)

    return {name: filled(value) if isinstance(value, Large) else value for name, value in values.items()}


def _sorted(name: str, type_: Type, value: Any) -> Large | Small:
    if not isinstance(type_, Array) or not _is_chunked(value):
        return Small(type_, value, _is_lazy(value), tokenize(value))
    sources: list[Source] = []
    layout = _lay_out(name, type_.item, value, sources)
    lengths = [sum(source.sizes) for source in sources if source.sizes is not None]
    if len(set(lengths)) > 1:
        raise InputError(f"input `{name}`: its columns have different lengths: {', '.join(map(str, lengths))}")
    return Large(type_, sources, layout, _widths(name, type_, value))


def _widths(name: str, type_: Array, value: Any) -> dict[str, int]:
    arguments = Arguments()
    binder(type_, Port(name, Adapts.TO_NONE))(_sample(type_, value), arguments)
    # A series does not say how long its lists are, so there the type must. Each chunk is checked against this.
    return {
        f"$width{i}_{name}": word or (int(leaf.length) if leaf.length.isdigit() else 0)
        for i, (leaf, word) in enumerate(zip(leaves_of(type_), arguments.leaves, strict=True))
        if i > 0 and leaf.length is not None
    }


def _lay_out(path: str, item: Type, value: Any, sources: list[Source]) -> Layout:
    """Adds the columns that the script names to the sources."""
    if isinstance(item, Fields) and isinstance(value, Mapping | tuple):
        fields = zip(item.names or range(len(item.parts)), item.parts, _fields_of(item, value), strict=True)
        parts = [_lay_out(f"{path}.{name}", part, column, sources) for name, part, column in fields]
        return shaped(item, parts)
    if not _is_chunked(value):
        raise InputError(f"input `{path}`: expected a Dask array or series, since a column beside it is one")
    sources.append(_frame_source(item, value) if is_frame(value) else _array_source(path, value))
    return len(sources) - 1


def _frame_source(item: Type, frame: Any) -> Source:
    if isinstance(frame, sys.modules["dask.dataframe"].Index):
        frame = frame.to_series()
    elif isinstance(item, Fields) and item.names is not None and frame.ndim == 2:
        frame = frame[list(item.names)]
    return Source(frame, [], None)


def _array_source(path: str, array: Any) -> Source:
    if any(map(math.isnan, array.shape[1:])):
        raise InputError(f"input `{path}`: the length of its rows is not known; call `compute_chunk_sizes` first")
    if math.prod(array.numblocks[1:]) > 1:
        array = array.rechunk(dict.fromkeys(range(1, array.ndim), -1))
    # Optimizing each array by itself would repeat the tasks that it shares with others.
    blocks = array.to_delayed(optimize_graph=False).ravel().tolist()
    return Source(array, blocks, None if math.isnan(array.shape[0]) else tuple(map(int, array.chunks[0])))
