"""`quantile` and `std` agree with NumPy."""

import numpy as np
import pipec
import pytest

RANDOM = np.random.default_rng(3)
SHARES = [0, 1e-6, 0.01, 0.25, 0.5, 0.731, 0.999, 1]
ARRAYS = {
    "one": np.array([4.0]),
    "short": RANDOM.normal(size=10),
    "long": RANDOM.normal(size=200_001),
    "ties": RANDOM.integers(0, 3, 200_000).astype("f8"),
    "sorted": np.arange(100_000.0),
    "nan": np.append(RANDOM.normal(size=100_000), np.nan),
}


@pytest.mark.parametrize("xs", ARRAYS.values(), ids=ARRAYS)
def test_quantiles(program, xs):
    one = program("input xs: [f64]; input q: f64; output o = quantile(xs, q)")
    np.testing.assert_array_equal([one(xs=xs, q=q)["o"] for q in SHARES], np.quantile(xs, SHARES))
    several = program("input xs: [f64]; input q: [f64]; output o = quantile(xs, q)")
    for shares in (np.zeros(0), np.array(SHARES), np.linspace(0, 1, 50)):
        np.testing.assert_array_equal(several(xs=xs, q=shares)["o"], np.quantile(xs, shares))


def test_types_rows_and_edges(program):
    f = program("""input m: [[i32]]; input xs: [f32]
        output one = m |> map(row => quantile(row, 0.25)); output two = m |> map(row => quantile(row, [0, 0.75]))
        output narrow = quantile(xs, [0.25, 0.5, 1])""")
    got = f(m=[[3, 1, 2], [], [7]], xs=np.array([1, np.inf, 2], "f4"))
    np.testing.assert_array_equal(got["one"], [1.5, np.nan, 7])
    np.testing.assert_array_equal(got["two"].values, [1, 2.5, np.nan, np.nan, 7, 7])
    assert got["one"].dtype == "f8" and got["narrow"].dtype == "f4" and list(got["narrow"]) == [1.5, 2, np.inf]


@pytest.mark.parametrize("q", [-0.1, 1.5, np.nan])
def test_a_share_outside_0_to_1_is_an_error(program, q):
    with pytest.raises(pipec.Error, match="is not from 0 to 1"):
        program("input xs: [f64]; input q: f64; output o = quantile(xs, q)")(xs=np.ones(3), q=q)


@pytest.mark.parametrize("kind", ["i64", "f32", "f64"])
def test_std(program, kind):
    f = program(f"input xs: [{kind}]; input ddof: i64; output all = std(xs); output o = std(xs, ddof)")
    xs = (RANDOM.integers(0, 100, 5) + 10**6).astype(f"{kind[0]}{int(kind[1:]) // 8}")
    assert f(xs=xs, ddof=0)["all"] == pytest.approx(np.std(xs, dtype="f8"))
    assert f(xs=xs, ddof=4)["o"] == pytest.approx(np.std(xs, dtype="f8", ddof=4))
    assert np.isnan([f(xs=xs, ddof=5)["o"], f(xs=xs * 0, ddof=6)["o"], f(xs=xs[:0], ddof=0)["o"]]).all()
