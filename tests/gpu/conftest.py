"""Each check runs at full size on a GPU, where there is one, and in miniature on the simulator."""

import contextlib
import ctypes
import faulthandler
import gc
import sys
from dataclasses import dataclass
from types import ModuleType

import numpy as np
import pipec
import pytest

SECONDS_FOR_A_CHECK = 300
TINY_TILES = {
    "threads": 32,
    "scan_threads": 32,
    "row_threads": 32,
    "merge_threads": 32,
    "max_items_per_thread": 2,
    "merge_bytes_per_thread": 8,
    "radix_least_items": 100,
    "radix_threads": 256,
    "radix_bytes_per_thread": 8,
    "least_row_share": 50,
    "longest_uncut_row": 40,
}


@dataclass(frozen=True)
class Machine:
    device: str
    xp: ModuleType  # CuPy or NumPy.

    def pick(self, *, gpu, sim):
        return gpu if self.device == "gpu" else sim

    def compile(self, script, **options):
        return pipec.compile(script, device=self.device, tune=self.pick(gpu={}, sim=TINY_TILES), cache=False, **options)

    def own_stream(self):
        return self.xp.cuda.Stream(non_blocking=True) if self.device == "gpu" else contextlib.nullcontext()


def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


@pytest.fixture(params=["sim", "gpu"] if has_gpu() else ["sim"])
def machine(request):
    """Ends the process if the check hangs, since a kernel cannot be interrupted."""
    faulthandler.dump_traceback_later(SECONDS_FOR_A_CHECK, exit=True, file=sys.__stderr__)
    if request.param == "sim":
        yield Machine("sim", np)
    else:
        cupy = pytest.importorskip("cupy")
        yield Machine("gpu", cupy)
        gc.collect()
        cupy.get_default_memory_pool().free_all_blocks()
    faulthandler.cancel_dump_traceback_later()
