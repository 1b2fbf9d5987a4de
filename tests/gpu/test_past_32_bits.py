"""More than 2^32 stored items. Every item of each result is checked, a piece at a time to leave room for the arrays."""

import numpy as np
import pytest

LEAST_GPU_BYTES = 60 << 30


class Huge:
    def __init__(self, machine):
        self.xp, self.compile = machine.xp, machine.compile
        #: What the lengths, counts and positions under test must pass.
        self.limit = machine.pick(gpu=2**32, sim=2**11)
        self.length = self.limit + self.limit // 32 + 5
        self.piece = self.limit // 16

    def pieces(self, start=0, end=None):
        end = self.length if end is None else end
        return [slice(at, min(at + self.piece, end)) for at in range(start, end, self.piece)]

    def random(self, dtype):
        xs, rng = self.xp.empty(self.length, dtype), self.xp.random.default_rng(1)
        for piece in self.pieces():
            xs[piece] = rng.integers(0, np.iinfo(dtype).max + 1, piece.stop - piece.start, np.int32)
        return xs

    def assert_joins(self, whole, parts):
        end = 0
        for part in parts:
            assert self.xp.array_equal(whole[end : end + len(part)], part), f"from item {end}"
            end += len(part)
        assert end == len(whole)

    def counts(self, xs):
        return sum(self.xp.bincount(xs[piece].astype(np.int32), minlength=1 << 16) for piece in self.pieces())

    def neighbours(self, xs):
        """Pieces of `xs[:-1]` and `xs[1:]`, and the latter's positions."""
        return ((xs[piece.start - 1 : piece.stop - 1], xs[piece], piece) for piece in self.pieces(1))

    def sums_before(self, xs, positions):
        sums, carried = self.xp.zeros(len(positions), np.uint64), 0
        for piece in self.pieces():
            running = self.xp.cumsum(xs[piece], dtype=np.uint64) + np.uint64(carried)
            inside = (positions > piece.start) & (positions <= piece.stop)
            sums[inside] = running[positions[inside] - piece.start - 1]
            carried = int(running[-1])
        return sums

    def offsets(self, shape):
        if shape == "one huge row":
            return self.xp.asarray([0, 3, 3, self.limit + 10, self.length - 1, self.length])
        inner = self.xp.random.default_rng(2).integers(0, self.length, self.length // 100)
        return self.xp.concatenate([self.xp.asarray([0]), self.xp.sort(inner), self.xp.asarray([self.length])])


@pytest.fixture
def huge(machine):
    if machine.device == "gpu" and machine.xp.cuda.Device().mem_info[0] < LEAST_GPU_BYTES:
        pytest.skip("the GPU has too little free memory")
    return Huge(machine)


@pytest.mark.parametrize(
    ("stage", "combine"),
    [
        ("cumsum", lambda a, b: a + b),
        ("scan((a, b) => if b & 1 == 1 { b } else { a + b })", lambda a, b: a * (1 - (b & 1)) + b),
    ],
    ids=["sums", "sums that start again at odd items"],
)
def test_scan(huge, stage, combine):
    xs = huge.random(np.uint8)
    ys = huge.compile(f"input xs: [u8]; output ys = xs |> {stage}")(xs=xs)["ys"]
    assert (len(ys), ys[0]) == (huge.length, xs[0])
    for before, after, piece in huge.neighbours(ys):
        assert huge.xp.array_equal(after, combine(before, xs[piece])), piece


def test_filter(huge):
    xs = huge.random(np.uint8)
    result = huge.compile("""
        input xs: [u8]
        output kept = xs |> filter(x => x != 0)
        output gaps = xs |> positions(x => x == 0)
    """)(xs=xs)
    assert len(result["kept"]) > huge.limit
    huge.assert_joins(result["kept"], (xs[piece][xs[piece] != 0] for piece in huge.pieces()))
    huge.assert_joins(result["gaps"], (huge.xp.flatnonzero(xs[piece] == 0) + piece.start for piece in huge.pieces()))


@pytest.mark.parametrize("keys", ["even", "nearly all equal"])
@pytest.mark.parametrize("stage", ["sort", "sort_with((a, b) => max(a, b) != a)"])
def test_sort(huge, stage, keys):
    xs = huge.random(np.uint16)
    if keys == "nearly all equal":
        for piece in huge.pieces():
            xs[piece] = huge.xp.where(xs[piece] % 101 == 0, xs[piece], np.uint16(0x1234))
        assert huge.counts(xs).max() > huge.limit
    ys = huge.compile(f"input xs: [u16]; output ys = xs |> {stage}")(xs=xs)["ys"]
    assert len(ys) == huge.length
    assert all((before <= after).all() for before, after, _ in huge.neighbours(ys))
    assert huge.xp.array_equal(huge.counts(ys), huge.counts(xs))


@pytest.mark.parametrize("stage", ["sort_by(x => x & 3)", "sort_with((a, b) => max(a & 3, b & 3) != a & 3)"])
def test_sort_is_stable(huge, stage):
    xs = huge.random(np.uint8)
    ys = huge.compile(f"input xs: [u8]; output ys = xs |> {stage}")(xs=xs)["ys"]
    huge.assert_joins(ys, (xs[piece][xs[piece] & 3 == key] for key in range(4) for piece in huge.pieces()))


@pytest.mark.parametrize("shape", ["one huge row", "many rows"])
def test_row_sums(huge, shape):
    xs, offsets = huge.random(np.uint8), huge.offsets(shape)
    f = huge.compile("input xs: [u8]; input at: [i64]; output sums = xs |> segments(at) |> map(sum)")
    assert huge.xp.array_equal(f(xs=xs, at=offsets)["sums"], huge.xp.diff(huge.sums_before(xs, offsets)))


@pytest.mark.parametrize("width", [32, 1000])
def test_sums_of_rows_of_one_width(huge, width):
    xs = huge.random(np.uint8)
    offsets = huge.xp.minimum(huge.xp.arange(0, huge.length + width, width), huge.length)
    sums = huge.compile(f"input xs: [u8]; output sums = xs |> chunks({width}) |> map(sum)")(xs=xs)["sums"]
    assert huge.xp.array_equal(sums, huge.xp.diff(huge.sums_before(xs, offsets)))


@pytest.mark.parametrize("shape", ["one huge row", "many rows"])
def test_row_scans(huge, shape):
    xs, offsets = huge.random(np.uint8), huge.offsets(shape)
    f = huge.compile("input xs: [u8]; input at: [i64]; output ys = xs |> segments(at) |> flat_map(r => scan(r, +))")
    ys = f(xs=xs, at=offsets)["ys"]
    assert (len(ys), ys[0]) == (huge.length, xs[0])
    for before, after, piece in huge.neighbours(ys):
        carried = before.copy()
        carried[offsets[(offsets >= piece.start) & (offsets < piece.stop)] - piece.start] = 0
        assert huge.xp.array_equal(after, carried + xs[piece]), piece
