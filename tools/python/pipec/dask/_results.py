"""From the results of a job's tasks to Dask's collections."""

import importlib
import itertools
import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.delayed import Delayed

from .._libraries import Library
from .._rows import Rows
from .._types import I64, Array, Fields, Scalar, Type
from ._graph import Graph, Key
from ._inputs import Source, is_frame, shaped
from ._job import Job
from ._pieces import Path, block_of, end_of, partition_of, shifted, to_pandas


def _each(type_: Fields, path: Path, make: Callable[[Type, Path], Any]) -> Any:
    steps: Path = type_.names or tuple(range(len(type_.parts)))
    return shaped(type_, [make(part, (*path, step)) for step, part in zip(steps, type_.parts, strict=True)])


def _empty(item: Type) -> Any:
    """Columns with no items. Strings and rows are objects."""
    if isinstance(item, Fields):
        return _each(item, (), lambda part, _: _empty(part))
    return Library().host_column(np.empty(0, item.storage), item) if isinstance(item, Scalar) else np.empty(0, object)


def _rows_of(item: Type, length: str) -> Type:
    if isinstance(item, Fields):
        return replace(item, parts=tuple(_rows_of(part, length) for part in item.parts))
    return Array(item, length=length)


def _dimensions_of(item: Type) -> tuple[Type, list[float]]:
    """The scalar that an N-D array of such items holds, and its other extents. Otherwise the item itself."""
    inner, extents = item, []
    while isinstance(inner, Array) and inner.length is not None:
        extents.append(int(inner.length) if inner.length.isdigit() else math.nan)
        inner = inner.item
    return (inner, extents) if isinstance(inner, Scalar) else (item, [])


class _Total(Delayed):  # type: ignore[misc]
    """Dask optimizes it together with arrays, so a task that loads a block is fused with the one that takes it."""

    __slots__ = ()
    __dask_optimize__ = staticmethod(da.Array.__dask_optimize__)


class Results:
    def __init__(self, job: Job) -> None:
        self._job = job

    @property
    def _model(self) -> Source:
        """The source whose kind the outputs take."""
        return self._job.sources[0]

    def output(self, name: str) -> Any:
        job = self._job
        if name in job.finish_plan.outputs:
            return self._total(name, job.finish_plan.outputs[name])
        leaves = itertools.count()

        def collections(type_: Type, path: Path) -> Any:
            if isinstance(type_, Fields):
                return _each(type_, path, collections)
            assert isinstance(type_, Array)
            length = next(leaves)
            item = self._as_held(name, type_.item, leaves)
            if is_frame(self._model.collection):
                return self._frames(item, path, job.followed_frame(name, length))
            return self._arrays(item, path, job.sizes(name, length))

        return collections(job.chunk_plan.outputs[name], (name,))

    def _as_held(self, output: str, item: Type, leaves: Iterator[int]) -> Type:
        """As a chunk's results hold it: with the lengths that are known as numbers, and inside any fields."""
        if isinstance(item, Fields):
            return replace(item, parts=tuple(self._as_held(output, part, leaves) for part in item.parts))
        leaf = next(leaves)
        if isinstance(item, Scalar):
            return item
        inner = self._as_held(output, item.item, leaves)
        if item.length is None:
            return replace(item, item=inner)
        widths = self._job.sizes(output, leaf)
        return _rows_of(inner, str(widths[0]) if widths else item.length)

    def _total(self, name: str, type_: Type) -> Delayed:
        graph = self._graph((name,))
        key = graph.add(name, 0, operator.itemgetter(name), self._job.finish.key)
        # With a length, a tuple can be unpacked.
        length = len(type_.parts) if isinstance(type_, Fields) and type_.names is None else None
        kind = _Total if self._job.sources and not is_frame(self._model.collection) else Delayed
        return kind(key, graph.build(name), length=length, layer=graph.name(name))

    def _graph(self, path: Path) -> Graph:
        graph = Graph(tokenize(self._job.graph.token, path))
        graph.use(self._job.finish)
        return graph

    def _add_blocks(self, graph: Graph, label: str, path: Path, rank: int = 1) -> list[Key]:
        """The last block waits for the finish, where asserts and the checks of lengths fail."""
        *others, last = self._job.results
        arguments = [*([result] for result in others), [last, self._job.finish.key]]
        return [graph.add(label, i, partial(block_of, path), *own, rank=rank) for i, own in enumerate(arguments)]

    def _arrays(self, item: Type, path: Path, sizes: list[int] | None) -> Any:
        if isinstance(item, Fields):
            return _each(item, path, partial(self._arrays, sizes=sizes))
        if isinstance(item, Array) and not item.is_text and not _dimensions_of(item)[1]:
            return Rows(self._arrays(item.item, (*path, "values"), None), self._offsets((*path, "offsets"), sizes))
        graph, label = self._graph(path), str(path[0])
        self._add_blocks(graph, label, path, 1 + len(_dimensions_of(item)[1]))
        return self._array(graph, label, item, sizes)

    def _offsets(self, path: Path, sizes: list[int] | None) -> Any:
        """Each chunk's start at 0, and are moved on by the items before it."""
        graph, label = self._graph(path), str(path[0])
        blocks = self._add_blocks(graph, "own-offsets", path)
        start: Any = 0
        for i, block in enumerate(blocks):
            graph.add(label, i, shifted, block, start, min(i, 1))
            start = graph.add("row-ends", i, end_of, block, start)
        return self._array(graph, label, I64, sizes and [sizes[0] + 1, *sizes[1:]])

    def _array(self, graph: Graph, label: str, item: Type, sizes: list[int] | None) -> Any:
        item, extents = _dimensions_of(item)
        meta = _empty(item)
        if self._job.arrays == "cupy" and isinstance(item, Scalar):
            meta = importlib.import_module("cupy").empty(0, item.dtype if item.unit else meta.dtype)
        chunks = tuple(sizes or [math.nan] * len(self._job.results))
        return da.Array(graph.build(label), graph.name(label), (chunks, *((x,) for x in extents)), meta=meta)

    def _frames(self, item: Type, path: Path, source: int | None) -> Any:
        """With the index of that source."""
        from . import _frames

        if isinstance(item, Fields) and (item.names is None or any(isinstance(x, Fields) for x in item.parts)):
            return _each(item, path, partial(self._frames, source=source))
        index = None if source is None else self._job.sources[source].collection._meta.index
        meta = to_pandas(_empty(item), path[-1], index)
        return _frames.result(self._job, tokenize(path, source), partial(partition_of, path, source), meta, source)
