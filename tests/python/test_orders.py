"""The ways of `scatter` and `argsort` that only inputs of some sizes take."""

import numpy as np
import pytest

RANDOM = np.random.default_rng(5)
SCRIPT = """input dest: [f32]; input at: [i32]; input xs: [f32]
    output written = scatter(dest, at, xs)
    output order = argsort(at)"""


@pytest.mark.parametrize(("slots", "writes"), [(10, 4096), (10, 4097), (50_000, 9000), (2**22 + 1, 9000)])
def test_the_last_write_wins_and_ties_keep_their_order(program, slots, writes):
    dest, at, xs = RANDOM.random(slots, "f4"), RANDOM.integers(0, slots, writes, "i4"), RANDOM.random(writes, "f4")
    got = program(SCRIPT)(dest=dest, at=at, xs=xs)
    for place, x in zip(at, xs, strict=True):
        dest[place] = x
    np.testing.assert_array_equal(got["written"], dest)
    np.testing.assert_array_equal(got["order"], at.argsort(kind="stable"))
