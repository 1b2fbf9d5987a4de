"""From the results of a job's tasks to Dask's collections."""

import importlib
import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.delayed import Delayed

from .._libraries import Library
from .._rows import Rows
from .._types import I64, Array, Fields, Scalar, Type, leaves_of
from ._graph import Graph, Key
from ._inputs import Source, is_frame, shaped
from ._job import Job
from ._pieces import Path, block_of, end_of, index_of, partition_of, shifted, to_pandas


def _each(type_: Fields, path: Path, make: Callable[[Type, Path], Any]) -> Any:
    steps: Path = type_.names or tuple(range(len(type_.parts)))
    return shaped(type_, [make(part, (*path, step)) for step, part in zip(steps, type_.parts, strict=True)])


def _empty(item: Type) -> Any:
    """Columns with no items. Strings and rows are objects."""
    if isinstance(item, Fields):
        return _each(item, (), lambda part, _: _empty(part))
    return Library().host_column(np.empty(0, item.storage), item) if isinstance(item, Scalar) else np.empty(0, object)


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
        leaves = 0

        def collections(type_: Type, path: Path) -> Any:
            nonlocal leaves
            if isinstance(type_, Fields):
                return _each(type_, path, collections)
            assert isinstance(type_, Array)
            length, leaves = leaves, leaves + len(leaves_of(type_))
            if is_frame(self._model.collection):
                return self._frames(type_.item, path, job.follows_source(name, length))
            return self._arrays(type_.item, path, job.sizes(name, length))

        return collections(job.chunk_plan.outputs[name], (name,))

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

    def _add_blocks(self, graph: Graph, label: str, task: Callable[..., Any], extras: list[list[Any]]) -> list[Key]:
        """The last block waits for the finish, where asserts and the checks of lengths fail."""
        extras[-1] = [*extras[-1], self._job.finish.key]
        pairs = zip(self._job.results, extras, strict=True)
        return [graph.add(label, i, task, result, *extra) for i, (result, extra) in enumerate(pairs)]

    def _arrays(self, item: Type, path: Path, sizes: list[int] | None) -> Any:
        if isinstance(item, Fields):
            return _each(item, path, partial(self._arrays, sizes=sizes))
        if isinstance(item, Array) and not item.is_text:
            return Rows(self._arrays(item.item, (*path, "values"), None), self._offsets((*path, "offsets"), sizes))
        graph, label = self._graph(path), str(path[0])
        self._add_blocks(graph, label, partial(block_of, path), [[] for _ in self._job.results])
        return self._array(graph, label, item, sizes)

    def _offsets(self, path: Path, sizes: list[int] | None) -> Any:
        """Each chunk's start at 0, and are moved on by the items before it."""
        graph, label = self._graph(path), str(path[0])
        blocks = self._add_blocks(graph, "own-offsets", partial(block_of, path), [[] for _ in self._job.results])
        start: Any = 0
        for i, block in enumerate(blocks):
            graph.add(label, i, shifted, block, start, min(i, 1))
            start = graph.add("row-ends", i, end_of, block, start)
        return self._array(graph, label, I64, sizes and [sizes[0] + 1, *sizes[1:]])

    def _array(self, graph: Graph, label: str, item: Type, sizes: list[int] | None) -> Any:
        meta = _empty(item)
        if self._job.arrays == "cupy" and isinstance(item, Scalar):
            meta = importlib.import_module("cupy").empty(0, meta.dtype)
        chunks = tuple(sizes or [math.nan] * len(self._job.results))
        return da.Array(graph.build(label), graph.name(label), (chunks,), meta=meta)

    def _frames(self, item: Type, path: Path, keeps_index: bool) -> Any:
        if isinstance(item, Fields) and (item.names is None or any(isinstance(x, Fields) for x in item.parts)):
            return _each(item, path, partial(self._frames, keeps_index=keeps_index))
        graph, label, model, count = self._graph(path), str(path[0]), self._model.collection, len(self._job.results)
        indexes: list[list[Any]] = [[None] for _ in range(count)]
        if keeps_index:
            indexes = [[graph.add("own-index", i, index_of, block.key)] for i, block in enumerate(self._model.blocks)]
        self._add_blocks(graph, label, partial(partition_of, path), indexes)
        meta = to_pandas(_empty(item), path[-1], index_of(model._meta) if keeps_index else None)
        divisions = model.divisions if keeps_index and model.known_divisions and model.npartitions == count else None
        # Dask would make strings of rows, and fail on the bytes of a string that are not UTF-8.
        with dask.config.set({"dataframe.convert-string": False}):
            frames = importlib.import_module("dask.dataframe")
            return frames.from_delayed(graph.delayed(label, count), meta, divisions, verify_meta=False)
