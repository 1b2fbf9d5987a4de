"""Cutting, joining and opening the blocks of Dask's collections. All this runs on workers."""

import importlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._errors import InputError

#: How an input is made of blocks: the number of one, or a dict or tuple of layouts.
Layout = int | dict[str, Any] | tuple[Any, ...]


def is_pandas(block: Any) -> bool:
    return hasattr(block, "iloc")


def is_cupy(block: Any) -> bool:
    return type(block).__module__.partition(".")[0] == "cupy"


def assemble(layout: Layout, blocks: Sequence[Any]) -> Any:
    if isinstance(layout, int):
        return blocks[layout]
    if isinstance(layout, dict):
        return {name: assemble(part, blocks) for name, part in layout.items()}
    return tuple(assemble(part, blocks) for part in layout)


def check_size(block: Any, size: int) -> None:
    """Positions and the sizes of results are worked out from what an array says of itself."""
    if len(block) != size:
        raise InputError(
            f"a block of a Dask array has {len(block)} items, and its `chunks` say {size}; "
            "give `map_blocks` the right ones, or call `compute_chunk_sizes`"
        )


def _slice(block: Any, start: int, end: int | None) -> Any:
    return (block.iloc if is_pandas(block) else block)[start:end]


def cut(block: Any, size: int, start: int, end: int) -> Any:
    check_size(block, size)
    return _slice(block, start, end)


def join(pieces: Sequence[Any]) -> Any:
    """An empty list stands for no items, of any type."""
    # An empty partition's dtypes are often wrong.
    pieces = [piece for piece in pieces if len(piece) > 0] or pieces[:1]
    if len(pieces) <= 1:
        return pieces[0] if pieces else []
    if is_pandas(pieces[0]):
        return importlib.import_module("pandas").concat(pieces)
    # NumPy's own would drop a mask.
    library: Any = np.ma if any(map(np.ma.isMaskedArray, pieces)) else np
    return library.concatenate(pieces)


def gather(layout: Layout, sources: Sequence[Sequence[Any]]) -> Any:
    """The whole of an input."""
    return assemble(layout, list(map(join, sources)))


def align(waiting: list[list[Any]], fresh: list[list[Any]], has_more: Sequence[bool]) -> tuple[list[Any], list[Any]]:
    """From each source's pieces, gives a block of the next chunk, and the pieces that must wait for a later one."""
    queues = [old + new for old, new in zip(waiting, fresh, strict=True)]
    counts = [sum(map(len, queue)) for queue in queues]
    count = min((count for count, goes_on in zip(counts, has_more, strict=True) if goes_on), default=max(counts))
    halves = [_take(queue, count) for queue in queues]
    return [join(taken) for taken, _ in halves], [rest for _, rest in halves]


def _take(pieces: list[Any], count: int) -> tuple[list[Any], list[Any]]:
    taken, rest = [], []
    for piece in pieces:
        if count >= 0:
            taken.append(_slice(piece, 0, count))
        if len(piece) > max(count, 0):
            rest.append(_slice(piece, max(count, 0), None))
        count -= len(piece)
    return taken, rest
