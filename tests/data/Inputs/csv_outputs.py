"""Writes tables, and reads them back with pipec and with Python's own reader."""

import csv
import json
import random
import struct
import unittest
from array import array
from pathlib import Path

from harness import FileTest, command


def cells(path: str, delimiter: str = ",") -> list[list[str]]:
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=delimiter))


class CsvOutputs(FileTest):
    def test_every_bit_of_a_number_survives(self) -> None:
        noise = random.Random(1).randbytes(80_000)
        all_halves = struct.pack("<65536H", *range(65536))
        edges = struct.pack("<5d", -0.0, 5e-324, 1.234, float("inf"), float("nan")) + b"\xff" * 8
        for scalar, code, infinity, nan, data in (
            ("f16", "H", 0x7C00, 0x7E00, all_halves),
            ("bf16", "H", 0x7F80, 0x7FC0, all_halves),
            ("f32", "I", 0xFF << 23, 0x1FF << 22, noise + edges),
            ("f64", "Q", 0x7FF << 52, 0xFFF << 51, noise + edges),
        ):
            Path("x.bin").write_bytes(data)
            self.convert(f"[{scalar}]", "x.bin", "y.csv")
            self.convert(f"[{scalar}]", "y.csv", "y.bin")
            sign = 1 << (8 * struct.calcsize(code) - 1)
            expected = [nan if bits % sign > infinity else bits for bits in array(code, data)]
            self.assertTrue(array(code, Path("y.bin").read_bytes()).tolist() == expected, scalar)

    def test_every_nan_is_spelled_alike(self) -> None:
        Path("x.bin").write_bytes(struct.pack("<5I", 0x3FC00000, 0x7FC00000, 0xFFC00000, 0x7FFFFFFF, 0x7F80001F))
        self.convert("[f32]", "x.bin", "y.csv")
        self.assertEqual(Path("y.csv").read_text().split(), ["y", "1.5", "nan", "nan", "nan", "nan"])
        Path("x.csv").write_text("x\nNAN\n-nan(0x1f)\n+Inf\n-Infinity\n")
        self.assertEqual(self.read("[f32]", "x.csv"), ["nan", "nan", "inf", "-inf"])

    def test_text_stays_text(self) -> None:
        formulas = ["=1+1", "+a", "-a", "@a", "\t=a", "\r=a", " =a", "'=a", "-2+3", "-inf", "+47 22 33 44", "=1"]
        values = ["007", "02134", "1e5", "-2.5", "+1", "1/2", "2024-01-02", "SEPT2", "true", "'007"]
        plain = ["", " a ", "\ta", "-", "a,b", "a;b", 'say "hi"', "a\r\nb", "'tis", "E5", "route 66", "Zürich"]
        texts = formulas + values + plain
        for flags, guarded in ([], formulas), (["--csv-guard", "all"], formulas + values):
            for path, delimiter in ("y.csv", ","), ("y.tsv", "\t"):
                self.succeed(command("[str]", f"x={json.dumps(texts)}", "-o", f"y={path}", *flags))
                written = ["'" + text if text in guarded else text for text in texts]
                self.assertEqual([row[0] for row in cells(path, delimiter)], ["y", *written])
                self.assertEqual([row["y"] for row in self.read("[{y: str}]", path, *flags)], texts)

    def test_only_our_own_apostrophes_come_off(self) -> None:
        Path("x.csv").write_text("""x\n"'007"\n"'90"\n'=a\n"'=a"\n"'tis"\n""")
        self.assertEqual(self.read("[str]", "x.csv"), ["'007", "'90", "'=a", "=a", "'tis"])
        self.assertEqual(self.read("[str]", "x.csv", "--csv-guard", "all"), ["007", "90", "'=a", "=a", "'tis"])

    def test_the_repl_takes_the_guard_too(self) -> None:
        entries = ':save ["12", "a"] y.csv\n:load t y.csv\n:save t z.json\n'
        self.succeed(["pipec", "repl", "--device", "cpu", "--csv-guard", "all"], entries)
        self.assertEqual(cells("y.csv")[1:], [["'12"], ["a"]])
        self.assertEqual([text for row in json.loads(Path("z.json").read_text()) for text in row.values()], ["12", "a"])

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
