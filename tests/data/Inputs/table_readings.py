"""A table gives what a clean one would, or else a message with the line and the option that chooses."""

import unittest
from pathlib import Path

from harness import FileTest, table

AB = "[{a: f64, b: i64}]"
GAP = [{"a": 1.5, "b": 1}, {"a": "nan", "b": 2}]


class OneReading(FileTest):
    def test_as_programs_write_them(self) -> None:
        for path, text in (
            ("t.csv", '"","a","b"\n"1",1.5,1\n"2",NA,2\n'),
            ("t.tsv", '"a"\t"b"\n"1"\t1.5\t1\n"2"\tNA\t2\n'),
            ("t.tsv", "a\tb\n1\t1.5\t1\n2\tNA\t2\n"),
            ("t.txt", '"a" "b"\n"first row" 1.5 1\n"second" NA 2\n'),
            ("t.csv", "# made: today, by me\n# a,b\n1.5,1\nnan,2\n"),
            ("t.dat", "# a b\n1.5e+00 1\nnan 2\n"),
            ("t.txt", "Table of a and b\n\n    a \t b\n  1.5    1 \n NULL    2\n"),
            ("t.txt", "a,b\n1.5,1\n#N/A,2\n"),
            ("t.tbl", "a|b|\n1.5|1|\n|2|\n"),
            ("t.csv", "# a, b: two columns\na;b\n1,5;1\nN/A;2\n"),
        ):
            with self.subTest(text):
                self.assertEqual(self.read(AB, table(text, path=path)), GAP)

    def test_quotes_after_backslashes(self) -> None:
        cells = {r'"say \"hi\", Bo"': 'say "hi", Bo', r'"5\""': '5"', '"C:\\"': "C:\\", r'"\"a\\\" \d"': r'"a\" \d'}
        text = "s,t\n" + "".join(f'{cell},"x"\n' for cell in cells)
        self.assertEqual(self.read("[{s: str}]", table(text)), [{"s": text} for text in cells.values()])

    def test_tabs_and_spaces_without_quotes(self) -> None:
        titles = ['"Hello" she said', '"Open', 'A 5" pipe']
        path = table("n\ttitle\n" + "".join(f"1\t{title}\n" for title in titles), path="t.tsv")
        self.assertEqual(self.read("[{title: str}]", path), [{"title": title} for title in titles])
        for path, text in ("t.tsv", "a\tb\n1\t2\tt\n2\t3\tNo\n"), ("t.txt", "a b\n1 2 Y\n2 3 F\n"):
            rows = self.read("[{a: i64, b: bool}]", table(text, path=path))
            self.assertEqual(rows, [{"a": 2, "b": True}, {"a": 3, "b": False}])
        mixed = table('1.5   8\t"a b"\n2.5   4\t"c"\n', path="t.dat")
        self.assertEqual(self.read("[(f64, i64, str)]", mixed), [[1.5, 8, "a b"], [2.5, 4, "c"]])

    def test_matrices(self) -> None:
        for text in (
            "10 200 255\n11 201 254\n",
            "10,200,255,\n11,201,254,\n",
            "Colours\n10,200,255\n11,201,254\n",
            "Colours,,\n10,200,255\n11,201,254\n",
            "2024 colours,,,\n,,,\n10,200,255,\n11,201,254,\n",
            "Colours;;\nby me;;\n10;200;255\n11;201;254\n",
            "r,g,\n10,200,255\n11,201,254\n",
            "r g b\n10 200 255\n11 201 254\n",
            '"","V1","V2","V3"\n"1",10,200,255\n"2",11,201,254\n',
        ):
            with self.subTest(text):
                self.assertEqual(self.read("[[i64]]", table(text)), [[10, 200, 255], [11, 201, 254]])
        self.refuse("[[i64]]", table("1,2,\n" * 200 + "1,2,3\n"), "line 201, column 3: the row has 3 cells")
        self.refuse("[i64]", table("10 200 255\n"), "line 1, column 2: the table has 3 columns")
        self.assertEqual(self.read("[i64]", "t.csv", "--csv-separator", "none"), [10200255])

    def test_a_first_row_with_a_gap_is_data(self) -> None:
        for text in "Oslo,NA\nBergen,2\n", "Oslo,\nBergen,2\n", "Oslo||\nBergen|2|\n":
            self.assertEqual(self.read("[(str, f64)]", table(text)), [["Oslo", "nan"], ["Bergen", 2]])
        self.assertEqual(self.read("[(str, f64)]", table("Oslo,\nBergen,\n")), [["Oslo", "nan"], ["Bergen", "nan"]])
        self.assertEqual(self.read("[f64]", table("NA\n1.5\n")), ["nan", 1.5])
        self.assertEqual(self.loaded(table("#DIV/0!,2.5\n1,3.5\n"))[0], {"column_1": "#DIV/0!", "column_2": 2.5})
        self.refuse_to_load(table("id,1,2\n7,5,6\n"), "line 1, column 1: the row could be a header or data")
        self.refuse("[(str, f64)]", table("Oslo\nBergen,2\nBodø,3\n"), "line 1")

    def test_one_column(self) -> None:
        self.assertEqual(self.read("[{price: f64}]", table("price\n2\n1,5\n")), [{"price": 2}, {"price": 1.5}])
        self.assertEqual(self.read("[f64]", table("price\n1,5\n2,5\n")), [1.5, 2.5])
        self.assertEqual(self.read("[f64]", table("Unit price\n1.5\n2.5\n\n\n", path="t.txt")), [1.5, 2.5])
        self.assertEqual(self.read("[i32]", table("1\n\n2\n")), [1, 2])
        self.assertEqual(self.read("[timestamp]", table("2024-01-05 10:30\n", path="t.txt")), ["2024-01-05T10:30:00Z"])
        self.assertEqual(self.read("[f64]", table("Report\n\nv\n1.5\n  \n2.5\n")), [1.5, 2.5])
        tags = ["red", "red|blue", "green|blue"]
        self.assertEqual(self.loaded(table("\n".join(["tags", *tags]))), [{"tags": tag} for tag in tags])

    def test_what_only_looks_like_a_comment(self) -> None:
        self.assertEqual(self.read("[(str, i8)]", table("#ff0000,1\n#1 hit,2\n")), [["#ff0000", 1], ["#1 hit", 2]])
        self.assertEqual(self.read("[{name: str}]", table("#,Name\n1,Ann\n")), [{"name": "Ann"}])
        self.assertEqual(self.loaded(table("# site: north, mast 2\na,b\n1.5,1\n")), GAP[:1])

    def test_values_for_missing_ones(self) -> None:
        row = '[{n: i8 = -1, s: str = "?", plain: str, on: bool = true, d: date = date(1)}]'
        rows = self.read(row, table('n,s,plain,on,d\n,,,,\nNULL,NA,NA,N/A,NaT\nnan,"NA",,0,\n'))
        same = {"n": -1, "d": "1970-01-02"}
        self.assertEqual(
            rows, [same | {"s": "?", "plain": "NA", "on": True}, same | {"s": "NA", "plain": "", "on": False}]
        )
        self.refuse(AB, table("a,b\n1,NA\n"), "line 2, column 2 (`b`): expected `i64`, found `NA`: to name a value")

    def test_dates(self) -> None:
        for first, second in (
            ("2024-01-05", "2024-01-25 00:00:00"),
            ("05.01.2024", "25.01.2024"),
            ("1/5/2024", "1/25/2024"),
            ("2024/1/5", "20240125"),
            ("5 Jan 2024", "25-JAN-2024"),
            ("January 5, 2024", "Jan 25 2024"),
        ):
            self.assertEqual(self.read("[date]", table(f'd\n"{first}"\n"{second}"\n')), ["2024-01-05", "2024-01-25"])
        times = self.read(
            "[timestamp]", table("t\n1/25/2024 9:30 PM\n1/5/2024 12:00:01 am\n2024-01-05T10:30:00.25+01\n")
        )
        self.assertEqual(times, ["2024-01-25T21:30:00Z", "2024-01-05T00:00:01Z", "2024-01-05T09:30:00.25Z"])
        self.assertEqual(self.read("[date]", table("1/2/2024\n" * 2000 + "13/2/2024\n"))[0], "2024-02-01")
        self.assertEqual(self.read("[(date, date)]", table("1/2/2024,2/13/2024\n")), [["2024-01-02", "2024-02-13"]])
        self.refuse(
            "[date]", table("13/1/2024\n1/13/2024\n"), "line 2, column 1: `1/13/2024` does not have the day first"
        )
        self.refuse("[date]", table("2023-02-29\n"), "expected `date`, found `2023-02-29`")
        self.convert("[(date, timestamp)]", '[["2024-01-05", "2024-01-05T10:30:00Z"]]', "y.csv")
        self.assertEqual(Path("y.csv").read_text().split()[1], "2024-01-05,2024-01-05T10:30:00Z")

    def test_spaces_are_written_too(self) -> None:
        self.convert("[{s: str, n: i8}]", '[{"s": "New York", "n": 1}, {"s": "", "n": 2}]', "y.txt")
        self.assertEqual(Path("y.txt").read_text(), 's n\n"New York" 1\n"" 2\n')
        self.assertEqual(self.read("[(str, i8)]", "y.txt"), [["New York", 1], ["", 2]])


class TwoReadings(FileTest):
    def chooses(self, type_: str, text: str, line: int, option: str, readings: dict[str, object]) -> None:
        for word, value in readings.items():
            self.refuse(type_, table(text), f"{option} {word}")
            self.assertEqual(self.read(type_, "t.csv", option, word), value)
        self.refuse(type_, "t.csv", f"line {line}, ")

    def test_header_or_data(self) -> None:
        for type_, text, first, rest in (
            ("[f64]", "0\n10.5\n", 0, 10.5),
            ("[[f64]]", "0,1\n0.5,1.5\n", [0, 1], [0.5, 1.5]),
            ("[(str, f64)]", "country,2019\nAland,1.5\n", ["country", 2019], ["Aland", 1.5]),
            ("[str]", "apple\npear\n", "apple", "pear"),
        ):
            self.chooses(type_, text, 1, "--csv-header", {"yes": [rest], "no": [first, rest]})
        self.chooses("[[f64]]", ",0\n0,7\n", 1, "--csv-header", {"yes": [[7]], "no": [["nan", 0], [0, 7]]})
        self.refuse(AB, table("1.5,1\n,2\n"), "--csv-header no takes the columns in order")
        self.assertEqual(self.read(AB, "t.csv", "--csv-header", "no"), GAP)
        self.assertEqual(self.read("[[f64]]", table("0,1\n0.5,2\n")), [[0, 1], [0.5, 2]])

    def test_one_row_or_several(self) -> None:
        text = 'n\ts\n1\t"Open\n2\tA 5"\n'
        readings = {"yes": [{"s": "Open\n2\tA 5"}], "no": [{"s": '"Open'}, {"s": 'A 5"'}]}
        self.chooses("[{s: str}]", text, 2, "--csv-quotes", dict(readings))
        self.assertEqual(self.read("[{s: str}]", table('n\ts\n1\t"two\nlines"\n')), [{"s": "two\nlines"}])

    def test_gap_or_missing(self) -> None:
        for text in "a\n1.5\n\n3\n", "a,b\n1.5,4.0\n,\n3.0,6.0\n":
            readings = {"keep": [{"a": 1.5}, {"a": "nan"}, {"a": 3}], "skip": [{"a": 1.5}, {"a": 3}]}
            self.chooses("[{a: f64}]", text, 3, "--csv-blank-rows", dict(readings))
        for text in "a,b\n1.5,4\n,\n3,6\n", "a,b\n1.5,4.5\n\n3,6.5\n":
            self.assertEqual(self.read("[{a: f64}]", table(text)), [{"a": 1.5}, {"a": 3}])

    def test_day_or_month(self) -> None:
        self.chooses(
            "[date]", "d\n1/2/2024\n", 2, "--csv-dates", {"day-first": ["2024-02-01"], "month-first": ["2024-01-02"]}
        )
        self.chooses("[date]", "d\n13/2/99\n", 2, "--csv-dates", {"day-first": ["1999-02-13"]})

    def test_thousands_or_decimals(self) -> None:
        self.chooses("[f64]", 'x\n"1,234"\n', 2, "--csv-decimal", {"point": [1234], "comma": [1.234]})

    def test_one_cell_or_several(self) -> None:
        self.refuse_to_load(table("price\n1,5\n2,5\n"), "line 3, column 1: the row could be one cell or several")
        self.assertEqual(self.loaded("t.csv", "--csv-separator", "none"), [{"price": 1.5}, {"price": 2.5}])
        self.assertEqual(self.loaded("t.csv", "--csv-separator", "comma")[0], {"column_1": 1, "column_2": 5})


if __name__ == "__main__":
    unittest.main()
