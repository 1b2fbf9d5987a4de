"""A reduction of windows costs the same for any length, and a rolling median takes little memory."""

import math
import re

import numpy as np
import pipec
import pytest
from numpy.lib.stride_tricks import sliding_window_view as windows

RANDOM = np.random.default_rng(2)
# Lengths of the array and of a window: no windows, one, whole blocks, and a last block of one or of all but one.
SIZES = [(0, 1), (4, 5), (5, 5), (9, 1), (20, 2), (59, 20), (60, 20), (58, 20), (3000, 700)]


def composed(maps):
    """Of `x => a * x + b`, which do not commute."""
    a, b = np.ones(len(maps), "i8"), np.zeros(len(maps), "i8")
    for x in maps.T:
        a, b = a * (x | 1), b * (x | 1) + x
    return b


REDUCTIONS = {
    "sum(w)": lambda w: w.sum(1),
    "max(w) - min(w) + w[0]": lambda w: np.ptp(w, 1) + w[:, 0],
    "mean(w)": lambda w: w.mean(1),
    "variance(f32(w))": lambda w: w.var(1),
    "std(w)": lambda w: w.std(1),
    "w |> filter(x => x > 0) |> map(x => x * x) |> sum": lambda w: (np.maximum(w, 0) ** 2).sum(1),
    "sum(w - max(xs))": lambda w: (w - w.max(initial=-99)).sum(1),
    "if w[0] > 0 { max(w) } else { 0 }": lambda w: np.where(w[:, 0] > 0, w.max(1), 0),
    "reduce(w |> map(x => (x | 1, x)), (f, g) => (f.0 * g.0, f.1 * g.0 + g.1)).1": composed,
}


def windows_of(xs, n):
    return windows(xs, n) if len(xs) >= n else np.zeros((0, n), xs.dtype)


def has_loop_for_each_window(source):
    """Whether some nested pass only reduces."""
    text = pipec.emit(source, "fused")
    passes = re.findall(r"^( +)\S.*= pass .*\n((?:\1 .*\n)*)", text, re.MULTILINE)
    return any("scan" not in body and "store" not in body for _, body in passes)


def test_the_search_for_loops_finds_one():
    assert has_loop_for_each_window("input xs: [i64]; output o = xs |> windows(1000) |> map(w => fold(w, 0, -))")


@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_reductions(program, reduction):
    assert not has_loop_for_each_window(f"input xs: [i64]; output o = xs |> windows(1000) |> map(w => {reduction})")
    f = program(f"input xs: [i64]; input n: i64; output o = xs |> windows(n) |> map(w => {reduction})")
    for length, n in SIZES:
        xs = RANDOM.integers(-50, 50, length)
        np.testing.assert_allclose(f(xs=xs, n=n)["o"], REDUCTIONS[reduction](windows_of(xs, n)), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("reduction", ["mean(w)", *list(REDUCTIONS)[-2:]])
def test_windows_inside_rows(program, reduction):
    script = f"input m: [[i64]]; input n: i64; output o = m |> map(xs => xs |> windows(N) |> map(w => {reduction}))"
    assert not has_loop_for_each_window(script.replace("N", "1000"))
    rows = [RANDOM.integers(-50, 50, length) for length in (0, 19, 20, 39, 40, 41, 500)]
    for row, got in zip(rows, program(script.replace("N", "n"))(m=rows, n=20)["o"], strict=True):
        np.testing.assert_allclose(got, REDUCTIONS[reduction](windows_of(row, 20)))


def test_zipped_arrays_and_two_lengths(program):
    source = """input a: [i64]; input b: [i64]
        output dots = zip(a, b) |> windows(1000) |> map(w => dot(w.0, w.1))
        output gaps = zip(windows(a, 1000), windows(drop(b, 980), 20)) |> map((slow, fast) => sum(slow) - sum(fast))"""
    assert not has_loop_for_each_window(source)
    a, b = RANDOM.integers(-50, 50, (2, 2500))
    got = program(source)(a=a, b=b)
    assert (got["dots"] == windows(a * b, 1000).sum(1)).all()
    assert (got["gaps"] == windows(a, 1000).sum(1) - windows(b[980:], 20).sum(1)).all()


def test_what_depends_on_the_place_in_the_window_is_not_scanned(program):
    f = program("""input xs: [i64]; input taps: [i64]; let ws = windows(xs, len(taps))
        output dots = ws |> map(w => dot(w, taps)); output tops = ws |> map(argmax)
        output above = ws |> map(w => count(w, x => x > w[0]))""")
    xs, taps = RANDOM.integers(-50, 50, 200), RANDOM.integers(-5, 5, 30)
    got, ws = f(xs=xs, taps=taps), windows(xs, 30)
    assert (got["dots"] == ws @ taps).all() and (got["tops"] == ws.argmax(1)).all()
    assert (got["above"] == (ws > ws[:, :1]).sum(1)).all()


def test_short_windows_are_straight_code():
    text = pipec.emit("input xs: [f32]; output o = xs |> windows(16) |> map(max)", "fused")
    assert text.count("= pass") == 1 and text.count("= load") == 16


@pytest.mark.parametrize(("kind", "bound"), [("f4", 2**-20), ("f8", 2**-46)])
def test_a_total_holds_only_its_own_window(program, kind, bound):
    xs = RANDOM.random(5000).astype(kind)
    xs[[100, 1500, 3000]] = 1e30, np.inf, np.nan
    got = program(f"input xs: [f{8 * int(kind[1])}]; output o = xs |> windows(600) |> map(sum)")(xs=xs)["o"]
    np.testing.assert_allclose(got, [math.fsum(w) for w in windows(xs, 600)], rtol=bound)


def test_only_a_window_that_is_read_can_fail(program):
    f = program("""input xs: [i64]; input k: i64
        output o = xs |> windows(20) |> map(w => sum(100 // w) // w[0]) |> take(k)""")
    xs = np.array([1] * 50 + [0] + [1] * 30)
    assert list(f(xs=xs, k=31)["o"]) == [2000] * 31
    with pytest.raises(pipec.Error, match="by zero"):
        f(xs=xs, k=32)
    whole = program("input xs: [i64]; output o = xs |> windows(20) |> map(w => sum(100 // w) // w[0])")
    assert list(whole(xs=xs[:50])["o"]) == [2000] * 31


def test_indexed_windows_of_any_length(program):
    f = program("input xs: [i64]; input n: i64; output o = tabulate(5, i => sum(tabulate(n, j => xs[i + j])))")
    assert list(f(xs=np.arange(44), n=40)["o"]) == [780 + 40 * i for i in range(5)]
    assert list(f(xs=np.arange(0), n=0)["o"]) == [0] * 5


def test_windows_of_a_huge_generated_array_take_no_memory(program):
    f = program("input n: i64; output o = range(n) |> windows(100) |> map(sum) |> take(50)")
    for n in (200, 10**15):
        assert list(f(n=n)["o"]) == [4950 + 100 * i for i in range(50)]


RANKS = {
    "median(w)": lambda w: np.median(w, 1),
    "quantile(w, 0.3)": lambda w: np.quantile(w, 0.3, 1),
    "sum(top_k(w, 2))": lambda w: np.sort(w, 1)[:, -2:].sum(1),
    "median(w) - mean(w)": lambda w: np.median(w, 1) - w.mean(1),
    "sort_by(w, abs)[0]": lambda w: w[np.arange(len(w)), abs(w).argmin(1)],
}


@pytest.mark.parametrize("rank", RANKS)
def test_ranks(program, rank):
    source = f"input xs: [f64]; input n: i64; output o = xs |> windows(n) |> map(w => {rank})"
    assert len(re.findall(r"^%.* = sort ", pipec.emit(source, "fused"), re.MULTILINE)) == 1
    for length, n in [*SIZES, (16, 3), (17, 17), (64, 9)]:
        xs = RANDOM.integers(-50, 50, length).astype("f8")
        got = program(source)(xs=xs, n=n)["o"]
        np.testing.assert_allclose(got, RANKS[rank](windows(xs, n)) if length >= n else [], atol=1e-9)


def test_a_rolling_median_of_long_windows(program):
    """All its windows together have 2 * 10 ** 10 items."""
    xs = np.arange(300_000, dtype="f4")
    xs[250_000] = np.nan
    got = program("input xs: [f32]; output o = xs |> windows(100_001) |> map(median)")(xs=xs)["o"]
    assert (got[:150_000] == xs[50_000:200_000]).all() and np.isnan(got[150_000:]).all()
