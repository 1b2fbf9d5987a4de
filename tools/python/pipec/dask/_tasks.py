"""The tasks that run the parts of a script. Each holds a recipe, so only a worker that runs it compiles it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._program import Arrays, _Recipe, _restore
from ._blocks import Layout, assemble, check_size, is_cupy


class State(NamedTuple):
    bits: tuple[bytes, ...]
    #: The chunks' library, which only the workers know for sure.
    arrays: Arrays


class Ran(NamedTuple):
    state: State
    outputs: dict[str, Any]
    #: Of the chunk.
    length: int
    device: str

    def detached(self, column: Any) -> Any:
        """In memory that Dask can count, and that is freed when Dask drops or spills it. A program for the CPU keeps
        that of its results for later runs, and a filter's result has room for all of its input."""
        return column.copy() if self.device != "gpu" or 2 * len(column) < self.length else column


@dataclass(frozen=True)
class Part:
    recipe: _Recipe
    #: Those of the inputs that are the same for every task, in the order of its last arguments.
    names: tuple[str, ...]

    def run(self, inputs: dict[str, Any], shared: Sequence[Any], arrays: Arrays | None) -> dict[str, Any]:
        program = _restore(self.recipe)
        inputs = {name: value for name, value in inputs.items() if name in program.inputs}
        return program.run(inputs | dict(zip(self.names, shared, strict=True)), arrays=arrays)


def run_chunk(
    part: Part,
    layouts: dict[str, tuple[Layout, slice]],
    sizes: Sequence[int] | None,
    is_last: bool,
    blocks: list[Any],
    offset: int | None,
    before: State | None,
    *shared: Any,
) -> Ran:
    for block, size in zip(blocks, sizes or (), strict=False):
        check_size(block, size)
    inputs = {name: assemble(layout, blocks[own]) for name, (layout, own) in layouts.items()}
    inputs |= {"$offset": offset, "$last": is_last}
    if before is not None:
        inputs["$before"] = before.bits
    arrays: Arrays = "cupy" if any(map(is_cupy, blocks)) else "numpy"
    outputs = part.run(inputs, shared, arrays)
    return Ran(State(outputs.pop("$state"), arrays), outputs, max(map(len, blocks)), _restore(part.recipe).device)


def combine(part: Part, is_brief: bool, states: list[Ran | State], *shared: Any) -> State:
    """From left to right."""
    total, *rest = map(state_of, states)
    for state in rest:
        bits = part.run({"$left": total.bits, "$right": state.bits, "$brief": is_brief}, shared, None)["$state"]
        total = State(bits, "cupy" if "cupy" in (total.arrays, state.arrays) else "numpy")
    return total


def state_of(result: Ran | State) -> State:
    return result.state if isinstance(result, Ran) else result


def finish(part: Part, arrays: Arrays | None, result: Ran | State | None, *shared: Any) -> dict[str, Any]:
    """`arrays` is for when there is no state to name them."""
    if result is None:
        return part.run({}, shared, arrays)
    state = state_of(result)
    return part.run({"$state": state.bits}, shared, state.arrays)


def count(firsts: dict[str, int], blocks: list[Any]) -> dict[str, int]:
    """The length of each large input in a chunk, which is that of its first source."""
    return {name: len(blocks[source]) for name, source in firsts.items()}


def add_counts(*counts: dict[str, int]) -> dict[str, int]:
    return {name: sum(own[name] for own in counts) for name in counts[0]}


def longest(counts: dict[str, int]) -> int:
    return max(counts.values())
