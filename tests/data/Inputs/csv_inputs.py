"""Reads tables as people save them."""

import unittest
from pathlib import Path

from harness import FileTest, table

SALES = "[{city: str, unit_price: f64}]"
PLAIN = "city,unit_price\nOslo,2.5\nZürich 🏔,1234.75\n"
ROWS = [{"city": "Oslo", "unit_price": 2.5}, {"city": "Zürich 🏔", "unit_price": 1234.75}]


class CsvInputs(FileTest):
    def test_encodings(self) -> None:
        for encoding in "utf-8-sig", "utf-16", "utf-32":
            self.assertEqual(self.read(SALES, table(PLAIN, encoding)), ROWS)
        self.refuse(SALES, table("city,unit_price\nZürich,1\n", "cp1252"), "line 2, column 1 (`city`): `Z\ufffdrich`")
        western = table("city,unit_price\nZürich €,1\n", "cp1252")
        self.assertEqual(self.read("[{city: str}]", western, "--encoding", "windows-1252"), [{"city": "Zürich €"}])
        self.refuse(SALES, western, "cannot convert text from `klingon`", "--encoding", "klingon")
        for encoding in "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be":
            # The pairs of UTF-16 lie across every boundary of a batch.
            long = "\ufeffx\nab" + "\U0001f600" * 1_100_000
            self.assertTrue(self.read("[{x: str}]", table(long, encoding)) == [{"x": long[3:]}], encoding)
            self.refuse(SALES, table(PLAIN, encoding), "without a byte order mark: save it as UTF-8")
        Path("t.csv").write_bytes("x\na\n\ud800b".encode("utf-16", "surrogatepass"))
        self.refuse("[str]", "t.csv", "line 3: the text is not valid UTF-16")
        Path("t.csv").write_bytes(PLAIN.encode("utf-16")[:-1])
        self.refuse(SALES, "t.csv", "line 3: the text is not valid UTF-16")

    def test_dialects(self) -> None:
        for text in (
            PLAIN.replace("\n", "\r\n"),
            PLAIN.replace("\n", "\r").strip(),
            PLAIN.replace(",", ", "),
            PLAIN.replace(",", "\t"),
            "sep=|\n" + PLAIN.replace(",", "|"),
            '"Sales" so far, by city;;\n;;\nUnit Price (€);Note;CITY\n2,5;"a;\nb";Oslo\n\n1.234,75;;Zürich 🏔\n;;\n',
            'city,unit_price,\n"Oslo","+2.5"\nZürich 🏔,"1,234.75",,\n',
        ):
            self.assertEqual(self.read(SALES, table(text)), ROWS)

    def test_cells(self) -> None:
        rows = self.read("[(str, f32, bool, i8)]", table('a,b,c,d\n"x ""y""\nz",,TRUE,-128\n 5" ,-Inf,0,1e2\n'))
        self.assertEqual(rows, [['x "y"\nz', "nan", True, -128], [' 5" ', "-inf", False, 100]])

    def test_a_cell_that_holds_a_table_of_its_own(self) -> None:
        inner = "a;b\nc;d\ne;f\ng;h"
        self.assertEqual(self.read("[(i8, str)]", table(f'n,note\n1,"{inner}"\n')), [[1, inner]])

    def test_a_wide_header_is_found_in_linear_time(self) -> None:
        """Comparing each field with each name would take about a minute."""
        names = [f"c{i}" for i in range(1000)]
        path = table(",".join(names) + "\n" + (",".join(["12345.5"] * len(names)) + "\n") * 100)
        script = f"input x: [{{{', '.join(f'{name}: f32' for name in names)}}}]; len(x)"
        limited = ["sh", "-c", 'ulimit -t 20; exec "$@"', "-", "pipec", "eval", script, f"x={path}", "--device", "cpu"]
        self.assertEqual(self.succeed(limited), "100\n")

    def test_types_without_names(self) -> None:
        self.assertEqual(self.read("[i32]", table("1\n2\n")), [1, 2])
        self.assertEqual(self.read("[i32]", table("Title,\nw,X\n1,2\n3,4\n")), [2, 4])
        self.assertEqual(self.read("[[f32]]", table("1,5\t2\n3\t4\n", path="t.tsv")), [[1.5, 2], [3, 4]])
        self.assertEqual(self.read("str", table("a,b\n")), "a,b\n")
        self.refuse("[str]", table("apple\npear\n"), "could be a header or data")
        self.refuse("[i32]", table("1O\n2\n"), "line 1, column 1: expected `i32`, found `1O`")
        self.refuse("[(i32, i32)]", table("1,2,3\n"), "the table has 3 columns")

    def test_a_title_that_is_a_field_name(self) -> None:
        self.assertEqual(self.read("[{city: str}]", table("City,\nid,city\n1,Oslo\n")), [{"city": "Oslo"}])

    def test_one_column_with_a_delimiter_after_it(self) -> None:
        self.assertEqual(self.read("[{city: str}]", table("city;\nOslo;\n")), [{"city": "Oslo"}])

    def test_the_ends_of_integer_ranges(self) -> None:
        ends = [[-(2**63), 0, -128], [2**63 - 1, 2**64 - 1, 127]]
        text = "".join(",".join(map(str, row)) + "\n" for row in ends)
        self.assertEqual(self.read("[(i64, u64, i8)]", table(text)), ends)
        for scalar, number in ("i64", 2**63), ("u64", 2**64 + 1), ("u8", -1), ("i8", -129), ("f32", 1e39):
            self.refuse(f"[{scalar}]", table(f"{number}\n"), "does not fit")

    def test_thousands_need_evidence(self) -> None:
        self.assertEqual(self.read("[f64]", table("x;n\n1,234;a\n")), [1.234])
        self.assertEqual(self.read("[f64]", table("x;n\n1.234;a\n2,5;b\n")), [1234, 2.5])
        self.assertEqual(self.read("[f64]", table("x;n\n" + "1.234;a\n" * 2000 + "2.5;b\n"))[0], 1.234)
        self.refuse("[f64]", table("x;n\n1.234;a\n"), "line 2, column 1 (`x`): `1.234` is ambiguous")
        self.refuse("[f64]", table('x\n"1,234"\n'), "`1,234` is ambiguous")
        self.refuse("[f64]", table("x;n\n1,5;a\n2.5;b\n"), "line 3, column 1 (`x`): `2.5` does not suit")

    def test_mistakes_are_located(self) -> None:
        for text, words in (
            ('a,b\n"1\n",2\n3,oops\n', "t.csv: line 4, column 2 (`b`): expected `u8`, found `oops`"),
            ("a,b\r\nx,256\r\n", "line 2, column 2 (`b`): `256` does not fit `u8`"),
            ("a,b\nx,\n", "line 2, column 2 (`b`): expected `u8`, found an empty cell"),
            ("a,b\nx\n", "line 2, column 2 (`b`): the row has 1 cell"),
            ("a,b\nx,1,5\n", "line 2, column 3: the row has 3 cells"),
            ('a,b\n"x,1\n', "line 2, column 1 (`a`): the quote is never closed"),
            ('a,b\n"x"y,1\n', "line 2, column 1 (`a`): the cell goes on"),
            ("a,b,B\nx,1,2\n", "line 1, column 3 (`B`): both this and column 2 could be `b`"),
            ("Title\na,c\nx,1\n", "line 2: the header has no column `b`, only `a`, `c`"),
            ("", "the file is empty"),
        ):
            self.refuse("[{a: str, b: u8}]", table(text), words)

    def test_line_breaks_in_quotes_across_pieces(self) -> None:
        notes = ["7,not a row\n" * (i % 50 if i != 3000 else 200_000) for i in range(6000)]
        text = "id,note\n" + "".join(f'{i},"{note}"\n' for i, note in enumerate(notes))
        rows = self.read("[{id: i32, note: str}]", table(text))
        self.assertTrue(rows == [{"id": i, "note": note} for i, note in enumerate(notes)])
        line = text.count("\n") + 1
        self.refuse("[{id: i32}]", table(text + "oops,\n"), f"line {line}, column 1")


if __name__ == "__main__":
    unittest.main()
