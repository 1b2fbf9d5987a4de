"""Totals by slot and by group against exact arithmetic, and searches against NumPy's."""

import functools
import math

import numpy as np
import pipec
import pytest
from conftest import has_gpu

RANDOM = np.random.default_rng(1)


@pytest.fixture(scope="module", params=["cpu", "sim", *(["gpu"] if has_gpu() else [])])
def device(request):
    """A function that compiles for the device, and a number of items that it soon gets through."""
    size = {"cpu": 200_001, "sim": 9_001, "gpu": 2_000_003}[request.param]
    return functools.cache(functools.partial(pipec.compile, device=request.param)), size


def spoilt(values, specials):
    values[RANDOM.integers(len(values), size=5 * len(specials))] = specials * 5
    return values


FLOATS = {
    "normal": lambda n, info: RANDOM.normal(size=n),
    "every exponent": lambda n, info: np.ldexp(
        RANDOM.normal(size=n), RANDOM.integers(info.minexp - 30, info.maxexp - 30, n)
    ),
    "subnormal": lambda n, info: RANDOM.integers(-99, 99, n) * float(info.smallest_subnormal),
    "an outlier that no sample sees": lambda n, info: np.where(np.arange(n) == n - 2, info.max / 2, RANDOM.random(n)),
    "nearly all zero": lambda n, info: spoilt(np.zeros(n), [1e-30, 0.1]),
    "not finite": lambda n, info: spoilt(RANDOM.normal(size=n), [np.inf, -np.inf, np.nan, np.inf]),
}
SLOTS = {
    "few": lambda n: RANDOM.integers(0, 5, n) * 37,
    "many": lambda n: RANDOM.integers(0, n // 2, n),
    "one frequent": lambda n: RANDOM.integers(0, n // 2, n) * (RANDOM.random(n) < 0.3),
    "far apart": lambda n: RANDOM.integers(0, 50, n) * (n // 26),
}


def rows_of(slots, values):
    """The slots that are used, and the values of each."""
    order = np.argsort(slots, kind="stable")
    used, starts = np.unique(slots[order], return_index=True)
    return used, np.split(values[order], starts[1:])


def assert_are_sums(found, rows):
    """Far within the language's bound: they are all but correctly rounded."""
    rows = [row.tolist() for row in rows]
    finite = [all(map(math.isfinite, row)) for row in rows]
    exact = np.array([math.fsum(row) if is_finite else sum(row) for row, is_finite in zip(rows, finite, strict=True)])
    slack = np.array([sum(map(abs, row)) * float(np.finfo(found.dtype).eps) * 2 for row in rows])
    np.testing.assert_array_equal(found[~np.array(finite)], exact[~np.array(finite)])
    assert (abs(found[finite] - exact[finite]) <= slack[finite]).all()


@pytest.mark.parametrize("floats", FLOATS)
@pytest.mark.parametrize("type_", ["f32", "f64"])
def test_sums_into_many_slots(device, type_, floats):
    program, n = device
    run = program(f"input at: [i64]; input xs: [{type_}]; input n: i64; output sums = reduce_by_index(at, xs, n, +, 0)")
    info = np.finfo(f"float{type_[1:]}")
    at, xs = SLOTS["one frequent"](n) // 8, FLOATS[floats](n, info).astype(info.dtype)
    sums = run(at=at, xs=xs, n=n)["sums"]
    used, rows = rows_of(at, xs)
    assert_are_sums(sums[used], rows)
    assert not np.delete(sums, used).any()
    assert run(at=at, xs=xs, n=n)["sums"].tobytes() == sums.tobytes()


def test_other_operators_into_many_slots(device):
    program, n = device
    run = program("""input at: [i64]; input xs: [f32]; input bytes: [i8]; input n: i64
        let op = (a, b) => (min(a.0, b.0), max(a.1, b.1), a.2 + b.2, min(a.3, b.3), a.4 & b.4, a.5 + b.5)
        let items = zip(xs, f64(xs), bytes, bytes, bytes > -99, xs)
        let slots = reduce_by_index(at, items, n, op, (f32(1), -1.0, i8(3), i8(50), true, f32(-0.0)))
        output low = slots.0; output high = slots.1; output wrapped = slots.2; output least = slots.3
        output every = slots.4; output is_empty = 1 / slots.5 == -inf""")
    at, bytes_ = SLOTS["many"](n), RANDOM.integers(-128, 128, n, np.int8)
    xs = FLOATS["not finite"](n, None).astype(np.float32)
    found = run(at=at, xs=xs, bytes=bytes_, n=n)
    for name, op, values, init in [
        ("low", np.minimum, xs, 1),
        ("high", np.maximum, xs, -1),
        ("wrapped", np.add, bytes_, 3),
        ("least", np.minimum, bytes_, 50),
        ("every", np.logical_and, bytes_ > -99, True),
    ]:
        expected = np.full(n, init, values.dtype)
        with np.errstate(invalid="ignore"):
            op.at(expected, at, values)
        np.testing.assert_array_equal(found[name], expected, name)
    np.testing.assert_array_equal(found["is_empty"], np.bincount(at, minlength=n) == 0)


GROUPS = """input keys: [i64]; input xs: [f64]; input ys: [f32]; input kept: [bool]
    let groups = zip(keys, xs, ys, kept) |> filter(r => r.3) |> map(r => (r.0 - 7, r.1, r.2)) |> group_by(r => r.0)
    let report = groups
      |> map((k, g) => (k, len(g), sum(g.1), sum(filter(g.2, y => y > 0)), mean(g.2), min(g.1), max(g.2)))
    output key = report.0; output length = report.1; output total = report.2; output positive = report.3
    output average = report.4; output low = report.5; output high = report.6"""


@pytest.mark.parametrize(
    ("slots", "floats"),
    [("few", "not finite"), ("many", "normal"), ("one frequent", "every exponent"), ("far apart", "normal")],
)
def test_groups_after_a_filter(device, slots, floats):
    program, n = device
    keys, kept = SLOTS[slots](n // 4), RANDOM.random(n // 4) < 0.7
    xs, ys = FLOATS[floats](n // 4, np.finfo(np.float64)), RANDOM.normal(size=n // 4).astype(np.float32)
    # The keys of the other items would need a sort.
    found = program(GROUPS)(keys=np.where(kept, keys, 1 << 50), xs=xs, ys=ys, kept=kept)
    used, x_rows = rows_of(keys[kept], xs[kept])
    _, y_rows = rows_of(keys[kept], ys[kept])
    np.testing.assert_array_equal(found["key"], used - 7)
    np.testing.assert_array_equal(found["length"], [len(row) for row in x_rows])
    assert_are_sums(found["total"], x_rows)
    assert_are_sums(found["positive"], [row[row > 0] for row in y_rows])
    np.testing.assert_allclose(found["average"], [row.mean(dtype=np.float64) for row in y_rows], rtol=2e-7)
    np.testing.assert_array_equal(found["low"], [row.min() for row in x_rows])
    np.testing.assert_array_equal(found["high"], [row.max() for row in y_rows])


@pytest.mark.parametrize("keys", [[], [5, 1 << 50, 5]], ids=["none", "too wide for slots"])
def test_groups_that_take_no_table(device, keys):
    ones = np.ones(len(keys) + 1)
    found = device[0](GROUPS)(keys=[*keys, 0], xs=ones, ys=ones.astype(np.float32), kept=[True] * len(keys) + [False])
    assert found["total"].tolist() == ([2, 1] if keys else [])


def test_a_rejected_item_fails_no_check(device):
    program, n = device
    run = program("""input xs: [i32]
        output totals = xs |> filter(x => x > 0) |> map(x => 60 // x)
          |> group_by(x => x) |> map((_, g) => sum(120 // g))""")
    xs = RANDOM.integers(0, 4, n, np.int32)
    assert run(xs=xs)["totals"].tolist() == [2 * x * (xs == x).sum() for x in (3, 2, 1)]


@pytest.mark.parametrize("share", [0.01, 0.9])
@pytest.mark.parametrize("step", [1, 2], ids=["dense", "strided"])
def test_columns_that_only_kept_items_need(device, share, step):
    program, n = device
    chance, xs = RANDOM.random(n).astype(np.float32), RANDOM.integers(1, 99, step * n)[::step]
    kept = """input chance: [f32]; input xs: [i64]; input share: f32
        let kept = filter(zip(chance, xs), (c, _) => c < share).1; """
    inputs, expected = {"chance": chance, "xs": xs, "share": share}, xs[chance < np.float32(share)]
    assert program(kept + "output y = sum(99 // kept)")(**inputs)["y"] == (99 // expected).sum()
    np.testing.assert_array_equal(program(kept + "output y = kept")(**inputs)["y"], expected)


TABLES = {
    "even": lambda n: RANDOM.random(n),
    "skewed": lambda n: np.exp(RANDOM.normal(size=n) * 20),
    "repeated": lambda n: RANDOM.integers(-2, 3, n) * 1.0,
    "all equal": np.ones,
    "not finite": lambda n: spoilt(RANDOM.normal(size=n), [np.inf, -np.inf, np.nan, 1.7e308, -1.7e308, -0.0, 0.0]),
    "tiny": lambda n: RANDOM.integers(0, 9, n) * 5e-324,
    "one item": lambda n: np.ones(1),
    "empty": lambda n: np.ones(0),
}


@pytest.mark.parametrize("table", TABLES)
def test_many_searches(device, table):
    program, n = device
    run = program("""input sorted: [f64]; input xs: [f64]
        output low = lower_bound(sorted, xs); output high = xs |> map(x => upper_bound(sorted, x))
        output found = binary_search(sorted, xs); output counts = histogram(xs, sorted)""")
    ordered = np.sort(TABLES[table](n // 8))
    xs = np.concatenate([ordered, np.nextafter(ordered, 9), TABLES["not finite"](n // 8)])
    found = run(sorted=ordered, xs=xs)
    low, high = np.searchsorted(ordered, xs), np.searchsorted(ordered, xs, "right")
    np.testing.assert_array_equal(found["low"], low)
    np.testing.assert_array_equal(found["high"], high)
    np.testing.assert_array_equal(found["found"], low < high)
    np.testing.assert_array_equal(found["counts"], np.bincount(high, minlength=len(ordered) + 1)[1:-1])


def test_many_searches_of_integers_that_floats_cannot_tell_apart(device):
    program, n = device
    run = program("input sorted: [i64]; input xs: [i64]; output at = lower_bound(sorted, xs)")
    ordered, xs = np.sort(RANDOM.integers(0, 9999, n // 8) + (1 << 62)), RANDOM.integers(-9, 10009, n // 8) + (1 << 62)
    np.testing.assert_array_equal(run(sorted=ordered, xs=xs)["at"], np.searchsorted(ordered, xs))
