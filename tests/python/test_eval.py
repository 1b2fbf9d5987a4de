"""Scripts whose inputs have no declarations, and results as dataframes."""

import datetime

import numpy as np
import pipec
import pytest
from pipec._eval import type_of

SALES = (
    "input sales: [{store: str, price: f64}]; output same = sales; output prices = sales.price; output n = len(sales)"
)


@pytest.mark.parametrize(
    ("value", "wanted"),
    [
        (True, "bool"),
        (3, "i64"),
        (np.float32(1), "f32"),
        (np.float64(1), "f64"),
        ("text", "str"),
        (datetime.date(2024, 1, 2), "date"),
        (np.zeros((2, 3), "u2"), "[[u16]]"),
        (np.array(["a", "bc"]), "[str]"),
        (np.array(["2024-01-02"], "M8[D]"), "[date]"),
        (np.zeros(2, [("a", "f4"), ("b", "i1")]), "[{a: f32, b: i8}]"),
        (range(3), "[i64]"),
        ([1, 2.5, None], "[f64]"),
        ([[1], [], [2, 3]], "[[i64]]"),
        ([{"a": 1, "b": "x"}], "[{a: i64, b: str}]"),
        ((1, 2.0), "(i64, f64)"),
        ((np.zeros(2, "f4"), [1, 2]), "[(f32, i64)]"),
        (pipec.Rows(np.zeros(2, "u1"), np.array([0, 2])), "[[u8]]"),
    ],
)
def test_a_value_has_a_type_that_takes_it(value, wanted):
    assert type_of(value, set()) == wanted
    assert pipec.eval("1", x=value) == 1


@pytest.mark.parametrize("value", [[], [1, "a"], np.zeros(2, "c8"), object()])
def test_a_value_with_no_type(value):
    with pytest.raises(pipec.InputError, match=r"input `x`: .*declare it"):
        pipec.eval("x", x=value)


def test_the_last_value_or_else_the_outputs():
    xs = np.array([1, 2, 3], "f4")
    assert pipec.eval("\ufeff# Café\nlet ys = xs * xs\nsum(ys) + k  # The end.", xs=xs, k=1) == 15
    assert pipec.eval("input k: f32\nxs * k", xs=xs, k=2.0).dtype == "f4"
    assert pipec.eval('output top = max(source); assert(top > 0, "none")', source=xs) == {"top": 3}


def test_errors_keep_their_lines():
    with pytest.raises(pipec.CompileError, match="<source>:2:"):
        pipec.eval("let a = 1\nxs + nothing", xs=[1])
    with pytest.raises(pipec.CompileError, match="<source>:2:"):
        pipec.eval("let a = 1\nxs + )", xs=[1])
    with pytest.raises(pipec.RunError, match="<source>:2:"):
        pipec.eval("let a = 1\nxs[a]", xs=[1])


def test_a_table_has_the_columns_that_the_script_mentions():
    pd, pa = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    columns = {"store": ["b", "a", "b"], "price": [1.0, 2.0, 4.0], "unit price": [0, 0, 0]}
    for table in (
        pd.DataFrame(columns | {"odd": [1j] * 3}),
        pa.table(columns),
        pd.DataFrame(columns, dtype="category"),
    ):
        assert pipec.eval('sum(filter(t, r => r.store == "b").price)', t=table) == 5
    assert type_of(pa.table({"sold": [datetime.date(2024, 1, 2)]}), set()) == "[{sold: date}]"


@pytest.mark.parametrize("name", ["pandas", "polars"])
def test_results_as_frames(program, name):
    library = pytest.importorskip(name)
    pytest.importorskip("pyarrow")
    got = program(SALES).run({"sales": {"store": ["a", "bc"], "price": [1.0, 2.5]}}, arrays=name)
    assert isinstance(got["same"], library.DataFrame) and isinstance(got["prices"], library.Series)
    assert (list(got["same"]["store"]), list(got["prices"]), got["n"]) == (["a", "bc"], [1, 2.5], 2)


def test_a_cell(capsys):
    shell = pytest.importorskip("IPython.core.interactiveshell").InteractiveShell.instance()
    shell.run_cell("%load_ext pipec\nxs, k = [1, 2, 3], 2")
    assert shell.run_cell("%%pipe xs\ninput k: i32\noutput ys = xs * k\nsum(ys)").result == 12
    assert shell.user_ns["ys"].tolist() == [2, 4, 6]
    assert isinstance(shell.run_cell("%%pipe xs\n\nxs[k]").error_in_exec, pipec.CompileError)
    shown = capsys.readouterr().out
    assert "<cell>:3:" in shown and "_magic.py" not in shown
