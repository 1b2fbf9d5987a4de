"""Every way in and out gives in chunks what it gives whole."""

import json
import os
import pty
import subprocess
import unittest
from pathlib import Path

import numpy as np
from streaming import StreamTest, copy, run

N = 1003
RANDOM = np.random.default_rng(1)


def outputs(*extensions: str) -> list[str]:
    return [word for extension in extensions for word in ("-o", f"y=out.{extension}")]


def table(rows: int, end: str = "\n") -> str:
    """Its text has quotes, delimiters and line breaks, and its longest comes last."""
    notes = ["plain", f'"two{end}lines"', '"a ""quote""; and more"', "", "naïve €", f'"{end}7;x;7,5{end}"']
    lines = [f"{i};{notes[i % len(notes)]};{i},25" for i in range(rows)]
    return end.join(["A title;;", "Id;Note;Unit price", *lines, ";;", f"{rows};{'long' * 9};1.234,5"])


class Formats(StreamTest):
    def test_a_column(self) -> None:
        values = RANDOM.random(N, dtype=np.float32)
        np.save("x.npy", values)
        values.tofile("x.bin")
        self.agree(copy("[f32]"), "x=x.npy", *outputs("npy", "bin", "csv", "tsv", "json", "npz"))
        printed = self.agree(copy("[f32]"), "x=x.bin", "--json")
        np.testing.assert_array_equal(np.float32(json.loads(printed)["y"]), values)

    def test_records_with_text(self) -> None:
        Path("x.csv").write_text(table(N))
        row = "[{unit_price: f64, note: str, id: i32}]"
        printed = self.agree(copy(row), "x=x.csv", "--json", *outputs("npy", "csv", "json", "npz"))
        self.assertEqual(json.loads(printed)["y"][-1], {"unit_price": 1234.5, "note": "long" * 9, "id": N})

    def test_rows(self) -> None:
        np.save("x.npy", RANDOM.integers(99, size=(N, 3), dtype=np.int16))
        self.agree(copy("[[i16]]"), "x=x.npy", *outputs("npy", "csv", "json", "npz"))


class Inputs(StreamTest):
    def test_npy_layouts(self) -> None:
        grid = RANDOM.integers(99, size=(N, 3), dtype=np.int16)
        fields = np.zeros(N, [("flag", "?"), ("name", "U4"), ("skipped", "c8"), ("at", "<f8", 2), ("n", "<u2")])
        fields["flag"], fields["name"], fields["at"], fields["n"] = grid[:, 0] > 50, grid[:, 1], grid[:, 1:], grid[:, 2]
        for type_, array in [
            ("[i64]", grid[:, 0].astype(">i2")),
            ("[[i16]]", np.asfortranarray(grid)),
            ("[(i16, i32, i16)]", np.asfortranarray(grid)),
            ("[(i16, i16, i16)]", grid),
            ("[{n: u16, at: [f64], name: str, flag: bool}]", fields),
        ]:
            with self.subTest(type_):
                np.save("x.npy", array)
                self.agree(copy(type_), "x=x.npy", "--json")

    def test_a_mapped_file(self) -> None:
        np.save("x.npy", RANDOM.integers(1 << 30, size=(700_001, 2), dtype=np.int32))
        for type_ in ("[[i32]]", "[(i32, i32)]"):
            self.agree(copy(type_), "x=x.npy", *outputs("npy", "npz"), limit="1M")

    def test_quotes_across_the_pieces_of_a_large_table(self) -> None:
        Path("x.csv").write_text(table(120_000, "\r\n"))
        self.agree(copy("[{id: i32, note: str}]"), "x=x.csv", *outputs("csv"), limit="300K")
        Path("x.csv").write_text('a,b\n1,x\n2,"' + "9,9\n" * 800_000 + '"\n' + "3,y\n" * N)
        self.agree(copy("[{a: i8, b: str}]"), "x=x.csv", *outputs("csv"))

    def test_other_tables(self) -> None:
        Path("wide.csv").write_text(table(N, "\r"), "utf-16")
        self.agree(copy("[{id: i32, note: str}]"), "x=wide.csv", "--json")
        Path("late.tsv").write_text("1\t2\n" * 2000 + "1,5\t1.000,5\n")
        self.assertIn(b"[1.5, 1000.5]]", self.agree(copy("[[f32]]"), "x=late.tsv", "--json"))

    def test_a_flaw_has_its_true_line(self) -> None:
        Path("x.csv").write_bytes(b'a,b\r\n1,"x\r\ny"\r\n' + b"22,long enough\r\n" * 300_000 + b"oops,z\r\n")
        script = "input x: [{a: i32}]; output y = x.a"
        pattern = r"input `x`: x.csv: line 300004, column 1 \(`a`\)"
        message = self.fails(2, pattern, script, "x=x.csv", *outputs("npy"), limit="64K")
        self.assertEqual(message, run(script, "x=x.csv").stderr)

    def test_values_that_are_read_whole_are_still_cut(self) -> None:
        rows = [list(range(i % 7)) for i in range(N)]
        self.assertEqual(json.loads(self.agree(copy("[[i8]]"), f"x={rows}", "--json"))["y"], rows)
        np.savez_compressed("x.npz", a=np.arange(N), b=np.arange(N) / 2)
        self.agree(copy("[{a: i64, b: f64}]"), "x=x.npz", *outputs("csv"))

    def test_a_pipe(self) -> None:
        self.agree(copy("[u8]"), "x=/dev/stdin", *outputs("bin"), limit="256K", stdin=RANDOM.bytes(1_500_000))

    def test_empty_files_beside_a_large_one(self) -> None:
        np.save("x.npy", np.arange(N))
        np.save("e.npy", np.zeros((0, 3)))
        Path("e.bin").write_bytes(b"")
        Path("e.csv").write_text("a,b\n")
        script = """input x: [i64]; input p: [[f64]]; input q: [f32]; input r: [{b: str}]
            output y = x; output a = p; output b = q; output c = r"""
        files = ["-o", "a=out.npy", "-o", "b=out.bin", "-o", "c=out.csv"]
        self.agree(script, "x=x.npy", "p=e.npy", "q=e.bin", "r=e.csv", *files)
        self.assertEqual(self.results(copy("[f32]"), "x=e.bin", "--memory-limit=1")["stdout"], b"y = []\n")


class Outputs(StreamTest):
    def test_text_is_cut_inside_characters(self) -> None:
        Path("x.txt").write_bytes("a€𝄞é\n".encode() * 40 + b"\xf0\x9d\x84\xe2\x82\x80\x80\x80\x80\xff\xe2")
        self.agree(copy("str"), "x=x.txt", *outputs("txt", "json", "npy"), limit="7")

    def test_people_see_the_same_abridgement(self) -> None:
        for length, limit in [(100, "24"), (101, "24"), (103, "808"), (300, "1K")]:
            np.save("x.npy", np.arange(length))
            self.agree(copy("[i64]"), "x=x.npy", limit=limit, chunks=2)

    def test_several_arrays_and_a_result_in_one_file(self) -> None:
        np.save("x.npy", np.arange(N))
        script = "input x: [i64]; output y = partition(x, v => v % 3 == 0); output n = len(x); output z = map(x, bf16)"
        self.agree(script, "x=x.npy", *outputs("npz", "json"), "-o", "n=out.npz", "-o", "z=out.npz", "-o", "n=out.csv")

    def test_a_length_of_any_digits_fits_the_header(self) -> None:
        np.save("x.npy", np.arange(N))
        names = ["a" * size for size in range(1, 65, 3)]
        script = "input x: [i64]\n" + "\n".join(f"output {name} = map(x, v => {{{name}: v}})" for name in names)
        self.agree(script, "x=x.npy", *(f"--output={name}=out{name}.npy" for name in names), limit="1500")

    def test_a_device_gets_all_or_nothing(self) -> None:
        np.save("x.npy", np.arange(N).astype(np.uint8))
        self.agree(copy("[u8]"), "x=x.npy", "-o", "y=/dev/stdout", limit="100")
        script = f"input x: [u8]; output y = enumerate(x) |> map((i, v) => u8(i // ({N - 1} - i)))"
        self.fails(3, "division by zero", script, "x=x.npy", "-o", "y=/dev/stdout", "--json")

    def test_unequal_rows_in_different_chunks_are_refused(self) -> None:
        for extension in ("npy", "csv", "npz"):
            arguments = ["x=[[1, 2], [3, 4], [5]]", *outputs(extension)]
            self.fails(2, "rows of both 2 and 1 items", copy("[[i64]]"), *arguments, limit="1")

    def test_progress_shows_on_a_terminal(self) -> None:
        # An item at a time, this would take minutes.
        np.save("x.npy", np.zeros(20_000_000, np.uint8))
        screen, terminal = pty.openpty()
        command = ["pipec", "eval", copy("[u8]"), "x=x.npy", "--device=cpu", "--memory-limit=1", *outputs("npy")]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal) as process:
            os.close(terminal)
            shown = b""
            while b"%" not in shown:
                shown += os.read(screen, 4096)
            process.kill()
        self.assertRegex(shown, rb"streaming \[ +\] +\d%")
        self.assertFalse(Path("out.npy").exists())


if __name__ == "__main__":
    unittest.main()
