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

    def live_bytes(self):
        return sum(block().size for block in self.blocks if block() is not None)


def sorter(pool):
    source = b"input n: i64; output ys = range(n) |> map(i => -i) |> sort"
    call = _native.create_call(_native.compile(source, b"", "--device=cpu"), 0, pool.allocate, True, print)

    def run(count):
        _, (block, offset, length) = _native.run(call, [count], GPU * 2, list)
        return np.frombuffer(block, np.int64, length, offset)

    return run


def test_a_run_takes_its_memory_from_a_pool_and_keeps_little():
    pool = Pool()
    run = sorter(pool)
    counts = (1000, 0, 3, 3, 1000, 1000)
    results = [run(count) for count in counts]
    assert [ys.tolist() for ys in results] == [list(range(1 - count, 1)) for count in counts]
    assert len({ys.ctypes.data for ys in results}) == len(counts)

    asked = len(pool.blocks)
    run(1000)
    assert len(pool.blocks) == asked + 1

    ys = run(1 << 20)
    assert ys.nbytes <= pool.live_bytes() < ys.nbytes + (1 << 20)
    pool.is_full = True
    with pytest.raises(MemoryError, match="the pool is full"):
        run(5)
    pool.is_full = False
    assert len(run(5)) == 5
    del run, ys, results
    assert pool.live_bytes() == 0


def test_an_empty_tensor_of_dlpack_has_no_address():
    assert _native.read_dlpack(_native.make_dlpack(None, 4096, (0,), "f32", 0)) == (0, 4, "f32", (0,), (1,))


def test_a_capsule_of_dlpack_holds_its_owner():
    owner = np.zeros(3)
    watch, capsule = weakref.ref(owner), _native.make_dlpack(owner, 4096, (3,), "bf16", 0)
    del owner
    assert (_native.read_dlpack(capsule), watch() is not None) == ((4096, 2, "bf16", (3,), (1,)), True)
    del capsule
    assert watch() is None
