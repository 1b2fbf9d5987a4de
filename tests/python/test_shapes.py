"""Matrices and arrays of more dimensions, with and without lengths in their types."""

import dataclasses
import pickle

import numpy as np
import pipec
import pytest

DOUBLE = "input m: [[f32]]; output y = m * 2"
MATRIX = np.arange(48, dtype=np.float32).reshape(6, 8)
LAYOUTS = {
    "dense": MATRIX,
    "column-major": MATRIX.T,
    "pitched": MATRIX[1:, 2:7],
    "stepped": MATRIX[::2, ::3],
    "reversed": MATRIX[::-1, ::-1],
    "rows-reversed": MATRIX[::-1],
    "broadcast-rows": np.broadcast_to(MATRIX[0], (3, 8)),
    "broadcast-columns": np.broadcast_to(MATRIX[:, :1], (6, 4)),
    "one-column": MATRIX[:, 3:4],
    "no-rows": MATRIX[:0],
    "no-columns": MATRIX[:, :0],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_declared_shape_takes_any_strides(program, layout):
    f = program("""
        input m: [[f32; w]; h]
        output size = (h, w)
        output t: [[f32; h]; w] = transpose(m)
        output totals = m |> map(sum)
    """)
    m = LAYOUTS[layout]
    result = f(m=m)
    assert result["size"] == m.shape
    np.testing.assert_array_equal(result["t"], m.T, strict=True)
    np.testing.assert_array_equal(result["totals"], m.sum(1))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_array_and_a_list_of_its_rows_give_the_same(program, layout):
    f = program("input m: [[f32]]; output t = transpose(m); output near = m |> map(r => r[1:] - 1); output n = len(m)")
    m = LAYOUTS[layout]
    even, ragged = f(m=m), f(m=m.tolist())
    assert even["n"] == ragged["n"] == len(m)
    for name in ("t", "near"):
        assert even[name].tolist() == ragged[name].tolist()
        assert even[name].offsets.tolist() == ragged[name].offsets.tolist()
    assert even["near"].tolist() == (m[:, 1:] - 1).tolist()


def test_a_matrix_needs_no_offsets(program):
    f, stats = program(DOUBLE), {}
    assert (f.inputs["m"], f.outputs["y"]) == ("[[f32]]", "[[f32]]")
    m = np.ones((10_000, 2), np.float32)
    f.run({"m": m}, stats=stats)
    assert (stats["launches"], stats["host_syncs"]) == (1, 1)
    uploaded = m.nbytes if f.device == "gpu" else 0
    assert stats["temp_bytes"] < uploaded + 10_000


@pytest.mark.parametrize(("layout", "is_packed"), [(np.s_[:, 1:], False), ("F", False), (np.s_[::-1], True)])
def test_only_negative_strides_need_a_copy(program, layout, is_packed):
    m, stats = np.arange(100_000.0).reshape(-1, 10), {}
    m = np.asfortranarray(m) if layout == "F" else m[layout]
    f = program("input m: [[f64]]; output y = m * 2")
    np.testing.assert_array_equal(f.run({"m": m}, stats=stats)["y"], m * 2)
    assert f.device == "gpu" or (stats["temp_bytes"] >= m.nbytes) == is_packed


def test_even_rows_convert_with_no_copy(program):
    f = program(DOUBLE)
    rows = f(m=MATRIX)["y"]
    assert type(rows) is pipec.Rows
    for matrix in (np.asarray(rows), np.from_dlpack(rows)):
        np.testing.assert_array_equal(matrix, 2 * MATRIX, strict=True)
        assert np.shares_memory(matrix, rows.values)
    assert not np.shares_memory(np.array(rows), rows.values)
    assert (len(rows), rows[-1].tolist()) == (6, (2 * MATRIX[-1]).tolist())
    assert pickle.loads(pickle.dumps(rows)).tolist() == dataclasses.replace(rows).tolist() == (2 * MATRIX).tolist()
    np.testing.assert_array_equal(f(m=rows)["y"], 4 * MATRIX)


def test_rows_with_offsets_convert_if_they_are_even():
    rows = pipec.Rows(np.arange(9), np.array([2, 5, 8], np.int32))
    assert np.from_dlpack(rows).tolist() == [[2, 3, 4], [5, 6, 7]]
    assert np.shares_memory(np.asarray(rows), rows.values)
    ragged = pipec.Rows(np.arange(9), np.array([0, 1, 4]))
    with pytest.raises(BufferError, match="one length"):
        np.from_dlpack(ragged)
    assert [row.tolist() for row in np.asarray(ragged, object)] == [[0], [1, 2, 3]]


def test_inputs_may_be_even_or_ragged_in_any_mix(program):
    f = program(
        "input a: [[i64]]; input t: [{v: [i64], s: str}]; output y = zip(a, t.v) |> map((a, v) => sum(a) * len(v))"
    )
    even, ragged = np.array([[1, 2], [3, 4]]), [[1], [2, 3, 4]]
    for a, v, expected in [
        (even, even, [6, 14]),
        (even, ragged, [3, 21]),
        (ragged, even, [2, 18]),
        (ragged, ragged, [1, 27]),
    ]:
        assert f(a=a, t={"v": v, "s": ["a", "b"]})["y"].tolist() == expected


def test_a_later_variant_has_the_imports_of_the_first(tmp_path):
    (tmp_path / "factor.pipe").write_text("let factor = 3")
    f = pipec.compile('import "factor.pipe"; input m: [[i64]]; output y = m * factor', path=tmp_path / "main.pipe")
    (tmp_path / "factor.pipe").unlink()
    assert f(m=[[1], [2, 3]])["y"].tolist() == [[3], [6, 9]]


def test_countless_empty_rows_are_refused(program):
    with pytest.raises(pipec.RunError, match="empty rows"):
        program("input n: i64; input xs: [i64]; output r = repeat(xs, n)")(n=2**62, xs=[])


def test_three_dimensions(program):
    f = program("""
        input image: [[[u8; 3]; w]; h]
        output planes: [[[u8; w]; h]; 3] = tabulate(3, c => image[:, :, c])
        output mirrored = image |> map(reverse)
    """)
    assert f.inputs["image"] == "[[[u8; 3]; w]; h]"
    whole = np.arange(5 * 6 * 4, dtype=np.uint8).reshape(5, 6, 4)
    for image in (whole[:, :, :3].copy(), whole[1:, ::2, 1:], whole[:3].transpose(2, 1, 0), whole[:2, :2, :3].tolist()):
        result = f(image=image)
        np.testing.assert_array_equal(result["planes"], np.transpose(image, (2, 0, 1)))
        np.testing.assert_array_equal(result["mirrored"], np.array(image)[:, ::-1])
        assert result["mirrored"].shape == np.shape(image)


def test_lengths_among_fields_and_ragged_rows(program):
    f = program("""
        input paths: [[[f64; 2]]]
        output same: [[[f64; 2]]] = paths
        output ends: [[{at: i64, name: str}; 2]] = paths |> map(p => [{at: 0, name: "a"}, {at: len(p), name: "z"}])
    """)
    paths = [[[1, 2], [3, 4]], [], [[5, 6]]]
    result = f(paths=paths)
    assert result["same"].tolist() == paths
    assert result["same"].values.shape == (3, 2)
    assert result["ends"]["at"].tolist() == [[0, 2], [0, 0], [0, 1]]
    assert result["ends"]["name"].tolist() == [["a", "z"]] * 3


def test_records_come_from_columns_in_order(program):
    f = program("input ps: [{z: f32, x: f32, y: f32}]; output y = ps.z * 100 + ps.y")
    assert f(ps=MATRIX[:2, :3])["y"].tolist() == [2, 810]
    with pytest.raises(pipec.InputError, match="expected the fields z, x, y"):
        f(ps=MATRIX)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (
            {"m": np.ones((2, 3)), "v": np.ones(4)},
            "input `v` has an array of length 4, but its type needs `k`, which is 3",
        ),
        ({"m": np.ones((5, 3)), "v": np.ones(3)}, "input `m` has an array of length 5, but its type needs 2"),
        ({"m": [[1], [2, 3]], "v": [1]}, "input `m`: its type gives its rows one length"),
        ({"m": pipec.Rows(np.ones(3), np.array([0, 2, 4])), "v": [1, 1]}, "input `m` has 1 rows"),
    ],
)
def test_lengths_that_disagree(program, inputs, message):
    f = program("input m: [[f64; k]; 2]; input v: [f64; k]; output y = m |> map(row => dot(row, v))")
    with pytest.raises(pipec.InputError, match=message):
        f(**inputs)
    assert f(m=[[1, 2], [3, 4]], v=[1, 1])["y"].tolist() == [3, 7]


@pytest.mark.parametrize("type_", ["[[f32]]", "[[f32; w]]", "[[f32; 8]; n]"])
@pytest.mark.parametrize("layout", ["C", "F"])
def test_matrices_come_in_chunks(program, type_, layout):
    f = program(f"""
        input m: {type_}
        output plain = m |> map(row => row - min(row))
        output shaped: [[f32; 2]] = m |> map(row => [min(row), max(row)])
        output total = m |> map(row => f64(sum(row))) |> sum
    """)
    m, stats = np.asarray(np.arange(8 * 100_000, dtype=np.float32).reshape(-1, 8) % 1000, order=layout), {}
    result = f.run({"m": m}, memory_limit="1M", stats=stats)
    assert stats["chunks"] > 1
    np.testing.assert_array_equal(result["plain"], m - m.min(1, keepdims=True))
    np.testing.assert_array_equal(result["shaped"], np.stack([m.min(1), m.max(1)], 1), strict=True)
    assert result["total"] == m.sum(dtype=np.float64)


def test_arrow_has_lists_of_a_fixed_size(program):
    pa = pytest.importorskip("pyarrow")
    f = program("input m: [[i64; w]]; output shaped: [[i64; w]] = m + 1; output plain = m + 1")
    result = f(m=pa.array([[9, 9], [1, 2], [3, 4]], pa.list_(pa.int64(), 2))[1:])
    assert (result["shaped"].type, result["plain"].type) == (pa.list_(pa.int64(), 2), pa.large_list(pa.int64()))
    assert result["shaped"].to_pylist() == result["plain"].to_pylist() == [[2, 3], [4, 5]]


def test_torch_gets_tensors(program):
    torch = pytest.importorskip("torch")
    m = torch.arange(12.0).reshape(3, 4).t()
    rows = program(DOUBLE)(m=m)["y"]
    assert torch.equal(torch.from_dlpack(rows), 2 * m)
    assert torch.from_dlpack(rows).data_ptr() == rows.values.data_ptr()
    assert torch.equal(rows.offsets, torch.arange(5) * 3)
    assert torch.equal(program("input m: [[f32; w]]; output y: [[f32; w]] = m * 2")(m=m)["y"], 2 * m)


PARAMS = """
    param width = 2
    param scale = 1.5
    param T: type = f32
    param label = "none"
    param flips = false
    output y: [T; width] = T(range(width) * scale * (if flips { -1 } else { 1 }))
    output name = label
"""


def test_params_are_replaced():
    assert pipec.compile(PARAMS)()["y"].tolist() == [0, 1.5]
    params = {"width": np.int32(3), "scale": 2, "T": np.float64, "label": 'a  "b" \\ é\n--no-fuse', "flips": True}
    f = pickle.loads(pickle.dumps(pipec.compile(PARAMS, params=params)))
    assert f.outputs["y"] == "[f64; 3]"
    assert (f()["y"].tolist(), f()["name"]) == ([0, -2, -4], params["label"])
    assert f.explain() != pipec.compile(PARAMS).explain()
    assert "[i8; 2]" in pipec.emit(PARAMS, "ir", params={"T": "i8"})


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"height": 1}, "no param `height`, only `T`, `flips`"),
        ({"T": 3}, "param `T` cannot be `3`"),
        ({"flips": 1}, "bool"),
    ],
)
def test_wrong_params(params, message):
    with pytest.raises(pipec.InputError, match=message):
        pipec.compile(PARAMS, params=params)
