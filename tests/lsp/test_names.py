"""Hover, definitions, completion and signatures."""

from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest

SALES = "type Sale = {city: str, price: f64}\ninput sales: [Sale]\n"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (SALES + "let pri$ces = sales.price", "let prices: [f64]"),
        (SALES + "sales$", "input sales: [{city: str, price: f64}]"),
        (SALES + "sales.pri$ce", "price: [f64]"),
        (SALES + "sales |> map($s => s.price)", "s: {city: str, price: f64}"),
        (SALES + "fn uncalled(s: Sale) { let tax$ = s.price / 5; tax }", "let tax: f64"),
        (SALES + "Sa$le", "type Sale = {city: str, price: f64}"),
        ("input m: [[f32; w]; h]\n$m", "input m: [[f32; w]; h]"),
        ("input m: [[f32; w]; h]\n$w", "let w: i64"),
        ("var n = 0\nn$ += 1", "var n: i64"),
        ("fn twice(x$) = x + x\ntwice(f32(1)); twice(u8(1))", "x: f32 | u8"),
        ("# Its area.\nfn area(r: f32) -> f32 = r * r\nar$ea(1)", "fn area(r: f32) -> f32\n```\n\nIts area."),
        ("let sum = sum([1])\nsu$m([2])", "fn sum(xs: array)"),
        ("[1] |> ta$ke(1)", "fn take(xs: array, n)\n```\n\nThe first"),
        ("let x = [1] |> ta$ke(", "fn take("),
    ],
)
async def test_hover_shows_a_type_or_a_doc(show, text, shown):
    assert shown in await show(text).hover()


async def test_a_comment_has_no_hover(show):
    assert await show("1  # s$um").hover() is None


@pytest.mark.parametrize(
    "text",
    [
        "let @x = 1\nlet x = $x + 1",
        "let x = 1\nlet @x = 2\n$x",
        "let x = 1\nfn never_called(@x) = $x",
        "let @x = 1\n{ let x = 2 }\n$x",
        "for (_, @v) in enumerate([1]) { $v }",
        "fn @f(a) = a\nfn f(a, b) = a\n1 |> $f",
        "fn @f(a) = a\nlet f = 1\n$f(2)",
        "type @T = f32\nlet T = 1\ninput x: [$T]",
        'len("😀"); let @x = 1\nlen("😀😀") + $x',
        "let @x = (\nlet y = $x",
    ],
)
async def test_a_name_leads_to_its_definition(show, text):
    expected = show(text.replace("$", "").replace("@", "$")).cursor
    assert (await show(text.replace("@", "")).definition()).range.start == expected


def text_at(location):
    line = Path(unquote(urlparse(location.uri).path)).read_text().splitlines()[location.range.start.line]
    return line[location.range.start.character :]


async def test_definitions_lead_into_imports_and_the_library(show, tmp_path):
    (tmp_path / "shapes.pipe").write_text("# Shapes.\nfn area(r) = r * r\n")
    assert text_at(await show('import "shapes.pipe"\nar$ea(2)').definition()) == "area(r) = r * r"
    assert text_at(await show('import "sha$pes.pipe"').definition()) == "# Shapes."
    assert text_at(await show("[1] |> red$uce(+, 0)").definition()).startswith("reduce(xs: array, op: function, init)")


@pytest.mark.parametrize(
    "text",
    [
        "sales.$",
        "sales.pr$\nlet next = 1",
        "sales |> map(s => s.$)",
        "sales |> map(s => s.$\nlet next = 1",
        "output o = sales\n  |> filter(s => s.price > 0)\n  |> map(s => {a: [1, s.$",
        "fn f(s) {\n  if s.$\n}\nmap(sales, f)",
        "fn f(s: Sale) = s.$",
        "for s in sales { s.$ }",
    ],
)
async def test_fields_are_completed_in_unfinished_code(show, text):
    assert list(await show(SALES + text).completions()) == ["city", "price"]


async def test_names_in_scope_are_completed(show):
    names = await show(SALES + "{ let gone = 1 }\nlet n = len(sales)\nsales |> map(s => $\nlet later = 1").completions()
    assert list(names)[:3] == ["s", "n", "sales"]
    assert (names["n"], names["take"]) == ("i64", "take(xs: array, n)")
    assert {"zip", "while", "f32"} <= set(names)
    assert not {"gone", "later", "_map"} & set(names)
    types = await show(SALES + "input more: [$").completions()
    assert {"Sale", "f32"} <= set(types)
    assert "sales" not in types


@pytest.mark.parametrize("text", ["# see s$", 'let s = "a$', 'let s = "a$b"', "let ne$w = 1"])
async def test_nothing_is_completed_in_prose_or_a_new_name(show, text):
    assert await show(text).completions() == {}


@pytest.mark.parametrize(
    ("text", "parameter"),
    [
        ("take($", "xs: array"),
        ("take([1, 2], $)", "n"),
        ("[1] |> take($", "n"),
        ("[1] |> reduce(+, $", "init"),
        ("fn f(a, (b, c)) = a\nf(max(1, 2), (1, $", "(b, c)"),
        (SALES + 'Sale("Oslo", $', "price: f64"),
    ],
)
async def test_the_parameter_at_the_cursor_is_shown(show, text, parameter):
    found = await show(text).signatures()
    signature = found.signatures[found.active_signature]
    start, end = signature.parameters[found.active_parameter].label
    assert signature.label[start:end] == parameter


async def test_there_is_no_signature_outside_a_call(show):
    assert await show("take([1], 1) + ($").signatures() is None
