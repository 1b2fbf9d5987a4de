"""What the tests of data files share. They run in a scratch folder."""

import json
import subprocess
import unittest
from typing import Any


def command(type_: str, *arguments: str) -> list[str]:
    """Copies the input `x` to the output `y`."""
    return ["pipec", "eval", f"input x: {type_}; output y = x", "--device", "cpu", *arguments]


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
