"""Writes tables, and reads them back with pipec and with Python's own reader."""

import csv
import json
import random
import struct
import unittest
from pathlib import Path

from harness import FileTest


def cells(path: str, delimiter: str = ",") -> list[list[str]]:
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=delimiter))


class CsvOutputs(FileTest):
    def test_every_bit_of_a_float_survives(self) -> None:
        noise = random.Random(1).randbytes(80_000)
        all_halves = struct.pack("<65536H", *range(65536))
        edges = struct.pack("<5d", -0.0, 5e-324, 1.234, float("inf"), float("nan")) + b"\xff" * 8
        for scalar, data in ("f16", all_halves), ("bf16", all_halves), ("f32", noise + edges), ("f64", noise + edges):
            Path("x.bin").write_bytes(data)
            self.convert(f"[{scalar}]", "x.bin", "y.csv")
            self.convert(f"[{scalar}]", "y.csv", "y.bin")
            self.assertTrue(Path("y.bin").read_bytes() == data, scalar)

    def test_text_stays_text(self) -> None:
        guarded = ["=1+1", "+a", "-a", "@a", "\t=a", " =a", "'=a", "007", "1e5", "1/2", "SEPT2", "true"]
        plain = ["", " a ", "a,b", "a;b", 'say "hi"', "a\r\nb", "'tis", "E5", "route 66", "Zürich"]
        for path, delimiter in ("y.csv", ","), ("y.tsv", "\t"):
            self.convert("[str]", json.dumps(guarded + plain), path)
            self.assertEqual([row[0] for row in cells(path, delimiter)], ["y", *("'" + s for s in guarded), *plain])
            self.assertEqual([row["y"] for row in self.read("[{y: str}]", path)], guarded + plain)

    def test_shapes(self) -> None:
        for type_, value, text in (
            ("[{x: i8, X: bool, at: (f32, u8)}]", '[{"x":-1,"X":true,"at":[2,3]}]', "x,X,at.0,at.1\n-1,true,2.0,3\n"),
            ("[(str, str)]", '[["a","b"]]', "column_1,column_2\na,b\n"),
            ("[[i32]]", "[[1,2],[3,4]]", "1,2\n3,4\n"),
            ("[{a: f32}]", "[]", "a\n"),
            ("[[i32]]", "[]", ""),
        ):
            self.convert(type_, value, "y.csv")
            self.assertEqual(Path("y.csv").read_text(), text)
            self.assertEqual(self.read(type_, "y.csv"), json.loads(value))
        self.convert("{a: i8, b: str}", '{"a":1,"b":"c"}', "y.csv")
        self.assertEqual(cells("y.csv"), [["a", "b"], ["1", "c"]])

    def test_what_is_no_table(self) -> None:
        self.refuse("[{a: [i8]}]", "[]", "is not a table", "-o", "y=y.csv")
        self.refuse("[[i8]]", "[[1],[2,3]]", "rows of both 1 and 2 items", "-o", "y=y.csv")
        self.refuse("[[i8]]", "[[]]", "empty rows", "-o", "y=y.csv")


if __name__ == "__main__":
    unittest.main()
