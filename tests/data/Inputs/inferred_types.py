"""Loads files with no type declared for them."""

import subprocess
import unittest
from pathlib import Path

from harness import FileTest


class InferredTypes(FileTest):
    def infers(self, path: str, text: str, expected: str) -> None:
        Path(path).write_text(text, encoding="utf-8")
        self.assertEqual(self.inferred(path), expected)

    def test_columns(self) -> None:
        text = "Report;;;;\nID;Unit Price (€);zip;ok;gaps\n1;2,5;007;true;\n2;3;123;FALSE;4\n"
        self.infers("t.csv", text, "[{id: i64, unit_price: f64, zip: str, ok: bool, gaps: f64}], 2 items")

    def test_the_last_row_counts(self) -> None:
        self.infers("t.tsv", "a\tb\n" + "1\t2\n" * 5000 + "0.5\tx\n", "[{a: f64, b: str}], 5001 items")

    def test_names(self) -> None:
        expected = "[{column_1: i64, cafe: i64, cafe_3: i64, _2024: i64}], 1 item"
        self.infers("t.csv", ",Café,café,2024\n1,2,3,4\n", expected)

    def test_gaps_dates_and_labels(self) -> None:
        text = "n,on,at,late,ip,phone\n1,25.01.2024,2024-01-05 10:30,NA,192.168.100.200,912 345 678\n"
        text += "NA,05.01.2024,2024-01-06,2024-01-05,172.116.254.101,400 100 200\n"
        self.infers("t.csv", text, "[{n: f64, on: date, at: timestamp, late: str, ip: str, phone: str}], 2 items")
        self.infers("t.csv", "country,2019\nAland,1.5\n", "[{country: str, _2019: f64}], 1 item")
        self.infers("t.csv", "Oslo,1\nBergen,2\n", "[{column_1: str, column_2: i64}], 2 items")

    def test_tables_with_spaces(self) -> None:
        self.infers("t.txt", "# t v\n1 2.5\n2 3.5\n", "[{t: i64, v: f64}], 2 items")
        self.infers("t.tbl", "1|AFRICA|\n", "[{column_1: i64, column_2: str}], 1 item")

    def test_no_header(self) -> None:
        self.infers("t.csv", "1\n2\n", "[i64], 2 items")
        self.infers("t.csv", "1,2.5\n", "[{column_1: i64, column_2: f64}], 1 item")

    def test_json(self) -> None:
        text = '[{"a b": 1, "c": [], "d": [1, "x"]}, {"c": ["nan", 1], "a b": 2.5, "d": [2, "y"]}]'
        self.infers("t.json", text, "[{a_b: f64, c: [f64], d: (i64, str)}], 2 items")

    def test_damaged_json(self) -> None:
        deep = '{"a": ' + "[" * 5_000_000 + "]" * 5_000_000 + ', "b": 1, "c": 2}'
        for text, words in (deep, "nested more than 64 deep"), ("12\0\0 34", "a zero at byte 2"):
            Path("t.json").write_text(text)
            result = subprocess.run(
                ["pipec", "repl", "--device", "cpu"], input=b":load x t.json\n", capture_output=True
            )
            self.assertIn(words, result.stderr.decode())
        self.infers("t.json", '["\\"' + "[" * 100 + '"]', "[str], 1 item")

    def test_any_other_file(self) -> None:
        self.infers("t.txt", "abc", "[u8], 3 items")
        self.infers("t.txt", "It was 5 past,\nand we left.\n", "[u8], 28 items")
        Path("t.xlsx").write_text("PK")
        self.refuse_to_load("t.xlsx", "Pipe cannot read this format")


if __name__ == "__main__":
    unittest.main()
