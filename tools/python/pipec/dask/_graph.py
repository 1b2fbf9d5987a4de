"""A layer of a task graph, as it is being built."""

import functools
from collections.abc import Callable
from typing import Any

from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph

#: A name, and an index for each dimension.
Key = tuple[Any, ...]


def itself(value: Any) -> Any:
    return value


class Graph:
    """A task's arguments are keys, numbers and lists of them. Anything else is bound to its function, since Dask would
    search it for keys and tasks."""

    def __init__(self, token: str) -> None:
        self.token = token
        self._tasks: dict[Key, tuple[Any, ...]] = {}
        self._dependencies: dict[int, Any] = {}

    def name(self, label: str) -> str:
        return f"pipec-{label}-{self.token}"

    def add(self, label: str, index: int, function: Callable[..., Any], *arguments: Any, rank: int = 1) -> Key:
        key = self.name(label), index, *[0] * (rank - 1)
        self._tasks[key] = (function, *arguments)
        return key

    def constant(self, label: str, index: int, value: Any) -> Key:
        return self.add(label, index, functools.partial(itself, value))

    def use(self, value: Delayed) -> Any:
        """Gives its key."""
        # All the blocks of a collection have one graph, which is merged once.
        self._dependencies.setdefault(id(value.__dask_graph__()), value)
        return value.key

    def build(self, label: str) -> HighLevelGraph:
        return HighLevelGraph.from_collections(self.name(label), self._tasks, list(self._dependencies.values()))

    def delayed(self, label: str, count: int) -> list[Delayed]:
        """The first tasks with that label."""
        graph, name = self.build(label), self.name(label)
        return [Delayed((name, index), graph, layer=name) for index in range(count)]
