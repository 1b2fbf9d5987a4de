"""What each line costs."""

from lsprotocol import types

SCRIPT = """input xs: [f32]  # é😀
let totals = xs |> filter(x => x > 0) |> cumsum  # 😀
output backwards = reverse(totals)
var x = sum(xs)
while x > 1 { x = max(xs) - sum(xs * x) }
output y = x
"""


async def test_lines_show_their_kernels_temporaries_and_waits(show):
    document = show(SCRIPT)
    hints = {hint.position.line: hint for hint in await document.hints()}
    assert hints[1].label.startswith("kernel")
    assert "temporary" in " ".join(hint.label for hint in hints.values())
    assert "host wait" in hints[4].label
    assert "reads temporary 1" in hints[2].tooltip.value
    assert all(SCRIPT[document.offset_of(hint.position)] == "\n" for hint in hints.values())


async def test_hints_follow_the_text_and_keep_to_their_range(show):
    document = show("input xs: [f32]\nlet ys = xs * 2\noutput z = sum(ys)\n")
    assert [(hint.position.line, hint.label) for hint in await document.hints()] == [(1, "kernel 1"), (2, "kernel 1")]
    last = types.Range(start=types.Position(line=2, character=0), end=types.Position(line=3, character=0))
    document.edit(last, "output z = ys / sum(ys)\n")
    assert [hint.label for hint in await document.hints(last)] == ["kernels 1-2"]
    document.edit(last, "output z = (\n")
    assert not await document.hints()
