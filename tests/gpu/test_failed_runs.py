"""A check fails in one tile of a kernel whose other tiles wait for that one. The run must end, and leave no trace."""

import numpy as np
import pipec
import pytest

TABLE = np.random.default_rng(0).permutation(1000).astype(np.int32)
PRELUDE = "input places: [i32]; input table: [i32]; input at: [i64]; let xs = table[places]\n"


def _sums_before(xp, xs):
    return xp.concatenate([xp.zeros(1, np.int64), xp.cumsum(xs)])


def _row_scans(xp, xs, at):
    sums = _sums_before(xp, xs)
    return sums[1:] - sums[at[xp.searchsorted(at, xp.arange(len(xs)), "right") - 1]]


def _row_sorts(xp, xs, at):
    return xp.sort(xp.searchsorted(at, xp.arange(len(xs)), "right") * len(TABLE) + xs) % len(TABLE)


STAGES = {
    "scan": ("cumsum(xs)", lambda xp, xs, _: xp.cumsum(xs)),
    "scan that fails in its operator": (
        "places |> scan((a, b) => if table[b] > table[a] { b } else { a }) |> map(i => table[i])",
        lambda xp, xs, _: xp.asarray(np.maximum.accumulate(xs if xp is np else xs.get())),
    ),
    "filter": ("xs |> filter(x => x % 3 == 0)", lambda _, xs, __: xs[xs % 3 == 0]),
    "filter and scan": ("xs |> filter(x => x % 3 == 0) |> cumsum", lambda xp, xs, _: xp.cumsum(xs[xs % 3 == 0])),
    "radix sort": ("table[places |> sort_by(i => table[i])]", lambda xp, xs, _: xp.sort(xs)),
    "merge sort": ("table[places |> sort_with((a, b) => table[a] - table[b] < 0)]", lambda xp, xs, _: xp.sort(xs)),
    "row sums": ("xs |> segments(at) |> map(sum)", lambda xp, xs, at: xp.diff(_sums_before(xp, xs)[at])),
    "row scans": ("xs |> segments(at) |> flat_map(cumsum)", _row_scans),
    "row sorts": ("xs |> segments(at) |> flat_map(sort)", _row_sorts),
}


@pytest.mark.parametrize("name", STAGES)
def test_a_good_run_follows_a_failed_one(machine, name):
    xp, (stage, reference), n = machine.xp, STAGES[name], machine.pick(gpu=50_000_017, sim=1100)
    rng = xp.random.default_rng(1)
    places, table = rng.integers(0, len(TABLE), n, np.int32), xp.asarray(TABLE)
    at = xp.sort(xp.concatenate([xp.asarray([0, n]), rng.integers(0, n // 3, n // 100)]))
    expected = reference(xp, table[places], at)
    f = machine.compile(f"{PRELUDE}output ys = {stage}")
    middle = [slice(n // 2, n // 2 + 1)]
    for spoilt in machine.pick(gpu=[*middle, slice(1), slice(n - 1, n), slice(7, n, 9001), slice(n)] * 4, sim=middle):
        bad = places.copy()
        bad[spoilt] = 123_456_789
        with pytest.raises(pipec.RunError, match="123456789"):
            f(places=bad, table=table, at=at)
        assert xp.array_equal(f(places=places, table=table, at=at)["ys"], expected)
