"""The CPU's own exponentials and logarithms of `f32`, against NumPy's in `f64`."""

import math

import numpy as np
import pipec
import pytest

EDGES = [0.0, -0.0, 1.0, -1.0, 2.0, 1000.0, np.inf, -np.inf, np.nan, 88.72, 88.73, -103.9, -104.1, 128.0, -149.0, 1e-45]


@pytest.mark.parametrize("name", ["exp", "exp2", "log", "log2", "log10", "tanh", "erf"])
def test_nearly_all_results_are_correctly_rounded(name):
    everywhere = np.arange(0, 2**32, 4099, dtype="u8").astype("u4").view("f4")
    xs = np.concatenate([np.array(EDGES, "f4"), everywhere, np.linspace(0.5, 5, 3 * 10**5, dtype="f4")])
    ys = pipec.compile(f"input xs: [f32]; output ys = {name}(xs)", device="cpu")(xs=xs)["ys"]
    with np.errstate(all="ignore"):
        wanted = (np.vectorize(math.erf) if name == "erf" else getattr(np, name))(xs.astype("f8")).astype("f4")
    np.testing.assert_array_equal(np.isnan(ys), np.isnan(wanted))
    steps = np.where(np.isnan(wanted), 0, abs(ys.view("i4").astype("i8") - wanted.view("i4")))
    assert not steps[: len(EDGES)].any()
    assert steps.max() <= 1
    assert steps.mean() < 1e-4
