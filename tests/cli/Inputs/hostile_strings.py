"""Puts text that means something in PTX, C, DOT, make or JSON wherever a script or a data file can hold text."""

import json
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path
from xml.etree import ElementTree

HOSTILE = "\"'\\ \\N */ /* ??/ {} %s &amp; <b> \n// end\n.entry x\r\n#error\t\x1b[0m é\u2028 \\"
# A file's name can hold any byte but these two, and a script any UTF-8.
SCRIPT = os.fsdecode(HOSTILE.replace("/", "").encode() + b"\xff\xc3.pipe")
MESSAGE = HOSTILE + "\0 the rest"
COMMENT = "# " + MESSAGE.replace("\n", " ")


def literal(text: str) -> str:
    escapes = {"\\": r"\\", '"': r"\"", "\n": r"\n", "\r": r"\r", "\0": r"\0"}
    return '"' + "".join(escapes.get(letter, letter) for letter in text) + '"'


LINE = f"output y = xs |> map(x => {{ assert(x > 0, {literal(MESSAGE)}); x }}) {COMMENT}"
ROOT = Path(__file__).parents[3]


def run(*command: str, status: int = 0) -> bytes:
    """Gives the messages of a command that is to fail, and the output of any other."""
    result = subprocess.run(command, capture_output=True, check=False)
    assert result.returncode == status, result.stderr
    return result.stderr if status else result.stdout


def setUpModule() -> None:
    Path(SCRIPT).write_bytes(f"input xs: [i32]\n{LINE}\noutput text = {literal(MESSAGE)}\n".encode())


class HostileStrings(unittest.TestCase):
    def test_ptx_holds_them_only_in_the_plans_strings(self) -> None:
        plan, code = run("pipec", "compile", SCRIPT, "--emit", "ptx").decode("ascii").split("\n// end\n")
        self.assertRegex(plan, r"\A(// [ -~]*\n)*// [ -~]*\Z")
        self.assertNotRegex(code, "#error|amp|the rest")
        (site,) = re.findall(r'site e\d+ "([^"]*)" [\d ]+ "([^"]*)" "([^"]*)"\n', plan)
        strings = [re.sub(rb"\\(..)", lambda hex_: bytes([int(hex_[1], 16)]), text.encode()) for text in site]
        self.assertEqual(strings, [os.fsencode(SCRIPT), LINE.encode(), b"assertion failed: " + MESSAGE.encode()])

    def test_the_header_compiles(self) -> None:
        header = SCRIPT.replace(".pipe", ".h")
        run("pipec", "compile", SCRIPT, "-o", "x.ptx", "--header", header)
        Path(header).rename("x.h")
        for language, standard in ("c", "c99"), ("c++", "c++11"):
            flags = f"-x {language} -std={standard} -Wall -Werror -pedantic -Wno-unused-function -fsyntax-only"
            run("cc", *flags.split(), "-I", str(ROOT / "runtime" / "include"), "x.h")
        if shutil.which("ptxas"):
            run("ptxas", "-arch=sm_90", "x.ptx", "-o", "x.cubin")

    def test_an_error_is_whole_and_cannot_drive_a_terminal(self) -> None:
        message = run("pipec", "run", SCRIPT, "xs=[0]", "--device", "cpu", status=3)
        self.assertRegex(message, rb"\? the rest\n  output y = .*\n +\^")
        self.assertNotRegex(message, rb"[\0\r\x1b]")

    def test_dot_shows_them_as_they_are(self) -> None:
        # Graphviz has a limit on the length of a string.
        Path("long.pipe").write_text("input xs: [i32]\noutput y = sum(xs) # " + '"é' * 10_000)
        for script, shown in (SCRIPT, r"\N */ /* ??/ {} %s &amp; <b>"), ("long.pipe", '"é"é"é'):
            graph = run("pipec", "explain", script, "--dot")
            bare = re.sub(r'"(?:[^"\\\0-\x1f]|\\["\\l]){0,4000}"', "S", graph.decode())
            self.assertRegex(bare, r"\Adigraph pipe \{\n(  [\w >\-+]+ \[[\w =,+]+\]\n)+\}\n\Z")
            self.assertIn(shown.replace("\\", r"\\").replace('"', r"\"").replace("&", "&amp;"), graph.decode())
            if shutil.which("dot"):
                Path("x.dot").write_bytes(graph)
                self.assertIn(shown, "".join(ElementTree.fromstring(run("dot", "-Tsvg", "x.dot")).itertext()))

    def test_json_from_a_script(self) -> None:
        output = run("pipec", "run", SCRIPT, "xs=[1]", "--device", "cpu", "--json", "--stats", "stats.json")
        self.assertEqual(json.loads(output.decode()), {"y": [1], "text": MESSAGE})
        self.assertEqual(json.loads(Path("stats.json").read_text())["device"], "cpu")

    def test_json_from_a_table(self) -> None:
        cell = '"' + MESSAGE.replace('"', '""') + '"'
        Path("x.csv").write_bytes(f"n,{cell}\n1,{cell}\n".encode())
        subprocess.run(["pipec", "repl", "--device", "cpu"], input=b":load x x.csv\n:save x x.json\n", check=True)
        name = "n_s_amp_b_end_entry_x_error_0m_e_the_rest"
        self.assertEqual(json.loads(Path("x.json").read_bytes().decode()), [{"n": 1, name: MESSAGE}])

    def test_json_from_bytes_that_are_not_text(self) -> None:
        Path("x.txt").write_bytes(b'\xff"\xed\xa0\x80\\\xc3')
        output = run("pipec", "eval", "input x: str; output y = x", "x=x.txt", "--device", "cpu", "--json")
        self.assertRegex(json.loads(output.decode())["y"], '^\ufffd"\ufffd+\\\\\ufffd$')

    def test_a_depfile_has_one_rule(self) -> None:
        Path("a: $b #\\ c.pipe").write_text("1")
        run("pipec", "compile", "a: $b #\\ c.pipe", "-o", "x.ptx", "--depfile", "x.d")
        self.assertTrue(Path("x.d").read_text().endswith(r"/a\:\ $$b\ \#\\\ c.pipe" + "\n"))
        self.assertIn(b"line break", run("pipec", "compile", SCRIPT, "-o", "x.ptx", "--depfile", "x.d", status=2))

    def test_a_zero_does_not_end_an_imports_name(self) -> None:
        Path("lib.pipe").write_text("let x = 1")
        self.assertIn(b"lib.pipe?.txt", run("pipec", "eval", r'import "lib.pipe\0.txt"', "--device", "cpu", status=1))


if __name__ == "__main__":
    unittest.main()
