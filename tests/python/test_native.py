"""The parts of the native module that only GPU arrays reach, on the host's memory."""

import weakref

import numpy as np
import pytest
from pipec import _native

GPU = b"\2"


class Pool:
    def __init__(self):
        self.blocks = []
        self.is_full = False

    def allocate(self, size, _gpu):
        if self.is_full:
            raise MemoryError("the pool is full")
        block = np.empty(size, np.uint8)
        self.blocks.append(weakref.ref(block))
        return block, block.ctypes.data

    def live(self):
        return sum(block() is not None for block in self.blocks)


def test_a_run_takes_all_its_memory_from_a_pool_and_keeps_none():
    pool, source = Pool(), b"input n: i64; output ys = range(n) |> map(i => -i) |> sort"
    call = _native.create_call(_native.compile(source, b"", "--device=cpu"), 0, pool.allocate, print)
    for count in (1000, 0, 3):
        _, (block, offset, length) = _native.run(call, [count], GPU * 2)
        assert np.frombuffer(block, np.int64, length, offset).tolist() == list(range(1 - count, 1))
        assert pool.live() == 1
    del block
    assert (pool.live(), len(pool.blocks) > 3) == (0, True)

    pool.is_full = True
    with pytest.raises(MemoryError, match="the pool is full"):
        _native.run(call, [5], GPU * 2)
    pool.is_full = False
    assert _native.run(call, [5], GPU * 2)[0] == 5


def test_a_capsule_of_dlpack_holds_its_owner():
    owner = np.zeros(3)
    watch, capsule = weakref.ref(owner), _native.make_dlpack(owner, 4096, 3, "bf16", 0)
    del owner
    assert (_native.read_dlpack(capsule), watch() is not None) == ((4096, 2, "bf16", (3,), (1,)), True)
    del capsule
    assert watch() is None
