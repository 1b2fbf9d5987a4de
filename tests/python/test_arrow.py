"""Arrow's tables and arrays, and Parquet files."""

import pipec
import pytest

pa = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")

TABLE = "[{id: i32, ok: bool, city: str, prices: [f64], at: {x: f32}}]"
ITEMS = [
    {"id": i, "ok": i % 3 == 0, "city": "ø" * (i % 4), "prices": [0.5 * i] * (i % 3), "at": {"x": i / 2}}
    for i in range(20)
]
TYPES = {"id": pa.int32(), "ok": pa.bool_(), "city": pa.string(), "prices": pa.list_(pa.float64())}
SCHEMA = pa.schema(TYPES | {"at": pa.struct({"x": pa.float32()})})
WHOLE = pa.Table.from_pylist(ITEMS, SCHEMA)


@pytest.mark.parametrize(
    "table",
    [
        WHOLE,
        WHOLE.slice(5, 9),
        WHOLE.slice(3, 0),
        pa.Table.from_batches([], SCHEMA),
        pa.concat_tables([WHOLE.slice(11), WHOLE.slice(0, 0), WHOLE.slice(1, 4)]),
        WHOLE.to_batches()[0].slice(7),
    ],
)
def test_tables(echo, table):
    result = echo(TABLE, table)
    assert (type(result), result.to_pylist()) == (pa.Table, table.to_pylist())


def test_parquet_with_nulls_in_a_column_that_is_not_used(program, tmp_path):
    parquet.write_table(WHOLE.append_column("gaps", pa.nulls(20)), tmp_path / "t.parquet", row_group_size=6)
    f = program('input t: [{id: i32, city: str}]; output ids = filter(t, r => r.city == "øø").id')
    assert f(t=parquet.read_table(tmp_path / "t.parquet"))["ids"].to_pylist() == [2, 6, 10, 14, 18]


@pytest.mark.parametrize(
    "kind", [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())]
)
def test_strings(echo, kind):
    assert echo("[str]", pa.array([None, "b", "", "b"], kind)[1:]).to_pylist() == ["b", "", "b"]


def test_dictionaries_of_string_views(echo):
    first, second = (
        pa.DictionaryArray.from_arrays([1, 0], pa.array(s, pa.string_view())) for s in (["a", "b"], ["c", ""])
    )
    assert echo("[str]", first).to_pylist() == ["b", "a"]
    assert echo("[str]", pa.chunked_array([first, second])).to_pylist() == ["b", "a", "", "c"]
    assert echo("[str]", pa.chunked_array([], first.type)).to_pylist() == []


def test_a_repeated_name_matters_only_if_the_script_uses_it(echo):
    table = pa.table([[1], [2], [3]], names=["a", "b", "a"])
    assert echo("[{b: i64}]", table).to_pylist() == [{"b": 2}]
    for value in (table, table.to_batches()[0], table.to_struct_array(), table.to_reader()):
        for type_ in ("[{a: i64}]", "[(i64, i64)]"):
            with pytest.raises(pipec.InputError, match="2 fields called `a`"):
                echo(type_, value)


def test_any_stream_is_a_table(echo):
    table = pa.concat_tables([WHOLE.slice(11), WHOLE.slice(1, 4)])

    class Frame:
        __arrow_c_stream__ = table.__arrow_c_stream__

    assert echo(TABLE, table.to_reader()).to_pylist() == table.to_pylist()
    result = echo("[{id: i32, city: str}]", Frame())
    assert (result["id"].tolist(), result["city"]) == (table["id"].to_pylist(), table["city"].to_pylist())


def test_bytes_that_are_not_text_stay_binary(echo):
    assert echo("[str]", pa.array([b"\xff"])).to_pylist() == [b"\xff"]


@pytest.mark.parametrize("kind", [pa.list_(pa.int64()), pa.large_list(pa.int64()), pa.list_(pa.int64(), 2)])
def test_lists(echo, kind):
    assert echo("[[i64]]", pa.array([[None, 0], [1, 2], [3, 4]], kind)[1:]).to_pylist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("type_", "array", "message"),
    [
        ("[[i64]]", pa.array([[1], None]), "1 null,"),
        ("[[i64]]", pa.array([[None, 1, None]]), "2 nulls"),
        ("[str]", pa.chunked_array([["a"], ["b", None]]), "1 null,"),
        ("[{a: i64}]", pa.table({"a": [1, None]}), "`x.a`: it has 1 null"),
        ("[{a: i64}]", pa.table({"a": pa.array([1], pa.timestamp("s"))}), "timestamp"),
        ("[{a: i64}]", pa.table({"a": [1.5]}), "float64"),
    ],
)
def test_misfits(echo, type_, array, message):
    with pytest.raises(pipec.InputError, match=message):
        echo(type_, array)
