"""Dates, missing values and narrower columns, from each kind of source."""

import datetime as dt
import decimal
import re

import numpy as np
import pipec
import pytest

NAN = np.nan
GAP = np.ma.array([1.0, 1000.0], mask=[0, 1])
DAYS = np.array(["1969-12-31", "2024-02-29"], "M8[D]")
OSLO = dt.timezone(dt.timedelta(hours=1))


@pytest.mark.parametrize("unit", ["D", "h", "s", "us", "ns"])
def test_datetime64_in_any_unit(echo, unit):
    for type_, dtype in (("[date]", "M8[D]"), ("[timestamp]", "M8[ns]")):
        result = echo(type_, DAYS.astype(f"M8[{unit}]")[::-1])
        assert result.dtype == dtype
        np.testing.assert_equal(result, DAYS[::-1])


@pytest.mark.parametrize(
    ("type_", "value", "expected"),
    [
        ("date", dt.date(2024, 2, 29), "2024-02-29"),
        ("date", "2024-02-29", "2024-02-29"),
        ("date", -1, "1969-12-31"),
        ("timestamp", dt.datetime(2024, 1, 1, 0, 30, tzinfo=OSLO), "2023-12-31T23:30"),
        ("timestamp", np.datetime64(1, "ns"), "1970-01-01T00:00:00.000000001"),
    ],
)
def test_one_time(echo, type_, value, expected):
    assert echo(type_, value) == np.datetime64(expected)


@pytest.mark.parametrize(
    ("type_", "value", "expected"),
    [
        ("f64", np.ma.masked, NAN),
        ("[f64]", GAP, [1, NAN]),
        ("[f64]", [1, None, *GAP], [1, NAN, 1, NAN]),
        ("[f64]", np.array([1.0, np.ma.masked], object), [1, NAN]),
        ("[[f64]]", [[1.0], GAP], [[1], [1, NAN]]),
        ("[[(f64, f64)]]", [GAP[None]], [[(1, NAN)]]),
        ("[{b: f64}]", [{"b": np.ma.masked}], {"b": [NAN]}),
        ("[[{b: f64}]]", [np.ma.array(np.ones(1, [("a", "i1"), ("b", "f8")]), mask=[(0, 1)])], [[{"b": NAN}]]),
        ("(f64, f64)", GAP, (1, NAN)),
        ("[(f64, f64)]", [GAP, GAP[::-1]], ([1, NAN], [NAN, 1])),
        ("[[f64]]", [GAP, GAP[::-1]], [[1, NAN], [NAN, 1]]),
        ("[f32]", np.ma.array(np.int16([3, 4]), mask=[1, 0]), [NAN, 4]),
        ("[{a: i64 = -1}]", {"a": np.ma.array(np.int8([3, 4]), mask=[1, 0])}, {"a": [-1, 4]}),
        ("[{a: u8 = 9}]", {"a": np.array([NAN, 255])}, {"a": [9, 255]}),
        ("[{a: bool = true}]", {"a": np.ma.array([False, False], mask=[0, 1])}, {"a": [False, True]}),
        ("[{a: f64 = 0.5}]", {"a": GAP}, {"a": [1, 0.5]}),
        ('[{a: i8 = 7, s: str = "å"}]', [{"a": 1}, {"a": None, "s": ""}], {"a": [1, 7], "s": ["å", ""]}),
        ("[{d: date = date(1)}]", {"d": np.array(["NaT", 0], "M8[s]")}, {"d": np.array([1, 0], "M8[D]")}),
    ],
)
def test_gaps(echo, type_, value, expected):
    result = echo(type_, value)
    np.testing.assert_equal(result.tolist() if isinstance(result, pipec.Rows) else result, expected)


@pytest.mark.parametrize("narrow", ["?", "i1", "i2", "i4", "u1", "u2", "u4", "f2", "f4"])
def test_a_narrower_column_widens(echo, narrow):
    items = np.array([0, 1, 100, 7]).astype(narrow)[::2]
    for wide in ["f64"] if items.dtype.kind == "f" else ["f64", "i64"]:
        assert echo(f"[{wide}]", items).tolist() == items.tolist()


@pytest.mark.parametrize(
    ("type_", "value", "message"),
    [
        ("[i32]", np.ma.array(np.zeros(9, np.int32), mask=np.arange(9) > 5), "row 6: expected `i32`, found a missing"),
        ("[{a: i64}]", [{"a": 1}, {"a": None}], "`x.a[1]`: expected `i64`, found a missing value"),
        ("[str]", ["a", None], 'as in `{x: str = ""}`'),
        ("[{a: u8 = 0}]", {"a": np.array([NAN, 1.5])}, "row 1: `1.5` does not fit `u8`"),
        ("[date]", np.array([0, 1], "M8[h]"), "row 1: `1970-01-01T01:00:00Z` does not fit `date`"),
        ("[timestamp]", np.array(["2263"], "M8[Y]"), "does not fit `timestamp`"),
        ("[timestamp]", np.zeros(1, np.int32), "expected items of datetime64 or int64"),
        ("date", "5 past noon", "expected a value of type date"),
        ("[i64]", DAYS, "found an array of datetime64[D]"),
        ("[f32]", np.zeros(1, np.int32), "expected items of float32"),
        ("[u64]", np.zeros(1, np.int8), "expected items of uint64"),
    ],
)
def test_misfits(echo, type_, value, message):
    with pytest.raises(pipec.InputError, match=re.escape(message)):
        echo(type_, value)


def test_a_table_gives_the_same_from_arrow_and_pandas(program):
    pa, pd = pytest.importorskip("pyarrow"), pytest.importorskip("pandas")
    table = pa.table(
        {
            "n": pa.array([None, 5], pa.int32()),
            "price": [decimal.Decimal("0.10"), None],
            "day": DAYS,
            "at": pa.array([dt.datetime(2024, 1, 1, 1, tzinfo=OSLO), None], pa.timestamp("us", "Europe/Oslo")),
            "name": [None, "ø"],
            "tags": [None, [1.5, None]],
        }
    )
    fields = 'n: i64 = -1, price: f64, day: date, at: timestamp = timestamp(0), name: str = "?", tags: [f64] = []'
    echo = program(f"input x: [{{{fields}}}]; output y = x")
    expected = {
        "n": [-1, 5],
        "price": [0.1, NAN],
        "day": DAYS,
        "at": np.array(["2024-01-01", "1970-01-01"], "M8[ns]"),
        "name": ["?", "ø"],
        "tags": [[], [1.5, NAN]],
    }
    in_pieces = pa.concat_tables([table[:1], table[1:]])
    for source in (table, in_pieces, table.to_pandas(), table.to_pandas(types_mapper=pd.ArrowDtype)):
        result = echo.run({"x": source}, arrays="numpy")["y"]
        np.testing.assert_equal(result | {"tags": result["tags"].tolist()}, expected)
    result = echo(x=table)["y"]
    assert (result["day"].type, result["at"].type) == (pa.date32(), pa.timestamp("ns", "UTC"))


def test_texts_in_iso_8601_serve_dates(echo):
    pa, pd = pytest.importorskip("pyarrow"), pytest.importorskip("pandas")
    texts = DAYS.astype(str).tolist()
    for source in (texts, pa.array(texts), pd.Series(texts), pd.Series(texts, dtype="category")):
        np.testing.assert_equal(np.asarray(echo("[date]", source)), DAYS)
