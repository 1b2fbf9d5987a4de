"""NumPy's arrays and Python's own values, in and out."""

import collections
import math
import pickle
import re

import numpy as np
import pipec
import pytest

DOUBLE = "input xs: [i32]; input k: i32 = 2; output ys = xs * k; output total = sum(xs)"
RECORDS = "[{a: i8, b: f64}]"
DTYPES = {"bool": "?", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "u8": "u1", "u16": "u2", "u32": "u4"}
DTYPES |= {"u64": "u8", "f16": "f2", "f32": "f4", "f64": "f8"}


@pytest.mark.parametrize(("name", "dtype"), DTYPES.items())
def test_every_type_keeps_its_extremes(echo, name, dtype):
    limits = np.finfo(dtype) if name[0] == "f" else np.iinfo("u1" if name == "bool" else dtype)
    items = np.array([limits.min, limits.max], dtype)
    low, high, array, listed = echo(f"({name}, {name}, [{name}], [{name}])", (*items, items, items.tolist()))
    assert [low, high] == array.tolist() == listed.tolist() == items.tolist()
    assert (type(low), array.dtype, listed.dtype) == (type(items[0].item()), items.dtype, items.dtype)


def test_bf16_rounds_once(echo):
    numbers = [1 + 2**-8, 1 + 2**-8 + 2**-40, -3.0, 2.0**-133, 1e39, 2.0**-135]
    rounded = [1.0, 1 + 2**-7, -3.0, 2.0**-133, math.inf, 0.0]
    scalar, array = echo("(bf16, [bf16])", (numbers[1], numbers))
    assert (scalar, array.astype(np.float32).tolist()) == (rounded[1], rounded)


def layouts():
    items = np.arange(1000, dtype=np.int32)
    packed = np.zeros(1000, [("pad", "u1"), ("x", "i4")])
    packed["x"] = items
    return {
        "dense": items,
        "strided": items[1::3],
        "reversed": items[::-2],
        "repeated": np.broadcast_to(items[7], 100),
        "read-only": np.frombuffer(items.tobytes(), np.int32),
        "misaligned": packed["x"],
        "big-endian": items.astype(">i4"),
        "one": items[5:6],
        "empty": items[:0],
    }


@pytest.mark.parametrize("layout", layouts())
def test_any_layout(program, layout):
    xs = layouts()[layout]
    result = program(DOUBLE)(xs=xs)
    assert (result["ys"].tolist(), result["total"]) == ((2 * xs).tolist(), xs.sum())


def test_a_default_returns_after_being_overridden(program):
    assert [program(DOUBLE)(xs=[1], **k)["ys"][0] for k in ({"k": 5}, {}, {"k": np.array(3.0)})] == [5, 2, 3]


def test_results_belong_to_the_caller(program, echo):
    f = program.__wrapped__(DOUBLE)
    results = [f(xs=np.full(50_000, i, np.int32))["ys"] for i in range(4)]
    del f
    assert [set(ys.tolist()) for ys in results] == [{0}, {2}, {4}, {6}]
    xs = np.arange(100, dtype=np.int32)
    echo("[i32]", xs)[:] = 0
    assert xs.sum() == 4950


@pytest.mark.parametrize(
    "records",
    [
        np.array([(0, 1.5, 1), (0, 2.5, 2)], [("unused", "u1"), ("b", "f8"), ("a", "i1")]),
        {"b": np.array([1.5, 2.5]), "a": [1, 2], "unused": None},
        [{"a": 1, "b": 1.5}, collections.namedtuple("Item", "b a")(2.5, 2)],
    ],
)
def test_records(echo, records):
    assert {name: column.tolist() for name, column in echo(RECORDS, records).items()} == {"a": [1, 2], "b": [1.5, 2.5]}


@pytest.mark.parametrize(
    "pairs", [[(1, 2), [3, 4]], ([1, 3], [2, 4]), np.array([[1, 2], [3, 4]]), np.array([(1, 2), (3, 4)], "i8,i8")]
)
def test_tuples(echo, pairs):
    assert [column.tolist() for column in echo("[(i64, i64)]", pairs)] == [[1, 3], [2, 4]]


MATRIX = np.arange(12).reshape(3, 4)


@pytest.mark.parametrize("matrix", [MATRIX, MATRIX.T, MATRIX[::-1, ::2], MATRIX[:, 1:2], MATRIX[:0], MATRIX[:, :0]])
def test_a_matrix_is_rows(echo, matrix):
    assert echo("[[i64]]", matrix).tolist() == matrix.tolist()


@pytest.mark.parametrize(
    "rows",
    [
        [[1, 2], [], [3]],
        [np.array([1, 2]), np.array([], np.int64), np.array([3])],
        np.array([[1, 2], [], [3]], object),
        pipec.Rows(np.array([9, 1, 2, 3, 9]), np.array([1, 3, 3, 4], np.int32)),
        pipec.Rows([1, 2, 3], [0, 2, 2, 3]),
    ],
)
def test_rows(echo, rows):
    result = echo("[[i64]]", rows)
    assert result.tolist() == [row.tolist() for row in result] == [[1, 2], [], [3]]
    assert (len(result), result[-1].tolist()) == (3, [3])


def test_a_field_with_a_shape_is_rows(echo):
    points = np.array([(1, [1, 2]), (2, [3, 4])], [("id", "i1"), ("at", "f4", 2)])
    assert echo("[{id: i8, at: [f32]}]", points)["at"].tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("text", ["U2", object])
def test_a_structured_array_with_text(echo, text):
    assert echo("[{name: str}]", np.array([(1, "ab"), (2, "c")], [("id", "i1"), ("name", text)])) == {
        "name": ["ab", "c"]
    }


def test_a_structured_matrix_is_rows_of_records(echo):
    matrix = np.array([[(1, 0.5), (2, 1.5)], [(3, 2.5), (4, 3.5)]], [("a", "i1"), ("b", "f8")]).T
    assert [row["b"].tolist() for row in echo(f"[{RECORDS}]", matrix)] == [[0.5, 2.5], [1.5, 3.5]]


def test_rows_of_records(echo):
    rows = [[{"a": 1, "b": 0.5}, {"a": 2, "b": 1.5}], []]
    result = echo(f"[{RECORDS}]", rows)
    assert (result.tolist(), result[0]["a"].tolist()) == (rows, [1, 2])


@pytest.mark.parametrize("wrap", [list, np.array, lambda texts: np.array(texts, object)])
def test_text(echo, wrap):
    texts = ["Tromsø", "", "a\0b"]
    value = {"one": "né\udcff", "raw": b"ab", "many": wrap(texts)}
    result = echo("{one: str, raw: [u8], many: [str]}", value)
    assert (result["one"], result["raw"].tolist(), result["many"]) == ("né\udcff", [97, 98], texts)


def test_printing(program, capsys):
    assert program('input n: i64; n + 1; "hi"; range(n) |> map(i => (i, true))')(n=2) == {}
    assert capsys.readouterr().out == "3\nhi\n[(0, True), (1, True)]\n"


@pytest.mark.parametrize(
    ("type_", "value", "message"),
    [
        ("[i32]", np.zeros(2), "`x`: expected items of int32, found an array of float64 with shape (2,)"),
        ("[i32]", np.zeros(2, "c8"), "found an array of complex64"),
        ("[i32]", np.zeros((2, 2), np.int32), "expected one dimension"),
        ("[i32]", 5, "expected an array or a list, found 5"),
        ("[i32]", "ab", "expected an array or a list, found 'ab'"),
        ("[i32]", [1.5], "expected a value of type i32, found 1.5"),
        ("[i32]", [2**31], "2147483648 does not fit i32"),
        ("i64", np.datetime64(1, "ns"), "found a datetime64"),
        ("[[f64]]", [np.ones(1), np.array([2**53 + 1])], "different dtypes, float64 and int64"),
        ("(bool, f32)", (1, 1), "`x.0`: expected a value of type bool, found 1"),
        ("(bool, f32)", (True, "1"), "`x.1`: expected a value of type f32, found '1'"),
        ("(bool, f32)", (True,), "expected 2 fields, found 1"),
        (RECORDS, {"a": [1]}, "it has no field `b`, only a"),
        (RECORDS, {"a": [1], "b": [1.0, 2.0]}, "its columns have different lengths: 1, 2"),
        (RECORDS, np.zeros(2), "expected the fields a, b"),
        ("[[i64]]", [1, 2], "expected each row to be"),
        ("[[i64]]", np.arange(3), "expected rows"),
        ("[[i64]]", pipec.Rows([1], np.zeros(2)), "offsets of int32 or int64"),
        ("[[i64]]", pipec.Rows([1], [0, 2]), "offset"),
        ("[[i64]]", pipec.Rows([1, 2], [0, 2, 1]), "offset"),
    ],
)
def test_misfits(echo, type_, value, message):
    with pytest.raises(pipec.InputError, match=re.escape(message)):
        echo(type_, value)


def test_missing_and_undeclared_inputs(program):
    with pytest.raises(pipec.InputError, match=r"input `xs` is missing: give a `\[i32\]`"):
        program(DOUBLE)()
    with pytest.raises(pipec.InputError, match="no input `self`, only `xs`, `k`"):
        program(DOUBLE)(xs=[], self=1)


@pytest.mark.parametrize("words", [["ø", "", "a\udcffb"], []])
def test_texts_stay_bytes_and_offsets_for_dlpack(program, words):
    f = program("input x: [str]; output y = x; output rows: [[str; 2]] = map(x, s => [s, s])")
    texts, rows = f.run({"x": words}, arrays="dlpack").values()
    assert isinstance(texts, pipec.Rows) and texts.__dlpack_device__()[0] == (2 if f.device == "gpu" else 1)
    assert (len(texts.values), len(texts.offsets)) == (5 if words else 0, len(words) + 1)
    assert texts == words and texts[1:] == words[1:] and list(rows) == [[word, word] for word in words]
    assert pickle.loads(pickle.dumps(texts)) == words
    assert f.run({"x": texts}, arrays="numpy")["y"] == words


@pytest.mark.parametrize("layout", ["dense", "reversed", "empty"])
def test_any_producer_of_dlpack(program, layout):
    xs = layouts()[layout]

    class Producer:
        __dlpack__ = xs.__dlpack__
        __dlpack_device__ = xs.__dlpack_device__

    assert program(DOUBLE)(xs=Producer())["ys"].tolist() == (2 * xs).tolist()
