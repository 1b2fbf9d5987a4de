"""Passes arrays through pipec in .npy files, with NumPy writing the inputs and reading the outputs."""

import subprocess
import unittest
from pathlib import Path
from typing import Any

import numpy as np

GRID = np.arange(6, dtype="f4").reshape(2, 3)


def save(array: Any, version: tuple[int, int] | None = None) -> None:
    with open("x.npy", "wb") as file:
        np.lib.format.write_array(file, np.asanyarray(array), version)  # type: ignore[no-untyped-call]


def forge(items: str, shape: str, data: bytes = b"", rest: str = "", version: bytes = b"\1\0") -> None:
    """A file that NumPy would not write."""
    header = f"{{'shape': {shape}, \"fortran_order\": False, 'descr': {items}}}{rest}\n".encode()
    Path("x.npy").write_bytes(b"\x93NUMPY" + version + len(header).to_bytes(2, "little") + header + data)


def run(type_: str) -> subprocess.CompletedProcess[str]:
    command = ["pipec", "eval", f"input x: {type_}; output y = x", "x=x.npy", "-o", "y=y.npy", "--device", "cpu"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


class NpyFiles(unittest.TestCase):
    def passes(self, array: Any, type_: str, dtype: Any, expected: Any = None, version: Any = None) -> None:
        save(array, version)
        self.assertEqual(run(type_).stderr, "")
        result = np.load("y.npy")
        self.assertEqual(result.dtype, np.dtype(dtype))
        self.assertEqual(result.tolist(), expected or array.tolist())

    def refuses(self, type_: str, words: str) -> None:
        result = run(type_)
        self.assertEqual(result.returncode, 2)
        self.assertIn(words, result.stderr)

    def test_each_scalar_in_each_byte_order(self) -> None:
        for code in "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8":
            for order in "<>":
                self.passes(np.array([1, -2, 100]).astype(order + code), f"[{code[0]}{8 * int(code[1])}]", code)
        self.passes(np.array([True, False]), "[bool]", "?")

    def test_each_version(self) -> None:
        for major in 1, 2, 3:
            self.passes(GRID[0], "[f32]", "f4", version=(major, 0))

    def test_shapes(self) -> None:
        self.passes(np.float32(2.5), "f32", "f4")
        self.passes(GRID[0, :0], "[f32]", "f4")
        for grid in GRID, np.asfortranarray(GRID), GRID[:0], GRID[:, :0]:
            self.passes(grid, "[[f32]]", "f4")
        self.passes(GRID, "[(f32, f32, f64)]", "f4,f4,f8", [(0, 1, 2), (3, 4, 5)])

    def test_declared_lengths(self) -> None:
        cube = np.arange(24, dtype="i2").reshape(2, 3, 4)
        for array in cube, np.asfortranarray(cube), cube.astype(">i2"), cube[:0], cube[:, :0]:
            self.passes(array, "[[[i16; 4]; w]; h]", "i2")
            self.assertEqual(np.load("y.npy").shape, array.shape)
        save(cube)
        self.refuses("[[[i16; 3]; w]; h]", "input `x` has a row of length 4, but its type needs 3")
        self.refuses("[[i16; w]; h]", "shape (2, 3, 4) does not fit `[[i16; w]; h]`")

    def test_a_record_takes_columns_in_order(self) -> None:
        self.passes(GRID, "[{z: f32, x: f32, y: f32}]", [(name, "f4") for name in "zxy"], [(0, 1, 2), (3, 4, 5)])
        self.refuses("[{x: f32, y: f32}]", "shape (2, 3) does not fit")

    def test_a_file_large_enough_to_be_mapped(self) -> None:
        self.passes(np.arange(300_000, dtype="i4"), "[i32]", "i4")

    def test_widening(self) -> None:
        self.passes(np.array([-128, 127], "i1"), "[f16]", "f2")
        self.passes(np.array([255], "u1"), "[bf16]", "f4")
        self.passes(np.array([2**32 - 1], "u4"), "[i64]", "i8")
        self.passes(np.array([0.1], ">f4"), "[f64]", "f8")

    def test_times(self) -> None:
        days = np.array(["1969-12-01", "2024-03-01"], "M8[D]")
        for code in "M8[M]", "M8[D]", ">M8[s]", "M8[ns]":
            self.passes(days.astype(code), "[date]", "M8[D]", days.tolist())
            self.passes(days.astype(code), "[timestamp]", "M8[ns]", days.astype("M8[ns]").tolist())
        gap = np.array([("NaT",)], [("on", "M8[s]")])
        self.passes(gap, "[{on: date = date(0)}]", [("on", "M8[D]")], np.zeros(1, [("on", "M8[D]")]).tolist())
        self.refuses("[{on: date}]", "found NaT; to name a value for missing ones, declare `on: date = date(0)`")
        save(np.array([1], "M8[h]"))
        self.refuses("[date]", "which is no `date`")

    def test_no_narrowing(self) -> None:
        for code, held, wanted in ("f8", "f64", "f32"), ("i4", "i32", "f32"), ("i1", "i8", "u64"), ("u1", "u8", "i8"):
            save(np.ones(1, code))
            self.refuses(f"[{wanted}]", f"it holds `{held}`, whose values do not all fit `{wanted}`")

    def test_structured_arrays_are_records(self) -> None:
        fields = [("id", "u1"), ("note", "U3"), ("at", ">f4", (2,)), ("price", "f8")]
        for align in False, True:
            rows = np.array([(1, "a", (2, 3), 4.5), (5, "b", (6, 7), 8.5)], np.dtype(fields, align=align))
            dtype = [("price", "f8"), ("id", "i4"), ("at", "f4,f4")]
            self.passes(rows, "[{price: f64, id: i32, at: (f32, f32)}]", dtype, [(4.5, 1, (2, 3)), (8.5, 5, (6, 7))])
        self.refuses("[{cost: f64}]", "no field `cost`")

    def test_text(self) -> None:
        self.passes(np.array(["é🏔", "", "abc"], ">U5"), "[str]", "U3")
        rows = np.array([(b"ab", 1)], [("Full Name", "S4"), ("n", "i1")])
        self.passes(rows, "[{full_name: str}]", [("full_name", "U2")], [("ab",)])

    def test_names_in_each_encoding(self) -> None:
        for major in 1, 2, 3:
            rows = np.array([(1, 2, 3)], [("Café", "i1"), ("a\nb\xa0c", "i1"), (("title", "d'\"\\e"), "i1")])
            self.passes(
                rows, "[{cafe: i8, abc: i8, de: i8}]", [(n, "i1") for n in ("cafe", "abc", "de")], None, (major, 0)
            )

    def test_arrays_of_arrays_in_a_field(self) -> None:
        rows = np.arange(6, dtype="i1").view([("a", ("i1", (3,)), (2,))])
        self.passes(
            rows,
            "[{a: ((i8, i8, i8), (i8, i8, i8))}]",
            [("a", [(f, "i1,i1,i1") for f in ("f0", "f1")])],
            [(((0, 1, 2), (3, 4, 5)),)],
        )

    def test_headers_from_other_writers(self) -> None:
        items = "[(u'a', 'int8'), ('', '|V1'), ('', 'B'), ('c', '>h', 2,), ('d', '?'),]"
        forge(items, "(1L,)", bytes([255, 0, 2, 0, 3, 0, 4, 1]))
        self.assertEqual(run("[(i8, u8, (i16, i16), bool)]").stderr, "")
        self.assertEqual(np.load("y.npy").tolist(), [(-1, 2, (3, 4), True)])

    def test_unsound_headers(self) -> None:
        forge("'<i1'", "(1,)", b"1", version=b"\1\1")
        self.refuses("[i8]", "version 1.1 of the .npy format is unknown")
        forge("'<i1'", "(1,)", b"1", rest="2")
        self.refuses("[i8]", "damaged")
        forge("'<U1,i1'", "(1,)", b"1\0\0\0\0")
        self.refuses("[str]", "unknown type `<U1,i1`")
        forge("[('a', 'i1'), ('a', 'i1')]", "(1,)", b"12")
        self.refuses("[{a: i8}]", "two fields called `a`")
        for items, shape, type_ in ("'i1'", f"({2**40}, 0)", "[[i8]]"), ("'S0'", f"({2**40},)", "[str]"):
            forge(items, shape)
            self.refuses(type_, "claims far more rows or strings than it has bytes")

    def test_written_headers(self) -> None:
        for name, major in ("a", 1), ("a" * 65_440, 1), ("a" * 65_470, 2):
            script = f"output y = [{{{name}: i8(7)}}]"
            subprocess.run(
                ["pipec", "eval", script, "-o", "y=y.npy", "--device", "cpu"], capture_output=True, check=True
            )
            file = Path("y.npy").read_bytes()
            self.assertEqual((file[6], len(file) % 64, file[-2:]), (major, 1, b"\n\7"))
            self.assertEqual(np.load("y.npy", max_header_size=2**17)[name], [7])  # type: ignore[call-arg]

    def test_misfits(self) -> None:
        save(GRID)
        self.refuses("[f32]", "an array of shape (2, 3) does not fit `[f32]`")
        save([1j])
        self.refuses("[f64]", "found `<c16` items")
        save([None])
        self.refuses("[f64]", "Python objects")

    def test_a_file_cut_short(self) -> None:
        save(GRID)
        whole = Path("x.npy").read_bytes()
        for size, words in (3, "not a .npy file"), (9, "damaged"), (40, "damaged"), (len(whole) - 1, "cut short"):
            Path("x.npy").write_bytes(whole[:size])
            self.refuses("[[f32]]", words)


if __name__ == "__main__":
    unittest.main()
