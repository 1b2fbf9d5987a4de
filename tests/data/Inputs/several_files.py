"""Compressed files, named formats, standard streams, folders and patterns."""

import gzip
import json
import subprocess
import unittest
from pathlib import Path

from harness import FileTest, command

AB = "[{a: f64, b: i64}]"
TEXT = "a,b\n1.5,1\n,2\n"
ROWS = [{"a": 1.5, "b": 1}, {"a": "nan", "b": 2}]


def write(files: dict[str, str]) -> None:
    for path, text in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text, encoding="utf-8")


class Compression(FileTest):
    def test_around_any_format(self) -> None:
        for name in "y.csv.gz", "y.tsv.zst", "y.json.gz", "y.jsonl.zst", "y.npy.gz":
            self.convert(AB, json.dumps(ROWS), name)
            self.assertEqual(self.read(AB, name), ROWS)
            self.assertEqual(self.loaded(name), ROWS)
        self.assertEqual(gzip.decompress(Path("y.csv.gz").read_bytes()), b"a,b\n1.5,1\nnan,2\n")
        self.assertEqual(Path("y.tsv.zst").read_bytes()[:4], b"\x28\xb5\x2f\xfd")

    def test_text_is_unpacked_and_bytes_are_not(self) -> None:
        packed = gzip.compress(b"one\n") + gzip.compress(b"two\n")
        Path("x.log.gz").write_bytes(packed)
        self.assertEqual(self.read("str", "x.log.gz"), "one\ntwo\n")
        self.assertEqual(self.read("[u8]", "x.log.gz"), list(packed))
        self.convert("str", "x.log.gz", "y.log.gz")
        self.assertEqual(gzip.decompress(Path("y.log.gz").read_bytes()), b"one\ntwo\n")

    def test_large_files_stream(self) -> None:
        script = "input x: [{n: i64}]; output y = sum(x.n)"
        for name in "n.csv.gz", "n.csv.zst":
            self.succeed(["pipec", "eval", "output n = range(500_000)", "-o", f"n={name}", "--device=cpu"])
            printed = self.succeed(["pipec", "eval", script, f"x={name}", "--memory-limit=1M", "--device=cpu"])
            self.assertEqual(printed, f"y = {sum(range(500_000))}\n")

    def test_damage(self) -> None:
        for name in "y.csv.gz", "y.csv.zst":
            self.convert(AB, json.dumps(ROWS), name)
            sound = Path(name).read_bytes()
            for length in 0, 3, len(sound) - 1:
                Path(name).write_bytes(sound[:length])
                self.refuse(AB, name, "the file is cut short")
            for at in 0, len(sound) - 12, len(sound) - 1:
                Path(name).write_bytes(sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :])
                self.refuse(AB, name, "is damaged")


class NamedFormats(FileTest):
    def test_in_a_pipeline(self) -> None:
        script = f"input x: {AB}; output y = x.b; output n = len(x); 7"
        arguments = ["pipec", "eval", script, "x=csv:-", "-o", "y=tsv:-", "--device=cpu"]
        for data in TEXT.encode(), gzip.compress(TEXT.encode()):
            result = subprocess.run(arguments, input=data, capture_output=True, check=True)
            self.assertEqual((result.stdout, result.stderr), (b"y\n1\n2\n", b"7\nn = 2\n"))
        self.assertEqual(self.succeed(command("str", "x=-", "-o", "y=-"), "as it is"), "as it is")

    def test_in_place_of_an_extension(self) -> None:
        write({"export.2": TEXT, "json:x.csv": TEXT})
        self.convert(AB, "csv:export.2", "json.gz:copy")
        self.assertEqual(self.read(AB, "json:copy"), ROWS)
        self.assertEqual(self.loaded("csv:export.2"), ROWS)
        self.assertEqual(self.read(AB, "json:x.csv"), ROWS)
        self.assertEqual(self.read("[u8]", "bytes:json:x.csv"), list(TEXT.encode()))
        self.refuse(AB, "export.2", "as in csv:export.2")

    def test_each_stream_serves_once(self) -> None:
        self.refuse("[i8]", "[1]", "only one file can be written", "-o", "y=csv:-", "-o", "y=json:-")
        self.refuse("[i8]; input z: str", "csv:-", "only one input can be read", "z=-")


class Folders(FileTest):
    def test_files_follow_their_numbers(self) -> None:
        write({"f/p10.csv": "b,a\n10,1\n", "f/p2.csv": "a;b\n1;2\n", "f/p3.csv": "a,b\n", "f/q/p1.csv": "a,b\n1,11\n"})
        write({"f/_SUCCESS": "", "f/.p2.csv": "x", "f/_tmp/p.csv": "x", "f/README.txt": "x", "f/p2.crc": "x"})
        for source, found in ("f", [2, 10, 11]), ("f/p*.csv", [2, 10]), ("{f/p10.csv,f/q}", [10, 11]):
            self.assertEqual(self.read("[{b: i8}]", source), [{"b": b} for b in found])
        script = "input x: [{b: i64}]; output y = x.b * len(x)"
        self.assertEqual(
            self.succeed(["pipec", "eval", script, "x=f", "--memory-limit=16", "--device=cpu"]), "y = [6, 30, 33]\n"
        )

    def test_folders_give_values(self) -> None:
        write({"h/year=2023/city=New%20York/0.csv": "n\n1\n2\n", "h/year=2024/city=Oslo/0.csv": "n\n3.5\n"})
        rows = [("New York", 1, 2023), ("New York", 2, 2023), ("Oslo", 3.5, 2024)]
        expected = [{"city": city, "n": n, "year": year} for city, n, year in rows]
        self.assertEqual(self.read("[{city: str, n: f32, year: i16}]", "h"), expected)
        self.assertEqual(self.read("[{city: str, n: f32, year: i16}]", "h/*/*/*.csv"), expected)
        self.assertEqual(self.inferred("h"), "[{n: f64, year: i64, city: str}], 3 items")
        self.assertEqual(self.loaded("h"), expected)

    def test_mistakes_name_their_file(self) -> None:
        write({"m/1.csv": "1,2\n", "m/2.csv": "1,2,3\n", "k/1.csv": TEXT, "k/2.json": "[]", "e/_SUCCESS": ""})
        self.assertEqual(self.read("[[i8]]", "m"), [[1, 2], [1, 2, 3]])
        self.refuse("[[i8; n]]", "m", "both 2 and 3 items")
        self.refuse("[(i8, i8)]", "m", "m/2.csv: line 1, column 3")
        self.refuse_to_load("m", "m/2.csv: it holds")
        self.refuse("i8", "m", "several files are read as one array")
        self.refuse(AB, "k", "k/1.csv and k/2.json differ in format")
        self.assertEqual(self.read(AB, "csv:k"), ROWS)
        self.refuse(AB, "e", "has no files")
        self.refuse(AB, "k/*.tsv", "neither JSON nor a file that exists")


if __name__ == "__main__":
    unittest.main()
