"""Checks how arguments reach an extern, with no GPU: given constants, NVIDIA's assembler works out the result."""

import subprocess
from pathlib import Path

CALLS = {
    "changed(Mixed(true, 254, -300, (-128, 1.5), 2), -2)": "Mixed(false, 1, 600, (127, 3), -2)",
    "changed(Mixed(false, 7, 5, (9, -0.25), -1), 3)": "Mixed(true, 10, 15, (8, -0.5), 1)",
    "widened(-3, 65535, true)": "196605000",
    "widened(-32768, 65535, false)": "-2147450880000",
    "turned((1, 2, 3, 4))": "(4, 1, 2, 3)",
}
YES, NO = 0x51515, 0x60606


def answer(call: str, expected: str) -> set[int]:
    Path("one.pipe").write_text(
        f'import "mixed.pipe"\noutput o = if {call} == {expected} {{ {YES} }} else {{ {NO} }}\n'
    )
    subprocess.run(["pipec", "compile", "one.pipe", "-o", "one.ptx"], check=True)
    subprocess.run(["ptxas", "-arch", "sm_90", "one.ptx", "-o", "one.cubin"], check=True)
    code = Path("one.cubin").read_bytes()
    return {number for number in (YES, NO) if number.to_bytes(4, "little") in code}


for call, expected in CALLS.items():
    assert answer(call, expected) == {YES}, call
assert answer("turned((1, 2, 3, 4))", "(1, 2, 3, 4)") == {NO}
