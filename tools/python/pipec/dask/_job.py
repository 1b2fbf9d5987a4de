"""The tasks of one run, up to the results of its chunks and of its finish."""

import functools
import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask
from dask.base import tokenize
from dask.optimization import cull

from .._program import Arrays
from .._types import Fields
from . import _tasks
from ._blocks import gather, is_cupy
from ._cuts import cut_together
from ._graph import Graph, Key
from ._inputs import Large, Small, frames_in, is_frame, with_partitions
from ._pieces import indexes_of, share_of
from ._plan import Plan
from ._split import Split

#: How many states one task combines. A task costs the scheduler far more than most merges take.
_FAN_IN = 8


@dataclass(frozen=True)
class Order:
    """All that a job is made from."""

    identity: bytes
    split: Split
    values: Mapping[str, Large | Small]

    def __dask_tokenize__(self) -> str:
        tokens = [(name, value.token) for name, value in self.values.items()]
        return str(tokenize(self.identity.hex(), self.split.large, tokens))

    @property
    def large(self) -> dict[str, Large]:
        """The inputs that are taken in chunks."""
        return {name: x for name, x in self.values.items() if isinstance(x, Large) and name in self.split.large}

    @property
    def frames(self) -> list[Any]:
        return frames_in(self.values)

    @property
    def chunked_frames(self) -> tuple[int, ...]:
        """The numbers of those `frames` that are taken in chunks."""
        names = [name for name, value in self.values.items() for _ in frames_in({name: value})]
        return tuple(i for i, name in enumerate(names) if name in self.split.large)

    @property
    def has_positions(self) -> bool:
        """Whether a chunk's results depend on which chunks come before it."""
        return not {"$before", "$offset"}.isdisjoint(self.split.plans[0].inputs)

    @property
    def has_lengths(self) -> bool:
        """Whether a chunk's results depend on how many items there are in all."""
        return "$length" in self.split.plans[0].inputs

    def with_partitions(self, partitions: Iterable[list[Any]]) -> "Order":
        return replace(self, values=with_partitions(self.values, partitions))


class Job:
    def __init__(self, order: Order) -> None:
        self.order, split, values = order, order.split, order.values
        self.graph = graph = Graph(order.__dask_tokenize__())
        self._large = order.large
        self._shared = {
            name: self._whole(number, value)
            for number, (name, value) in enumerate(values.items())
            if name not in self._large and any(name in plan.inputs for plan in split.plans)
        }
        words = {name: value.word for name, value in values.items() if isinstance(value, Small)}
        for value in self._large.values():
            self._shared |= value.widths
            words |= value.widths
        self._small_words = {name: [word] for name, word in words.items() if word is not None}
        self.sources = [source for value in self._large.values() for source in value.sources]
        self.finish_plan = split.plans[-1]
        state = None
        #: The chunks' library, as far as the client knows.
        self.arrays: Arrays | None = None
        if self._large:
            self.chunk_plan, self._combine_plan, _ = split.plans
            state = self._run_chunks()
            self.arrays = "cupy" if any(is_cupy(source.collection._meta) for source in self.sources) else "numpy"
        part, shared = self._part(self.finish_plan)
        task = partial(_tasks.finish, part, self.arrays)
        graph.add("finish", 0, task, state if "$state" in self.finish_plan.inputs else None, *shared)
        #: A `Delayed` of the outputs that are not made by the chunks. Its graph has the whole job.
        (self.finish,) = graph.delayed("finish", 1)

    def sizes(self, output: str, leaf: int) -> list[int] | None:
        """A length in each chunk's share of an output, if all are known."""
        if self._counts is None:
            return None
        common = dict(self._small_words)
        if isinstance(lengths := self.chunk_plan.inputs.get("$length"), Fields):
            totals = _tasks.add_counts(*self._counts)
            common["$length"] = [totals[name] for name in lengths.names or ()]
        runs = (
            {name: [count] for name, count in counts.items()} | {"$offset": [offset]} | common
            for counts, offset in zip(self._counts, self._offsets, strict=True)
        )
        return self.chunk_plan.words(output, leaf, runs)

    def followed_frame(self, output: str, leaf: int) -> int | None:
        """The number of the first source that is a frame, and for each of whose rows the output has an item."""
        names = [name for name, value in self._large.items() for _ in value.sources]
        followed = self.chunk_plan.inputs_as_long(output, leaf, self._large)
        return next((i for i, x in enumerate(self.sources) if names[i] in followed and is_frame(x.collection)), None)

    def shares(self, name: str, chunks: range, finishes: bool) -> dict[Any, Any]:
        """All the tasks, with a `Share` for each of those chunks under that name. The last chunk's waits for the
        finish, where asserts and the checks of lengths fail."""
        tasks = dict(self.finish.dask)
        for place, i in enumerate(chunks):
            indexes = self.graph.name("indexes"), i
            after = [self.finish.key] if finishes and i + 1 == len(self.results) else []
            tasks[indexes] = (indexes_of, self._chunks[i].blocks)
            tasks[name, place] = (share_of, self.results[i], indexes, *after)
        # Beside a `Delayed`, Dask takes every task that no other needs for a result.
        return dict(cull(tasks, [(name, place) for place in range(len(chunks))])[0])

    def _whole(self, number: int, value: Large | Small) -> Any:
        graph = self.graph
        if isinstance(value, Large):
            blocks = [list(map(graph.use, source.blocks)) for source in value.sources]
            return graph.add("input", number, partial(gather, value.layout), blocks)
        if value.is_lazy:
            return graph.use(dask.delayed(value.value, pure=True))
        return graph.constant("input", number, value.value)

    def _part(self, plan: Plan) -> tuple[_tasks.Part, list[Any]]:
        """With the keys of the shared inputs that it takes."""
        names = tuple(name for name in plan.inputs if name in self._shared)
        return _tasks.Part(plan.recipe, names), [self._shared[name] for name in names]

    def _run_chunks(self) -> Key:
        """Gives the state of them all."""
        graph = self.graph
        self._chunks = cut_together(graph, self.sources)
        starts = itertools.accumulate((len(value.sources) for value in self._large.values()), initial=0)
        owned = dict(zip(self._large, itertools.starmap(slice, itertools.pairwise(starts)), strict=True))
        self._find_positions({name: own.start for name, own in owned.items()})

        part, shared = self._part(self.chunk_plan)
        task = partial(_tasks.run_chunk, part, {name: (self._large[name].layout, own) for name, own in owned.items()})
        is_ordered = "$before" in self.chunk_plan.inputs
        # The tables that no chunk needs are then not merged once for each chunk.
        is_brief = "$brief" in self._combine_plan.inputs
        #: The result of each chunk.
        self.results: list[Key] = []
        states: list[Key] = []
        before = None
        for i, (chunk, offset) in enumerate(zip(self._chunks, self._offsets, strict=True)):
            own = partial(task, chunk.sizes, i + 1 == len(self._chunks))
            state = graph.add("chunk", i, own, chunk.blocks, offset, before, *shared)
            self.results.append(state)
            if is_ordered or len(self.chunk_plan.outputs) > 1:
                # So that the chunk's items need not travel with it.
                state = graph.add("state", i, _tasks.state_of, state)
            if is_ordered and not is_brief:
                before = self._combine([*states, state])
                states = [before]
                continue
            if is_ordered and i + 1 < len(self._chunks):
                before = self._combine([before, state], is_brief=True) if before else state
            states.append(state)
        while len(states) > 1:
            states = [self._combine(states[i : i + _FAN_IN]) for i in range(0, len(states), _FAN_IN)]
        return states[0]

    def _find_positions(self, firsts: dict[str, int]) -> None:
        """Each chunk's offset and each input's length: numbers, or tasks that count, if the script needs them."""
        graph, chunks = self.graph, self._chunks
        counts = [{name: sizes[i] for name, i in firsts.items()} for _, sizes in chunks if sizes is not None]
        self._counts = counts or None
        if counts:
            self._offsets: list[Any] = [0, *itertools.accumulate(map(_tasks.longest, counts[:-1]))]
            self._shared["$length"] = graph.constant("length", 0, _tasks.add_counts(*counts))
            return
        self._offsets = [0] * len(chunks)
        needs_offsets = "$offset" in self.chunk_plan.inputs
        if not needs_offsets and "$length" not in self.chunk_plan.inputs | self._combine_plan.inputs:
            return
        total = None
        for i, chunk in enumerate(chunks):
            if total and needs_offsets:
                self._offsets[i] = graph.add("offset", i, _tasks.longest, total)
            own = graph.add("count", i, partial(_tasks.count, firsts), chunk.blocks)
            total = graph.add("length", i, _tasks.add_counts, total, own) if total else own
        self._shared["$length"] = total

    def _combine(self, states: list[Key], is_brief: bool = False) -> Key:
        if len(states) == 1:
            return states[0]
        task, shared, numbers = self._combining
        return self.graph.add("combine", next(numbers), task, is_brief, states, *shared)

    @functools.cached_property
    def _combining(self) -> tuple[Any, list[Any], "itertools.count[int]"]:
        part, shared = self._part(self._combine_plan)
        return partial(_tasks.combine, part), shared, itertools.count()
