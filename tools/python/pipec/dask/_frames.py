"""A job over series and dataframes, as a node of their own expression.

Dask's optimizer chooses a frame's partitions, and after a shuffle the order of their rows, anew for each expression
that it is given. Columns are therefore only sure to match each other, and a result to match its frame, while all are in
one expression. The job's tasks are made last, from the partitions that the optimizer has settled on.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from dask.dataframe.dask_expr import _expr as nodes
from dask.dataframe.dask_expr import new_collection
from dask.delayed import Delayed

from ._graph import itself
from ._inputs import is_frame
from ._job import Job
from ._pieces import if_same_rows


class _Together(nodes.Expr):  # type: ignore[misc]
    """Has frames optimized as one expression."""

    @property
    def frames(self) -> list[Any]:
        return list(self.operands[len(self._parameters) :])

    @functools.cached_property
    def _meta(self) -> Any:
        return pd.DataFrame()

    @property
    def _projection_columns(self) -> list[Any]:
        return [column for frame in self.frames for column in frame.columns]

    def _divisions(self) -> tuple[Any, ...]:
        return None, None


def partitions_of(frames: Sequence[Any]) -> list[list[Delayed]]:
    """Of each frame."""
    optimized = _Together(*(frame.expr for frame in frames)).optimize().frames
    return [new_collection(frame).to_delayed(optimize_graph=False) for frame in optimized]


class _Shares(_Together):
    """Each partition is the `Share` of a chunk.

    Each of the order's frames is one or more operands end to end, and `owners` has the frame's number for each operand.
    `chosen` has an operand of each source, with the chunks that are wanted, or none if the sources' rows differ.
    `finishes` is false if rows have been left out, so that the script's checks of the whole mean nothing.
    """

    _parameters = ("order", "owners", "chosen", "finishes")

    def _keys(self) -> list[list[Any]]:
        keys: list[list[Any]] = [[] for _ in set(self.owners)]
        for owner, frame in zip(self.owners, self.frames, strict=True):
            keys[owner] += frame.__dask_keys__()
        return keys

    def _wanted(self) -> range:
        if not self.chosen:
            large = self.order.with_partitions(self._keys()).large
            return range(max(len(source.blocks) for value in large.values() for source in value.sources))
        model = self.chosen[0]
        start = sum(frame.npartitions for frame in self.frames[self.owners.index(self.owners[model]) : model])
        return range(start, start + self.frames[model].npartitions)

    def _divisions(self) -> tuple[Any, ...]:
        return (None,) * (len(self._wanted()) + 1)

    def _layer(self) -> dict[Any, Any]:
        job = Job(self.order.with_partitions([Delayed(key, {}) for key in own] for own in self._keys()))
        return job.shares(self._name, self._wanted(), self.finishes)

    def _simplify_up(self, parent: Any, dependents: Any) -> Any:
        """Dask reads or shuffles only the partitions that are wanted, and the chunks must be those very ones."""
        if not isinstance(parent, nodes.Partitions) or not self.chosen:
            return None
        wanted = list(parent.partitions)
        if self.order.has_positions and wanted != list(range(wanted[0], wanted[-1] + 1)):
            return None
        owners: list[int] = []
        chosen: list[int] = []
        frames: list[Any] = []
        for i, (owner, frame) in enumerate(zip(self.owners, self.frames, strict=True)):
            pieces = [frame]
            if i in self.chosen:
                rest = sorted(set(range(frame.npartitions)) - set(wanted))
                before, after = [n for n in rest if n < wanted[0]], [n for n in rest if n > wanted[0]]
                chosen.append(len(frames) + bool(before))
                pieces = [nodes.Partitions(frame, some) for some in (before, parent.partitions, after) if len(some)]
            frames += pieces
            owners += [owner] * len(pieces)
        return type(self)(self.order, tuple(owners), tuple(chosen), self.finishes, *frames)


class _SharesBeside(_Shares):
    """The same, divided as the sources are."""

    #: Dask then judges by the other operands whether a result lines up with a frame, as it would with a scalar.
    ndim = 0

    def _divisions(self) -> tuple[Any, ...]:
        return tuple(self.frames[self.chosen[0]].divisions)


@dataclass(frozen=True)
class _Picker:
    """Makes a partition from those of other expressions."""

    token: str
    pick: Callable[..., Any]

    def __dask_tokenize__(self) -> str:
        return self.token


def pipec_result(picker: _Picker, *partitions: Any) -> Any:
    return picker.pick(*partitions)


class _Result(nodes.Blockwise):  # type: ignore[misc]
    _parameters = ("picker", "meta", "shares")
    _keyword_only = ("meta",)
    _kwargs: Any = None
    operation = staticmethod(pipec_result)

    @functools.cached_property
    def _meta(self) -> Any:
        return self.operand("meta")

    def _divisions(self) -> tuple[Any, ...]:
        return tuple(self.operands[-1].divisions)

    def _simplify_up(self, parent: Any, dependents: Any) -> Any:
        """Dask finds the head or tail of a sorted frame without the sort, and so picks other rows among equals."""
        shares = self.shares
        if type(parent) not in (nodes.Head, nodes.Tail) or not isinstance(shares, _SharesBeside):
            return None
        end = functools.partial(_end, parent)
        if shares.order.has_lengths or (shares.order.has_positions and type(parent) is nodes.Tail):
            # The job needs the other rows too, so it can only check that Dask has picked the same.
            sources = [shares.frames[i] for i in shares.chosen]
            ours = [end(_sealed(frame)) for frame in (self, *sources)]
            return _Result(_Picker("if-same", if_same_rows), self._meta, *ours, *map(end, sources))
        frames = [end(frame) if i in shares.chosen else frame for i, frame in enumerate(shares.frames)]
        shares = _SharesBeside(shares.order, shares.owners, shares.chosen, False, *frames)
        return _Result(self.picker, self._meta, shares, end(self.operands[-1]))


def _sealed(frame: Any) -> Any:
    """The optimizer moves no choice of rows or columns through it."""
    return _Result(_Picker("itself", itself), frame._meta, frame)


def _end(like: Any, frame: Any) -> Any:
    """A head or tail. Columns are chosen afterwards, or Dask would drop the key by which it finds the rows."""
    if not isinstance(frame, nodes.Elemwise):
        return _sealed(type(like)(frame, *like.operands[1:]))
    return type(frame)(*(_end(like, x) if isinstance(x, nodes.Expr) and x.ndim > 0 else x for x in frame.operands))


def _have_same_rows(frames: Sequence[Any]) -> bool:
    """Whether they come from one frame, partition by partition, and through the same filters."""
    if not all(map(is_frame, frames)):
        return False
    kinds = (nodes.Filter, nodes.DropnaFrame, nodes.DropnaSeries)
    filters = {frozenset(node._name for node in frame.expr.find_operations(kinds)) for frame in frames}
    return len(filters) == 1 and bool(nodes.are_co_aligned(*(frame.expr for frame in frames)))


def result(job: Job, token: str, pick: Callable[..., Any], meta: Any, followed: int | None) -> Any:
    """A series or dataframe, with a row for each of the `followed` source's if there is one."""
    frames, sources = job.order.frames, [source.collection for source in job.sources]
    chosen = job.order.chunked_frames if _have_same_rows(sources) else ()
    # The partitions would travel to the scheduler with their graphs, only to be replaced.
    order = job.order.with_partitions([] for _ in frames)
    operands = (order, tuple(range(len(frames))), chosen, True, *(frame.expr for frame in frames))
    if followed is None or not chosen:
        return new_collection(_Result(_Picker(token, pick), meta, _Shares(*operands)))
    return new_collection(_Result(_Picker(token, pick), meta, _SharesBeside(*operands), sources[followed].expr))
