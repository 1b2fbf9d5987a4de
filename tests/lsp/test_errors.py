"""Errors as one types, their fixes, and formatting."""

import random
from pathlib import Path

import pytest
from lsprotocol import types

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("text", "blamed", "meant"),
    [
        ("let total = 1\ntotl + 1", "totl", "total"),
        ("[1] |> fitler(x => x > 0)", "fitler", "filter"),
        ("input r: {price: f32}\nr.prise", "prise", "price"),
        ("type Point = {x: f32}\ninput p: [Piont]", "Piont", "Point"),
        ("var count = 0\ncuont = 1", "cuont", "count"),
        ("inptu xs: [f32]", "inptu", "input"),
        ('let total = 1\r\nlen("é😀😀") + totl', "totl", "total"),
        ('\ufefflet total = len("😀"); totl', "totl", "total"),
        ("let total = 1 \r + totl + total", "totl", None),
    ],
)
async def test_a_slip_is_marked_and_mended(show, text, blamed, meant):
    document = show(text)
    [error] = await document.errors()
    assert document.text_in(error.range) == blamed
    fixes = await document.fixes()
    assert [fix.new_text for fix in fixes] == ([meant] if meant else [])
    for fix in fixes:
        document.edit(fix.range, fix.new_text)
        assert await document.errors() == []


async def test_each_statement_has_its_own_error(show):
    errors = await show("let a = (1\nlet b = nothing\nfn f(x) = x.y\nf(1)").errors()
    assert [error.range.start.line for error in errors] == [0, 1, 2]
    [call] = errors[2].related_information
    assert (call.message, call.location.range.start.line) == ("`f` is called here", 3)


async def test_an_import_is_read_from_the_editor_while_it_is_open(show, tmp_path):
    (tmp_path / "shapes.pipe").write_text("fn area(r) = r * r\n")
    script = show('let one = 1\nimport "shapes.pipe"\narea(2)')
    assert await script.errors() == []
    shapes = show("fn area(r) = (r", "shapes.pipe")
    [error] = await script.errors()
    assert error.range.start.line == 1
    assert error.related_information[0].location.uri == shapes.uri
    shapes.close()
    assert await script.errors() == []


async def test_a_document_that_was_never_saved_is_served(show):
    document = show("let x = 1.5\nx$ + y", uri="untitled:Untitled-1")
    assert len(await document.errors()) == 1
    assert (await document.definition()).uri == document.uri


async def test_formatting_replaces_the_text_unless_it_does_not_parse(show):
    document = show('let x="😀"\r\nx  # é😀')
    [edit] = await document.formatting()
    document.edit(edit.range, edit.new_text)
    assert document.text == 'let x = "😀"\nx  # é😀\n'
    assert not await document.formatting()
    assert await show("let x=(").formatting() is None


def hard_texts():
    yield from ["", "\0", "(" * 5000, "-" * 9000 + "1", "1" + "+1" * 4000, '"', "\ufeff", "\r", "}", "x." * 3000]
    yield from [
        'import "/dev/stdin"',
        'import "/dev/zero"',
        'import "the script.pipe"',
        'import ""',
        "fn f(x) = f(x)\nf(1)",
    ]
    yield "fn f0(x) = x + x\n" + "".join(f"fn f{i + 1}(x) = f{i}(x) * f{i}(x + 1)\n" for i in range(60)) + "f60(1.5)"
    rng = random.Random(1)
    for path in sorted(EXAMPLES.glob("*.pipe")):
        text = path.read_text()
        for _ in range(4):
            cut = rng.randrange(len(text))
            yield text[:cut] + rng.choice(["$", "($", ".$", "😀$", "{$"]) + text[cut + rng.randrange(60) :]


async def test_any_text_is_survived(show):
    for text in hard_texts():
        document = show(text)
        for error in await document.errors():
            assert "could not check" not in error.message
        for ask in ("hover", "definition", "completions", "signatures", "fixes", "formatting"):
            await getattr(document, ask)()
    document.at["position"] = types.Position(line=9999, character=9999)
    assert await document.definition() is None
    assert "f32" in await show("input x$: f32").hover()
