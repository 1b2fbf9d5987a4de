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
        ("[[i64]]", pa.array([[1], None]), r"row 1: expected `\[i64\]`, found a missing value"),
        ("[[i64]]", pa.array([[None, 1, None]]), "row 0: expected `i64`, found a missing value"),
        ("[str]", pa.chunked_array([["a"], ["b", None]]), "row 2: expected `str`, found a missing value"),
        ("[{a: i64}]", pa.table({"a": [1, None]}), "`x.a`: row 1: .* missing value"),
        ("[{a: i64}]", pa.table({"a": pa.array([1], pa.timestamp("s"))}), "datetime64"),
        ("[{a: i64}]", pa.table({"a": [1.5]}), "float64"),
    ],
)
def test_misfits(echo, type_, array, message):
    with pytest.raises(pipec.InputError, match=message):
        echo(type_, array)


SALES = """input t: [{flag: str, n: i64, at: {city: str}, note: str}]
    let kept = filter(t, r => r.n % 3 != 0 and r.flag != "R")
    output groups = kept |> group_by(r => {c: r.at.city, odd: r.n % 2, f: r.flag}) |> map((k, g) => (k, sum(g.n)))
    output rows = t |> group_by(r => r.flag) |> map((flag, g) => (flag, g.n))
    output initials = t |> group_by(r => take(r.at.city, 1)) |> map((_, g) => len(g))
    output sorted = sort_by_desc(t, r => r.at.city)
    output joined = join(kept, [("Oslo", 1), ("", 2), ("Oslo", 3)], r => r.at.city, (city, _) => city)
    output encoded = encode(t.flag)
    output cities = distinct(kept.at.city)"""


def sales(flags, cities):
    numbers = pa.array(range(len(flags)), pa.int64())
    at = pa.StructArray.from_arrays([cities], ["city"])
    return pa.table({"flag": flags, "n": numbers, "at": at, "note": numbers.cast(pa.string())})


def test_codes_give_what_their_texts_do(program):
    # Out of order, with a text twice and one that is not used.
    cities = pa.DictionaryArray.from_arrays(
        pa.array([i * i % 5 for i in range(60)], pa.uint8()), ["Oslo", "Ås", "unused", "", "Oslo", "Os"]
    )
    flags = pa.chunked_array([pa.array(list(own * 10)).dictionary_encode() for own in ("RN", "RN", "AR")])
    coded, plain = sales(flags, cities), sales(flags.cast(pa.string()), cities.dictionary_decode())
    for rows in (slice(None), slice(25, 50), slice(0, 0)):
        assert program(SALES)(t=coded[rows]) == program(SALES)(t=plain[rows])


def test_codes_are_not_decoded(program):
    texts = pa.DictionaryArray.from_arrays(pa.array([1, 0] * 500_000, pa.int8()), ["b" * 10**6, "a" * 10**6])
    f = program("input xs: [str] = []; output counts = group_by(xs, x => x) |> map((x, g) => (x[0], len(g)))")
    assert f(xs=texts)["counts"].to_pydict() == {"0": [97, 98], "1": [500_000, 500_000]}


def test_codes_are_streamed(program):
    texts = pa.DictionaryArray.from_arrays(pa.array([1, 0] * 500_000, pa.int8()), ["b" * 10**4, "a" * 10**4])
    f, stats = program("input xs: [str]; output counts = group_by(xs, x => x) |> map((x, g) => (x[0], len(g)))"), {}
    counts = f.run({"xs": texts}, memory_limit="8M", stats=stats)["counts"]
    # Decoded, they would take over a thousand chunks.
    assert counts.to_pydict() == {"0": [97, 98], "1": [500_000, 500_000]} and 1 < stats["chunks"] < 100


def test_codes_where_a_program_cannot_take_them(program, echo):
    texts = pa.array(["b", "a", "b"] * 400).dictionary_encode()
    assert echo("[[u8]]", texts[:2]).to_pylist() == [[98], [97]]
    lasts = program("input x: [[str]]; output y = map(x, last)")(x=pa.ListArray.from_arrays([0, 1, 2], texts))
    assert lasts["y"].to_pylist() == ["b", "a"]
    assert echo("{a: [str]}", {"a": texts[:2]})["a"].to_pylist() == ["b", "a"]
    stats = {}
    streamed = program("input x: [str]; output y = x").run({"x": texts}, memory_limit="1K", stats=stats)
    assert streamed["y"].to_pylist() == texts.to_pylist() and stats["chunks"] > 1


@pytest.mark.parametrize("code", [-1, 2])
def test_a_code_outside_its_dictionary(echo, code):
    with pytest.raises(pipec.InputError, match="a code outside its dictionary of 2 texts"):
        echo("[str]", pa.DictionaryArray.from_arrays([0, code], ["a", "b"], safe=False))


def test_texts_pass_to_arrow_where_they_lie():
    f = pipec.compile("input x: [str]; output y = x", device="cpu")
    texts = f.run({"x": ["ø", "", "ab"]}, arrays="dlpack")["y"]
    array, address = pa.array(texts), texts.values.ctypes.data
    del texts
    assert (array.type, array.buffers()[2].address) == (pa.large_string(), address)
    assert array.to_pylist() == ["ø", "", "ab"]
