"""What a whole job is, and the parts that jobs are written with."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

Tensor = Any
#: Gives 2 to a power at full size, and less in a smaller run.
Size = Callable[[int], int]
#: Takes the script's inputs by name, and gives its outputs in their order.
Peer = Callable[..., Any]

EAGER = "PyTorch"
COMPILED = "torch.compile"


@dataclass(frozen=True)
class Job:
    name: str
    title: str
    inputs: Callable[[Size], dict[str, Any]]
    #: All results are compared with that of `EAGER`. On the CPU, it is the only one that runs.
    peers: Mapping[str, Peer]
    #: At full size on a GPU, and the peer that it was set against.
    target: tuple[float, str] = (0, EAGER)
    #: For floats, the norm of the difference over that of the result.
    tolerance: float = 1e-4
    #: The share of integers that may differ, where the peers break ties in no particular way.
    ties: float = 0
    #: If it is not the job's name.
    script: str = ""
    #: A peer that does only a part of the job, and so is timed but not compared.
    does_less: str = ""

    @property
    def path(self) -> Path:
        return Path(__file__).parent / "scripts" / f"{self.script or self.name}.pipe"


def compiled(function: Peer) -> Peer:
    """Waits for its first call, since `torch.compile` takes seconds to import its compiler."""

    @functools.cache
    def get() -> Any:
        fast = torch.compile(function, dynamic=False, fullgraph=True)
        # Jobs and sizes share functions, and each shape counts as a compile.
        torch._dynamo.config.recompile_limit = 256
        return fast

    return lambda *arguments, **inputs: get()(*arguments, **inputs)


def both(function: Peer) -> dict[str, Peer]:
    return {EAGER: function, COMPILED: compiled(function)}


def cuda_kernel(name: str, block: int, file: str = "") -> Callable[..., None]:
    """A kernel in kernels/, in a file of its name unless one is given. Call it with a number of threads and then its
    tensors and integers.
    """

    @functools.cache
    def get() -> Any:
        import cupy

        return cupy.RawKernel((Path(__file__).parent / "kernels" / f"{file or name}.cu").read_text(), name)

    def launch(threads: int, *arguments: Tensor | int) -> None:
        # CuPy passes an `int` as 64 bits, which suits a pointer too.
        words = tuple(value if isinstance(value, int) else value.data_ptr() for value in arguments)
        get()((-(-threads // block),), (block,), words)

    return launch


def in_batches(function: Callable[[Tensor], Tensor], rows: Tensor, items_per_row: int) -> Tensor:
    """For eager code whose temporaries would not fit a GPU's memory, or a CPU's cache, all at once."""
    items = 1 << (27 if rows.is_cuda else 20)
    return torch.cat([function(batch) for batch in rows.split(max(items // items_per_row, 1))])
