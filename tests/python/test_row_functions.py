"""Whole row functions against NumPy, at widths that give a row some lanes, a warp, a block and a crew of blocks."""

import functools

import numpy as np
import pipec
import pytest
from conftest import has_gpu

# With blocks and rounds this small, a few thousand items need a crew, and several rounds.
TINY = {"team_block": 64, "small_team_block": 64, "most_team_items": 8, "team_prefetch_items": 2000}
MACHINES = {"cpu": ("cpu", None), "sim": ("sim", TINY)}
if has_gpu():
    MACHINES |= {"gpu": ("gpu", None), "tiny gpu": ("gpu", TINY)}
SHAPES = [(5, 1), (70, 4), (33, 6), (9, 37), (5, 128), (3, 260), (4, 1001), (2, 3400)]
LARGE_SHAPES = [(3000, 24), (700, 1024), (300, 4099), (200, 32768), (70, 131072), (3, 300001)]


def stable_order(keys):
    return np.argsort(keys, kind="stable")


def softmax(row):
    weights = np.exp(row - row.max())
    return weights / weights.sum()


# The items' type, the function in Pipe, and the same in NumPy. `gain` has an item for each of a row's.
FUNCTIONS = {
    "softmax": ("f32", "{ let e = exp(row - max(row)); e / sum(e) }", softmax),
    "half softmax": ("f16", "{ let e = exp(f32(row) - max(row)); f16(e / sum(e)) }", softmax),
    "norm": (
        "f32",
        "(row - mean(row)) / sqrt(variance(row) + 1) * take(gain, len(row))",
        lambda row: (row - row.mean()) / np.sqrt(row.var() + 1) * np.arange(len(row)),
    ),
    "log of sum": ("f64", "{ let top = max(row); log(sum(exp(row - top))) + top }", np.logaddexp.reduce),
    "argmax": ("i16", "argmax(row)", np.argmax),
    "bytes": ("u8", "reverse(row) - min(row)", lambda row: row[::-1] - row.min()),
    "ordered": ("i32", "reduce(row, (a, b) => if b > 0 { b } else { a })", lambda row: [row[0], *row[row > 0]][-1]),
    "shares": ("f32", "cumsum(abs(row)) / (sum(abs(row)) + 1)", lambda row: abs(row).cumsum() / (abs(row).sum() + 1)),
    "scans": ("i32", "scan(cumsum(row), max)", lambda row: np.maximum.accumulate(row.cumsum())),
    "backwards": ("i64", "reverse(cumsum(reverse(row)))", lambda row: row[::-1].cumsum()[::-1]),
    "kept": (
        "i32",
        "{ let kept = filter(row, x => x > 0); sum(kept * reverse(kept)) }",
        lambda row: (row[row > 0] * row[row > 0][::-1]).sum(),
    ),
    "mode": ("u8", "argmax(bincount(row, 256))", lambda row: np.bincount(row.astype(int)).argmax()),
    "branch": (
        "i32",
        "if row[0] > 0 { sum(row - min(row)) } else { -1 }",
        lambda r: (r - r.min()).sum() if r[0] > 0 else -1,
    ),
    "median": ("f32", "median(row)", np.median),
    "wide median": ("i64", "median(row * 2 ** 40)", lambda row: np.median(row * 2**40)),
    "deviation": ("f64", "median(abs(row - median(row)))", lambda row: np.median(abs(row - np.median(row)))),
    "top": ("f32", "top_k(row, 20)", lambda row: np.sort(row)[::-1][:20]),
    "top places": ("i16", "(enumerate(row) |> top_k_by(7, (_, x) => x)).0", lambda row: stable_order(-row)[:7]),
    "top shares": (
        "f64",
        "{ let t = top_k(row, 4); exp(t) / sum(exp(t)) }",
        lambda row: softmax(np.sort(row)[::-1][:4]),
    ),
    "third": ("u8", "argsort(row)[min(2, len(row) - 1)]", lambda row: stable_order(row)[min(2, len(row) - 1)]),
}
DTYPES = {"f16": "f2", "f32": "f4", "f64": "f8", "i16": "i2", "i32": "i4", "i64": "i8", "u8": "u1"}
EVEN = "input m: [[{0}]]; let rows = m"
UNEVEN = "input xs: [{0}]; input starts: [i64]; let rows = segments(xs, starts)"


@functools.cache
def compiled(machine, source):
    device, tune = MACHINES[machine]
    return pipec.compile(source, device=device, tune=tune)


def program_for(machine, name, rows):
    item, function, _ = FUNCTIONS[name]
    return compiled(machine, f"{rows.format(item)}; input gain: [f32]; output y = rows |> map(row => {function})")


def matrix_of(name, count, width):
    """Some rows have few different items, and one is sorted."""
    dtype = np.dtype(DTYPES[FUNCTIONS[name][0]])
    m = np.random.default_rng(width).normal(size=(count, width)) * (1 if dtype.kind == "f" else 40)
    m[1::3] = np.sign(m[1::3])
    m[-1].sort()
    return (abs(m) if dtype.kind == "u" else m).astype(dtype)


def check(name, result, rows):
    item, _, reference = FUNCTIONS[name]
    wanted = np.concatenate([np.atleast_1d(reference(row.astype("f8" if item[0] == "f" else "i8"))) for row in rows])
    values = np.asarray(result.values if isinstance(result, pipec.Rows) else result)
    tolerance = {"f16": 2e-3, "f32": 2e-5, "f64": 1e-12}.get(item, 0)
    np.testing.assert_allclose(
        values, wanted, rtol=tolerance, atol=tolerance / 10 * abs(wanted).max() + (item == "f16") * 1e-7
    )


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("machine", MACHINES)
def test_rows_of_one_width(machine, name):
    for count, width in SHAPES + {"gpu": LARGE_SHAPES, "cpu": LARGE_SHAPES[-1:]}.get(machine, []):
        m = matrix_of(name, count, width)
        check(name, program_for(machine, name, EVEN)(m=m, gain=np.arange(width, dtype="f4"))["y"], m)


@pytest.mark.parametrize("name", ["norm", "log of sum", "shares", "kept", "median", "top places"])
@pytest.mark.parametrize("machine", MACHINES)
def test_uneven_rows(machine, name):
    random = np.random.default_rng(1)
    for lengths in (random.integers(1, 20, 50), random.integers(1, 700, 9), [1] * 40 + [900]):
        starts = np.concatenate([[0], np.cumsum(lengths)])
        xs = matrix_of(name, 1, starts[-1])[0][random.permutation(starts[-1])]
        result = program_for(machine, name, UNEVEN)(xs=xs, starts=starts, gain=np.arange(900, dtype="f4"))["y"]
        check(name, result, np.split(xs, starts[1:-1]))


@pytest.mark.parametrize("item", ["f32", "f64"])
@pytest.mark.parametrize("machine", MACHINES)
def test_running_totals_never_fall(machine, item):
    f = compiled(machine, f"{EVEN.format(item)}; output y = rows |> map(cumsum)")
    random = np.random.default_rng(2)
    m = (random.random((2, 5000)) ** 40 * (random.random((2, 5000)) < 0.3)).astype(DTYPES[item])
    steps = np.diff(f(m=m)["y"].values.reshape(m.shape))
    assert (steps >= 0).all()
    assert (steps[m[:, 1:] == 0] == 0).all()


@pytest.mark.parametrize("machine", MACHINES)
def test_alignment_changes_no_bit(machine):
    f = program_for(machine, "softmax", EVEN)
    m, gain = matrix_of("softmax", 4, 1000), np.zeros(0, "f4")
    shifted = np.concatenate([m.ravel()[:1], m.ravel()])[1:].reshape(m.shape)
    assert f(m=shifted, gain=gain)["y"].values.tobytes() == f(m=m, gain=gain)["y"].values.tobytes()


@pytest.mark.parametrize("machine", MACHINES)
def test_a_failed_check_gives_its_values(machine):
    f = compiled(machine, f"{EVEN.format('i32')}; input t: [i32]; output y = rows |> map(row => t[row] - max(row))")
    m = np.zeros((3, 3000), "i4")
    m[1, 2345] = 77
    with pytest.raises(pipec.RunError, match="77"):
        f(m=m, t=np.ones(5, "i4"))
