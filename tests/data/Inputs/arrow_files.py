"""Parquet and Arrow IPC files, against what pyarrow reads and writes."""

import json
import random
import shutil
import subprocess
import unittest
from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from harness import FileTest, command

NAMES = "t.parquet", "t.arrow", "t.arrows"


def save(table: Any, path: str = "t.parquet", rows: int | None = None) -> str:
    table = pa.table(table)
    if path.endswith(".parquet"):
        pq.write_table(table, path, row_group_size=rows, compression="zstd", write_page_checksum=True)
    else:
        with (pa.ipc.new_stream if path.endswith("s") else pa.ipc.new_file)(path, table.schema) as writer:
            writer.write_table(table, rows)
    return path


def load(path: str) -> Any:
    if path.endswith(".parquet"):
        return pq.read_table(path)
    return (pa.ipc.open_stream if path.endswith("s") else pa.ipc.open_file)(path).read_all()


class Reading(FileTest):
    def test_every_kind_of_column(self) -> None:
        noon = datetime(2024, 1, 5, 12, tzinfo=UTC)
        # A column's items, its type in the script, and the result.
        columns: list[tuple[Any, str, list[Any]]] = [
            (pa.array([-1, None, 3], pa.int8()), "i64 = 7", [-1, 7, 3]),
            (pa.array([2**64 - 1, 0, 1], pa.uint64()), "u64", [2**64 - 1, 0, 1]),
            ([1, None, 3], "f32", [1, "nan", 3]),
            ([1.0, float("nan"), None], "u8 = 9", [1, 9, 9]),
            ([0.1, None, float("inf")], "f32", [0.1, "nan", "inf"]),
            ([True, None, False], "bool = true", [True, True, False]),
            ([Decimal("12.34"), None, Decimal("-0.07")], "f64", [12.34, "nan", -0.07]),
            ([Decimal("16777217.000000000000001"), Decimal("0.1"), Decimal(2)], "f32", [16777218, 0.1, 2]),
            (pa.array([Decimal(2**62), Decimal(-5), Decimal(0)], pa.decimal256(50, 2)), "i64", [2**62, -5, 0]),
            (
                [date(1969, 12, 31), None, date(9999, 12, 31)],
                "date = date(0)",
                ["1969-12-31", "1970-01-01", "9999-12-31"],
            ),
            (pa.array([noon] * 3, pa.timestamp("ms", "Europe/Oslo")), "timestamp", ["2024-01-05T12:00:00Z"] * 3),
            (["2024-01-05"] * 3, "date", ["2024-01-05"] * 3),
            (["é", None, ""], 'str = "?"', ["é", "?", ""]),
            (
                pa.array(["short", "", "longer than a view"], pa.string_view()),
                "str",
                ["short", "", "longer than a view"],
            ),
            (pa.array([b"ab", b"cd", b"ef"], pa.binary(2)), "str", ["ab", "cd", "ef"]),
            (pa.array(["x", None, "x"]).dictionary_encode(), 'str = "-"', ["x", "-", "x"]),
            ([[1, None], None, [3]], "[f64] = []", [[1, "nan"], [], [3]]),
            (pa.array([[1, 2], [3, 4], [5, 6]], pa.list_(pa.int16(), 2)), "[i32; 2]", [[1, 2], [3, 4], [5, 6]]),
            ([{"X": 1.5, "y": "a"}, None, {"X": 2.0, "y": "b"}], "{x: f64}", [{"x": 1.5}, {"x": "nan"}, {"x": 2}]),
            (
                pa.array([[(7, 1)], [], [(8, 2)]], pa.map_(pa.int8(), pa.int8())),
                "[(i64, i8)]",
                [[[7, 1]], [], [[8, 2]]],
            ),
            (pa.nulls(3), "f64", ["nan"] * 3),
        ]
        table = {f"C {i}": column[0] for i, column in reversed(list(enumerate(columns)))}
        fields = ", ".join(f"c_{i}: {column[1]}" for i, column in enumerate(columns))
        expected = [{f"c_{i}": column[2][row] for i, column in enumerate(columns)} for row in range(3)]
        for name in NAMES:
            self.assertEqual(self.read(f"[{{{fields}}}]", save(table, name, rows=2)), expected, name)

    def test_types_without_names(self) -> None:
        save({"w": [1, 2], "x": [3.5, 4.5], "__index_level_0__": [7, 9]})
        self.assertEqual(self.read("[f32]", "t.parquet"), [3.5, 4.5])
        self.assertEqual(self.read("[(u8, f64)]", "t.parquet"), [[1, 3.5], [2, 4.5]])
        self.assertEqual(self.read("[[f32; 2]]", "t.parquet"), [[1, 3.5], [2, 4.5]])
        self.assertEqual(self.read("[[i8]]", save({"only": [[1], [2, 3]]})), [[1], [2, 3]])
        self.assertEqual(self.read("[str]", save({"only": pa.array([], pa.string())})), [])

    def test_mistakes_are_located(self) -> None:
        save({"n": [1] * 40_000 + [300, None], "s": ["a"] * 40_002, "l": [[1]] * 40_001 + [[1, 2]]}, rows=25_000)
        for field, words in (
            ("n: u8", "t.parquet: row 40001: column `n`: `300` does not fit `u8`"),
            (
                "n: i64",
                "row 40002: column `n`: expected `i64`, found a missing value: to name a value for missing ones",
            ),
            ("n: date", "t.parquet: column `n`: expected `date`, found `i64`"),
            ("s: f32", "t.parquet: column `s`: expected `f32`, found text"),
            ("l: [i8; _]", "both 1 and 2 items"),
            ("z: f32", "there is no column `z`, only `n`, `s`, `l`"),
        ):
            self.refuse(f"[{{{field}}}]", "t.parquet", words)
        self.refuse("[timestamp]", save({"t": [datetime(9999, 1, 1)]}), "`9999-01-01` does not fit `timestamp`")
        self.refuse("[date]", save({"t": [datetime(2024, 1, 1, 9)]}), "`2024-01-01T09:00:00Z` does not fit `date`")

    def test_other_columns_are_not_read(self) -> None:
        save({"a": range(1000), "b": [str(i) for i in range(1000)]})
        data = bytearray(Path("t.parquet").read_bytes())
        data[pq.read_metadata("t.parquet").row_group(0).column(1).dictionary_page_offset + 100] ^= 1
        Path("t.parquet").write_bytes(data)
        self.assertEqual(self.read("[{a: i16}]", "t.parquet")[-1], {"a": 999})
        self.refuse("[{b: str}]", "t.parquet", "is damaged")

    def test_cut_and_damaged_files(self) -> None:
        chance = random.Random(1)
        for name in NAMES:
            save(
                {"a": [[1.5], None, [2.5, 3.5]] * 9, "s": pa.array(["x", "yz", "x"] * 9).dictionary_encode()},
                name,
                rows=9,
            )
            sound = Path(name).read_bytes()
            for length in 0, len(sound) // 2, len(sound) - 8:
                Path(name).write_bytes(sound[:length])
                self.refuse("[{s: str}]", name, "is damaged or cut short")
            entries = ""
            for i in range(150):
                damaged = bytearray(sound)
                damaged[chance.randrange(len(sound))] ^= 1 << chance.randrange(8)
                Path(f"{i}{name}").write_bytes(damaged)
                entries += f":load x {i}{name}\n"
            repl = ["pipec", "repl", "--device", "cpu"]
            result = subprocess.run(repl, input=entries.encode(), capture_output=True, check=False)
            self.assertGreaterEqual(result.returncode, 0, result.stderr[-300:])
            self.assertIn(b"is damaged", result.stderr)

    def test_streaming(self) -> None:
        count = 100_000
        table = pa.table({"n": range(count), "s": [str(i % 97) for i in range(count)]})
        for name in NAMES:
            save(table, name, rows=30_000)
            arguments = f"x={name}", "-o", f"y=y{name}", "--memory-limit=256K", "--stats=stats.json"
            self.succeed(command("[{n: i64, s: str}]", *arguments))
            self.assertGreater(json.loads(Path("stats.json").read_text())["chunks"], 10)
            self.assertTrue(load(f"y{name}").to_pydict() == table.to_pydict())

    def test_many_rows_of_few_texts_stay_coded(self) -> None:
        """Each row group has a dictionary of its own, and the last has the only null."""
        rows = 600_000
        kinds = [f"k{(i // 250_000 + i % 2) % 3}" for i in range(rows - 1)]
        table = {"kind": [*kinds, None], "n": pa.repeat(1, rows), "side": ["é", "b", "b"] * (rows // 3)}
        script = """input x: [{{n: i64, kind: str{}, side: str}}]
            output y = x |> group_by(r => (r.kind, r.side)) |> map((key, own) => (key.0, key.1, sum(own.n)))"""
        counts = Counter(zip([*kinds, "?"], table["side"], strict=True))
        expected = [[*key, count] for key, count in sorted(counts.items())]
        coded = table | {name: pa.array(table[name]).dictionary_encode() for name in ("kind", "side")}
        for path in save(table, rows=250_000), save(coded, "t.arrow", rows=250_000):
            run = ["pipec", "eval", f"x={path}", "--json", "--device=cpu", "--stats=stats.json"]
            self.assertEqual(json.loads(self.succeed([*run[:2], script.format(' = "?"'), *run[2:]]))["y"], expected)
            # Hashing the texts would take four bytes for each row.
            self.assertLess(json.loads(Path("stats.json").read_text())["temp_bytes"], 4 * rows)
            self.refuse("[{kind: str}]", path, f"row {rows}: column `kind`: expected `str`, found a missing value")

    def test_a_partitioned_folder(self) -> None:
        pq.write_to_dataset(pa.table({"k": ["a/b", None, "a/b"], "v": [1, 2, None]}), "set", partition_cols=["k"])
        expected = [{"k": "a/b", "v": 1}, {"k": "a/b", "v": -1}, {"k": "?", "v": 2}]
        self.assertCountEqual(self.read('[{k: str = "?", v: i8 = -1}]', "set"), expected)
        self.assertEqual(self.inferred("set"), "[{v: f64, k: str}], 3 items")

    def test_inferred_types(self) -> None:
        table = {"Unit Price": [Decimal("1.5"), None], "n": pa.array([1, 2], pa.int16()), "gaps": [1, None]}
        table |= {
            "s": ["a", None],
            "on": [date(2024, 1, 5)] * 2,
            "late": [None, date(2024, 1, 5)],
            "l": [[{"x": 1}], None],
        }
        expected = "[{unit_price: f64, n: i16, gaps: f64, s: str, on: date, late: str, l: [{x: i64}]}], 2 items"
        for name in NAMES:
            self.assertEqual(self.inferred(save(table, name, rows=1)), expected)
        shutil.copy("t.parquet", "part-0")
        self.assertEqual([row["late"] for row in self.loaded("part-0")], ["", "2024-01-05"])
        odd = pa.array([(1, 2, 3)], pa.month_day_nano_interval())
        self.assertEqual(self.loaded(save({"odd": odd, "n": [1]}, "t.arrow")), [{"n": 1}])


class Writing(FileTest):
    def test_pyarrow_reads_what_is_written(self) -> None:
        row = "[{b: bool, h: bf16, n: u16, s: str, d: date, t: timestamp, l: [f32], p: [i8; 2], at: {x: f64}}]"
        plain = {"b": True, "h": 1.5, "n": 65535, "s": "é", "l": [0.5], "p": [1, 2], "at": {"x": 2.5}}
        rows = [plain | {"d": "2024-01-05", "t": "2024-01-05T10:30:00Z"}] * 9
        times = {"d": date(2024, 1, 5), "t": datetime(2024, 1, 5, 10, 30, tzinfo=UTC)}
        for name in NAMES:
            self.convert(row, json.dumps(rows), name)
            self.assertEqual(load(name).to_pylist(), [plain | times] * 9)
            self.assertEqual(self.read(row, name), rows)
            self.convert(row, "[]", name)
            self.assertEqual(load(name).shape, (0, 9))

    def test_values_that_are_no_records(self) -> None:
        for type_, value, columns in (
            ("[i8]", "[1, 2]", {"y": [1, 2]}),
            ("[(i8, str)]", '[[1, "a"]]', {"column_1": [1], "column_2": ["a"]}),
            ("{n: i8, xs: [i8], s: str}", '{"n": -1, "xs": [2, 3], "s": "a"}', {"n": [-1], "xs": [[2, 3]], "s": ["a"]}),
        ):
            self.convert(type_, value, "t.parquet")
            self.assertEqual(load("t.parquet").to_pydict(), columns)
        self.refuse("[str]", "[[255]]", "UTF8", "-o", "y=bad.parquet")
        self.assertFalse(Path("bad.parquet").exists())

    def test_a_program_copied_alone(self) -> None:
        Path("alone").mkdir()
        arguments = command("[i8]", "x=[1]", "-o", "y=y.csv")
        arguments[0] = shutil.copy(str(shutil.which("pipec")), "alone")
        self.addCleanup(shutil.rmtree, "alone")
        self.assertEqual(self.succeed(arguments), "y = [1]\n")
        result = subprocess.run([*arguments, "-o", "y=y.parquet"], capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, 2)
        self.assertIn("Parquet and Arrow files need", result.stderr)


if __name__ == "__main__":
    unittest.main()
