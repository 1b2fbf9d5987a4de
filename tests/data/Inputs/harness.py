"""What the tests of data files share. They run in a scratch folder."""

import json
import subprocess
import unittest
from pathlib import Path
from typing import Any


def command(type_: str, *arguments: str) -> list[str]:
    """Copies the input `x` to the output `y`."""
    return ["pipec", "eval", f"input x: {type_}; output y = x", "--device", "cpu", *arguments]


def table(text: str, encoding: str = "utf-8", path: str = "t.csv") -> str:
    Path(path).write_bytes(text.encode(encoding))
    return path


class FileTest(unittest.TestCase):
    def succeed(self, arguments: list[str], stdin: str = "") -> str:
        result = subprocess.run(arguments, input=stdin, capture_output=True, text=True, check=False)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def read(self, type_: str, source: str, *arguments: str) -> Any:
        return json.loads(self.succeed(command(type_, f"x={source}", "--json", *arguments)))["y"]

    def convert(self, type_: str, source: str, target: str) -> None:
        self.succeed(command(type_, f"x={source}", "-o", f"y={target}"))

    def refuse(self, type_: str, source: str, words: str, *arguments: str) -> None:
        result = subprocess.run(command(type_, f"x={source}", *arguments), capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, 2, result.stdout)
        self.assertIn(words, result.stderr)

    def inferred(self, path: str) -> str:
        """What the REPL says of the file."""
        return self.succeed(["pipec", "repl", "--device", "cpu"], f":load x {path}\n").strip().removeprefix("x: ")

    def loaded(self, path: str, *arguments: str) -> Any:
        """The value that the REPL makes of the file."""
        self.succeed(["pipec", "repl", "--device", "cpu", *arguments], f":load x {path}\n:save x loaded.json\n")
        return json.loads(Path("loaded.json").read_text(encoding="utf-8"))

    def refuse_to_load(self, path: str, words: str) -> None:
        repl = ["pipec", "repl", "--device", "cpu"]
        result = subprocess.run(repl, input=f":load x {path}\n", capture_output=True, text=True, check=False)
        self.assertIn(words, result.stderr, result.stdout)
