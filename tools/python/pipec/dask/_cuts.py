"""Cutting all the large inputs at the same positions."""

import bisect
import functools
import itertools
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

from ._blocks import align, cut
from ._graph import Graph
from ._inputs import Source


class Chunk(NamedTuple):
    #: A task's argument that gives a list, with a block of each source.
    blocks: Any
    #: Their lengths, if known.
    sizes: tuple[int, ...] | None


def cut_together(graph: Graph, sources: Sequence[Source]) -> list[Chunk]:
    keys = [[graph.use(block) for block in source.blocks] for source in sources]
    sizes = [source.sizes for source in sources if source.sizes is not None]
    if len(sizes) == len(sources):
        return _cut_ahead(graph, keys, sizes)
    if len(sources) == 1:
        return [Chunk([key], None) for key in keys[0]]
    return _cut_on_arrival(graph, keys)


def _cut_ahead(graph: Graph, keys: list[list[Any]], sizes: list[tuple[int, ...]]) -> list[Chunk]:
    """At every position where some source has a cut, so that nothing needs joining."""
    if len(set(sizes)) == 1:
        return [Chunk([own[i] for own in keys], (size,) * len(keys)) for i, size in enumerate(sizes[0])]
    bounds = [[0, *itertools.accumulate(own)] for own in sizes]
    spans = list(itertools.pairwise(sorted(set(itertools.chain(*bounds))))) or [(0, 0)]
    numbers = itertools.count()

    def piece(source: int, start: int, end: int) -> tuple[Any, int]:
        block = bisect.bisect_right(bounds[source], start) - 1
        if block == len(keys[source]):
            return [], 0
        key, size, first = keys[source][block], sizes[source][block], bounds[source][block]
        if end - start < size:
            key = graph.add("cut", next(numbers), cut, key, size, start - first, end - first)
        return key, end - start

    pieces = [[piece(source, *span) for source in range(len(keys))] for span in spans]
    return [Chunk([key for key, _ in own], tuple(size for _, size in own)) for own in pieces]


def _cut_on_arrival(graph: Graph, keys: list[list[Any]]) -> list[Chunk]:
    """Each step takes a block from each source, and hands on what some have more than others. That is nothing where
    their sizes turn out to match, as for the columns of one table."""
    chunks = []
    waiting: Any = [[] for _ in keys]
    for i in range(max(map(len, keys))):
        step = functools.partial(align, has_more=[i + 1 < len(own) for own in keys])
        both = graph.add("align", i, step, waiting, [own[i : i + 1] for own in keys])
        chunks.append(Chunk(graph.add("aligned", i, operator.itemgetter(0), both), None))
        waiting = graph.add("waiting", i, operator.itemgetter(1), both)
    return chunks
