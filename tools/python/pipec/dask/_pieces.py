"""From a chunk's share of an output to a block or a partition. All this runs on workers."""

import importlib
from typing import Any, NamedTuple

import numpy as np

from .._errors import InputError
from .._plain import text_bytes
from .._rows import Rows, to_items
from ._blocks import is_pandas
from ._tasks import Ran

#: An output's name, and then the way down through its fields and rows.
Path = tuple[str | int, ...]


def _pick(path: Path, ran: Ran) -> Any:
    value: Any = ran.outputs
    for step in path:
        value = getattr(value, str(step)) if isinstance(value, Rows) else value[step]
    return value


def _objects(items: list[Any]) -> "np.ndarray[Any, Any]":
    """`np.array` would make a matrix of rows that happen to be equally long."""
    objects = np.empty(len(items), object)
    for i, item in enumerate(items):
        objects[i] = item
    return objects


def _as_arrays(columns: Any, ran: Ran) -> Any:
    if isinstance(columns, dict):
        return {name: _as_arrays(column, ran) for name, column in columns.items()}
    if isinstance(columns, str):
        return importlib.import_module(ran.state.arrays).array(np.frombuffer(text_bytes(columns), np.uint8))
    if isinstance(columns, list | Rows):
        return _objects(to_items(columns))
    return ran.detached(columns)


def block_of(path: Path, ran: Ran, *_after: Any) -> Any:
    return _as_arrays(_pick(path, ran), ran)


def shifted(offsets: Any, start: int, skipped: int) -> Any:
    return offsets[skipped:] + start


def end_of(offsets: Any, start: int) -> int:
    return start + int(offsets[-1])


class Share(NamedTuple):
    """What the partitions of a chunk's outputs are made from."""

    ran: Ran
    #: Of the block of each source, if it has one.
    indexes: list[Any]


def indexes_of(blocks: list[Any]) -> list[Any]:
    return [block.index if is_pandas(block) else None for block in blocks]


def share_of(ran: Ran, indexes: list[Any], *_after: Any) -> Share:
    return Share(ran, indexes)


def to_pandas(columns: Any, name: str | int, index: Any) -> Any:
    pandas = importlib.import_module("pandas")
    if isinstance(columns, dict):
        frame = pandas.DataFrame({own: to_pandas(column, own, None) for own, column in columns.items()}, copy=False)
        return frame if index is None else frame.set_axis(index, axis=0)
    array = columns.astype(np.float32) if columns.dtype.name == "bfloat16" else columns
    if array.dtype == "datetime64[D]":
        # That is the longest unit that pandas has.
        array = array.astype("datetime64[s]")
    if array.ndim > 1:
        array = _objects(array.tolist())
    return pandas.Series(array, index, array.dtype, name, copy=False)


def partition_of(path: Path, source: int | None, share: Share, *model: Any) -> Any:
    """With the index of that source. Dask has been told that its rows are those of the `model`, if there is one."""
    partition = to_pandas(block_of(path, share.ran), path[-1], None)
    if source is None or (index := share.indexes[source]) is None:
        return partition
    if len(index) < len(partition) or any(not index.equals(own.index) for own in model):
        raise InputError(
            f"output `{path[0]}` cannot take the index of its inputs, since their partitions have different rows; "
            "pass columns of one dataframe"
        )
    # It is shorter if zipped inputs differ in length, which the finish reports.
    return partition.set_axis(index[: len(partition)], axis=0)


def if_same_rows(result: Any, *ends: Any) -> Any:
    """Takes the head or tail of each source as the job had it, and then of each as Dask finds it by itself."""
    count = len(ends) // 2
    if not all(ours.equals(theirs) for ours, theirs in zip(ends[:count], ends[count:], strict=True)):
        raise InputError(
            "the frame has no fixed order among rows of equal keys, so this `head` or `tail` would match results with "
            "other rows; `persist` the frame first"
        )
    return result
