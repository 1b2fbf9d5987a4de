"""No ordinary script repeats work for want of a `materialize`, and storing a view adds no error and no huge array.

The work is held by how deep the loops nest. Where a script chooses at run time whether to store, it has both ways in
its code, so those inputs are of a size at which the repeated work would take hours.
"""

import re

import numpy as np
import pipec
import pytest

RANDOM = np.random.default_rng(1)


def depth(source):
    """How many passes stand within each other."""
    open_at, deepest = [], 0
    for line in pipec.emit(source, "fused").splitlines():
        indent = len(line) - len(line.lstrip())
        open_at = [outer for outer in open_at if outer < indent]
        if re.search(r"(^|= | {2})pass ", line):
            open_at.append(indent)
            deepest = max(deepest, len(open_at))
    return deepest


def matrix(*shape):
    return RANDOM.integers(-3, 4, shape)


def dense(rows):
    return np.array([np.asarray(row) for row in rows])


def test_chained_layers(program):
    source = """input w: [[i64]]; input x: [[i64]]; fn layer(v) = w |> map(r => dot(r, v))
        output y = x |> map(v => v |> layer |> layer |> layer |> layer |> layer |> layer)"""
    assert depth(source) <= 3
    w, x = matrix(64, 64), matrix(8, 64)
    assert (dense(program(source)(w=w, x=x)["y"]) == x @ np.linalg.matrix_power(w.T, 6)).all()
    with pytest.raises(pipec.Error, match=r"64 and 63"):
        program(source)(w=w, x=x[:, 1:].copy())


def test_attention(program):
    source = """input q: [[f64]]; input k: [[f64]]; input v: [[f64]]
        output y = q |> map(query => {
          let scores = k |> map(key => dot(key, query))
          let e = exp(scores - max(scores))
          let weights = e / sum(e)
          transpose(v) |> map(column => dot(weights, column))
        })"""
    q, k, v = RANDOM.random((3, 8)), RANDOM.random((5000, 8)), RANDOM.random((5000, 6))
    e = np.exp(q @ k.T)
    assert np.allclose(dense(program(source)(q=q, k=k, v=v)["y"]), e / e.sum(1, keepdims=True) @ v)


def test_a_blur_both_ways(program):
    source = """input image: [[i64]]; input taps: [i64]
        fn blur(rows) = rows |> map(row => row |> windows(len(taps)) |> map(w => dot(w, taps)))
        output soft = image |> blur |> transpose |> blur |> transpose"""
    assert depth(source) == 2
    image, taps = matrix(20, 30), matrix(5)
    across = np.lib.stride_tricks.sliding_window_view(image, 5, 1) @ taps
    soft = np.lib.stride_tricks.sliding_window_view(across, 5, 0) @ taps
    assert (dense(program(source)(image=image, taps=taps)["soft"]) == soft).all()


def test_a_named_fold_that_is_looked_up(program):
    source = """input k: [i64]; let m = group_by(k, x => x) |> map((_, g) => fold(g, 0.0, (a, b) => a / 2 + b))
        output o = max(m[k])"""
    assert program(source)(k=np.arange(8 * 10**6) % 4)["o"] == 6


def test_a_few_lookups_compute_only_their_items(program):
    source = """input xs: [i64]; input at: [i64]
        let ranks = xs |> map(x => fold(xs, 0, (n, y) => n + i64(y < x))); output o = ranks[at]"""
    assert list(program(source)(xs=np.arange(10**7), at=np.arange(20))["o"]) == list(range(20))


def test_rows_that_are_looked_up(program):
    source = """input m: [[i64]]; input ws: [i64]; input at: [i64]
        let table = m |> map(row => row |> map(x => fold(ws, 0, (total, w) => total + w % x)))
        output o = at |> map(i => sum(table[i])) |> sum"""
    m, ws, at = np.array([[2, 3], [5, 7]]), np.arange(10**6), np.arange(10**6) % 2
    assert program(source)(m=m, ws=ws, at=at)["o"] == sum((ws % x).sum() for x in m.flat) * len(at) // 2


def test_a_product_of_products(program):
    source = """input a: [[i64]]
        fn times(x, y) = x |> map(row => transpose(y) |> map(column => dot(row, column)))
        output p = times(a, times(a, times(a, times(a, times(a, a)))))"""
    a = matrix(100, 100)
    assert (dense(program(source)(a=a)["p"]) == np.linalg.matrix_power(a, 6)).all()


def test_generated_stages_of_a_length_that_is_an_input(program):
    source = """input n: i64
        fn mix(v) = tabulate(n, i => sum(v ^ i))
        output o = range(n) |> mix |> mix |> mix |> mix |> mix |> sum"""
    v = np.arange(300)
    for _ in range(5):
        v = (v ^ np.arange(300)[:, None]).sum(1)
    assert program(source)(n=300)["o"] == v.sum()


def test_a_total_of_each_column_is_not_repeated_for_its_items(program):
    source = """input m: [[i64]]
        output o = m |> transpose |> map(column => column - fold(column, 0, +)) |> transpose"""
    m = matrix(10**6, 3)
    assert (program(source)(m=m)["o"].values == (m - m.sum(0)).ravel()).all()


def test_a_loop_of_the_inner_item_alone_leaves_the_outer_map(program):
    source = """input xs: [i64]; input ys: [i64]
        output o = xs |> map(x => count(ys, y => fold(ys, 0, (n, other) => n + i64(other < y)) < x))"""
    assert depth(source) == 2
    assert list(program(source)(xs=np.array([0, 2, 9]), ys=np.array([30, 10, 20]))["o"]) == [0, 2, 3]


def test_invariants_leave_a_loop(program):
    source = """input xs: [f64]; input ys: [f64]
        fn shrink(v) { var r = 1.0; while sum(v / r) > 1 { r *= 2 }; r }
        var total = 0.0
        for x in xs { let middle = median(xs); if x > mean(xs) { total += x / max(xs) + middle } }
        output above = total
        output scaled = xs |> map(x => x / shrink(ys)) |> max"""
    xs = np.arange(10.0**6 + 1)
    got = program(source)(xs=xs, ys=np.ones(10**6))
    assert got["above"] == pytest.approx((xs[500_001:] / 10**6 + 500_000).sum()) and got["scaled"] == 10**6 / 2**20


def test_what_a_loop_never_comes_to_does_no_harm(program):
    f = program("""input xs: [i64]; input n: i64; var total = 0
        for i in range(n) {
          total += sum(xs // (n - 3))
          if i == 9 { total += sum(range(10 ** 18) * 3 ^ 1) + sum(xs // 0) }
        }
        output o = total""")
    assert [f(xs=np.array([6]), n=n)["o"] for n in (0, 5)] == [0, 15]
    with pytest.raises(pipec.Error, match="by zero"):
        f(xs=np.array([6]), n=3)


def test_a_cheap_view_of_a_row_is_not_stored():
    source = "input m: [[f32]]; output o = m |> map(row => { let e = exp(row - max(row)); max(e / sum(e)) })"
    text = pipec.emit(source, "fused")
    powers, stored = re.findall(r"(%\d+): f32 = exp", text), re.findall(r"= store .* = (%\d+)", text)
    assert powers and stored and not set(powers) & set(stored)


def test_a_huge_generated_view_is_not_stored(program):
    source = """input n: i64; input k: i64
        let v = range(n) |> map(i => sum(range(k) + i))
        output o = range(k) |> map(i => sum(v[i:i + k])) |> sum"""
    assert program(source)(n=10**15, k=20)["o"] == sum(a + b + c for a, b, c in np.ndindex(20, 20, 20))


# An item that fails for an `x` of 0, and what it is for 1.
FAILING_ITEMS = {
    "check": ("100 // x + sum(ws)", 109),
    "pass": ("sum(ws // x)", 9),
    "fold": ("fold(ws, 0, (total, w) => total + w // x)", 9),
    "operator": ("reduce(ws, (a, b) => a + b + 0 // x)", 9),
    "loop": ("{ var n = 0; while n < len(ws) { n += 1 + 0 // x }; n }", 2),
    "guarded loop": ('{ assert(x != 0, "division by zero"); var n = 0; while n < 9 { n += x }; n }', 9),
}


@pytest.mark.parametrize(("item", "value"), FAILING_ITEMS.values(), ids=FAILING_ITEMS)
def test_only_an_item_that_is_read_can_fail(program, item, value):
    inputs = "input m: [[i64]]; input ws: [i64]; input n: i64\n"
    stages = f"fn stage(row) {{ let v = row |> map(x => {item}); sum(range(n) |> map(i => sum(v[:n] * i))) }}\n"
    m, ws = np.array([[1, 1, 0], [1, 1, 1]]), np.array([4, 5])
    f = program(inputs + stages + "output o = m |> map(stage)")
    assert list(f(m=m, ws=ws, n=2)["o"]) == [2 * value] * 2
    with pytest.raises(pipec.Error, match="by zero"):
        f(m=m, ws=ws, n=3)


def test_a_stored_failure_keeps_its_values(program):
    f = program("""input m: [[i64]]; input ws: [i64]; input n: i64
        output o = m |> map(row => {
          let v = row |> map(x => sum(ws[ws + x]))
          range(n) |> map(i => sum(v[:n]) + max(v[i:n]))
        })""")
    with pytest.raises(pipec.Error, match=r"index 77\b.* 2\b"):
        f(m=np.array([[0, 77, 99]]), ws=np.array([0, 0]), n=2)


def test_an_invariant_behind_a_condition(program):
    source = """input t: [{city: str, x: f64}]
        output n = count(t, r => r.city == "Oslo" and r.x > mean(t[t.city == "Oslo"].x))"""
    assert depth(source) == 1
    assert program(source)(t={"city": ["Lima", "Oslo"] * 2000, "x": np.arange(4e3)})["n"] == 1000


# Each is 0 for an `x` that is not positive, and has an invariant that is 10 for a `d` of 1.
PLACES = {
    "branch": "xs |> map(x => if x > 0 { it() } else { 0 }) |> sum",
    "while": "xs |> map(x => { var (n, total) = (0, 0); while n < x { n += 1; total += it() }; total }) |> sum",
    "break": "xs |> map(x => { var t = 0; for i in range(5) { if i >= x { break }; t += it() }; t }) |> sum",
    "fold": "fold(xs, 0, (total, x) => if x > 0 { total + it() } else { total })",
    "row": "xs |> chunks(2) |> map(row => row |> map(x => if x > 0 { it() } else { 0 }) |> sum) |> sum",
}
INVARIANTS = {
    "fails": "sum(ws // d)",
    "loops": "sum(ws |> map(w => { var n = 0; while n < w { n += d }; n }))",
    "is huge": "sum(range(if d == 0 { 10 ** 18 } else { 5 }) // (d * d + 1 - d))",
}


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
@pytest.mark.parametrize("invariant", INVARIANTS.values(), ids=INVARIANTS)
def test_an_invariant_runs_once_and_only_harms_where_it_is_reached(program, place, invariant):
    source = f"input xs: [i64]; input ws: [i64]; input d: i64; fn it() = {invariant}; output o = {place}"
    inside = [line for line in pipec.emit(source, "fused").splitlines() if re.match(r"\s.*(floor_div|load %3)", line)]
    assert inside and all(len(line) - len(line.lstrip()) == 2 for line in inside)
    f, ws = program(source), np.array([3, 7])
    assert f(xs=np.array([0, 1, 0, 1]), ws=ws, d=1)["o"] == 20
    assert f(xs=np.array([0, -1, 0]), ws=ws, d=0)["o"] == 0
    if invariant == INVARIANTS["fails"]:
        with pytest.raises(pipec.Error, match="by zero"):
            f(xs=np.array([0, 1]), ws=ws, d=0)
