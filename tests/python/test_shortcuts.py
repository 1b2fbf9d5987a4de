"""A call whose inputs are laid out as an earlier one's were still reads its own values."""

import numpy as np
import pipec
import pytest

ARRAY = np.arange(12, dtype="f4")


def test_arrays_and_scalars_are_the_latest_calls(program):
    f = program("input xs: [f32]; input ys: [f32]; input k: i8; output zs = xs - ys * f32(k)")
    for xs, ys, k in [(ARRAY, ARRAY, 1), (ARRAY + 1, ARRAY + 5, 2), (ARRAY * 3, ARRAY, 3), (ARRAY[::-1], ARRAY, 4)]:
        assert f(xs=xs, ys=ys, k=k)["zs"].tolist() == (xs - ys * k).tolist()
        assert f(k=k, ys=xs, xs=ys)["zs"].tolist() == (ys - xs * k).tolist()
    with pytest.raises(pipec.InputError, match="input `k`: 300 does not fit"):
        f(xs=ARRAY * 3, ys=ARRAY, k=300)


def test_the_columns_of_a_matrix_follow_it(program):
    f = program("input points: [(f32, f32)]; output total = dot(points.0, points.1 - 1)")
    for matrix in (ARRAY.reshape(6, 2), (ARRAY + 1).reshape(6, 2)):
        assert f(points=matrix)["total"] == matrix[:, 0] @ (matrix[:, 1] - 1)


def test_what_was_converted_is_converted_again(program):
    f = program("input t: [{n: i64}]; output total = sum(t.n)")
    for first in (1, 2):
        assert f(t={"n": np.array([first, 10], "i2")})["total"] == first + 10


def test_offsets_are_read_again(program):
    f = program("input rows: [[f32; w]]; output totals = rows |> map(sum)")
    for offsets, totals in [([0, 1, 2], [0, 1]), ([0, 2, 4], [1, 5])]:
        assert f(rows=pipec.Rows(ARRAY, np.array(offsets)))["totals"].tolist() == totals


def test_many_offsets_are_checked_where_they_lie(program):
    f = program("input rows: [[u8]]; output longest = rows |> map(len) |> max")
    offsets = np.arange(2**20 + 1)
    rows, stats = pipec.Rows(np.zeros(2**20, "u1"), offsets), {}
    assert f.run({"rows": rows}, stats=stats)["longest"] == 1
    assert f.device == "gpu" or stats["temp_bytes"] < 2**20
    offsets[700_000] = 5
    with pytest.raises(pipec.InputError, match="offset 700000 is 5"):
        f(rows=rows)


def test_an_array_that_was_given_twice_may_be_two_next_time(program):
    f = program("input t: [{a: f32, b: f32}]; output zs = t.a - t.b")
    for a, b in [(ARRAY, ARRAY), (ARRAY * 2, ARRAY)]:
        assert f(t={"a": a, "b": b})["zs"].tolist() == (a - b).tolist()


def test_an_update_in_place_may_go_elsewhere_next_time(program):
    f = program("input xs: [f32]; output ys = xs + 1")
    if f.device == "gpu":
        pytest.skip("`out` must be on the GPU")
    xs, ys = ARRAY.copy(), np.zeros_like(ARRAY)
    for out in (xs, xs, ys):
        f.run({"xs": xs}, out={"ys": out})
    assert (xs.tolist(), ys.tolist()) == ((ARRAY + 2).tolist(), (ARRAY + 3).tolist())
    ys.flags.writeable = False
    with pytest.raises(pipec.InputError, match="read-only"):
        f.run({"xs": xs}, out={"ys": ys})
