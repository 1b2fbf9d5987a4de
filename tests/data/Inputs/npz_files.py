"""Passes .npz archives between NumPy and pipec."""

import io
import os
import subprocess
import unittest
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
from harness import FileTest, command


class NpzFiles(FileTest):
    def test_choosing_arrays(self) -> None:
        for save in np.savez, np.savez_compressed:
            save("a.npz", x=np.array([1, 2], "i2"), Name=["a", "b"], k=2.5)
            self.assertEqual(self.read("[i32]", "a.npz"), [1, 2])
            self.assertEqual(self.read("{k: f64, x: [i16]}", "a.npz"), {"k": 2.5, "x": [1, 2]})
        self.assertEqual(self.read("[{name: str, x: i16}]", "a.npz"), [{"name": "a", "x": 1}, {"name": "b", "x": 2}])
        self.assertEqual(self.inferred("a.npz"), "{x: [i16], Name: [str], k: f64}")
        np.savez("a.npz", [1], 2)
        self.assertEqual(self.read("([i64], i64)", "a.npz"), [[1], 2])
        np.savez("a.npz", other=[3])
        self.assertEqual(self.read("[i64]", "a.npz"), [3])

    def test_misfits(self) -> None:
        np.savez("a.npz", a=[1.5], b=[1.5, 2])
        self.refuse("[f64]", "a.npz", "it has no array `x`, only `a`, `b`")
        self.refuse("{a: [f32]}", "a.npz", "array `a`: it holds `f64`, whose values do not all fit `f32`")
        self.refuse("[{a: f64, b: f64}]", "a.npz", "array `b` has 2 items, but `a` has 1")

    def test_writing(self) -> None:
        script = 'output xs = [1.5, 2.5]; output r = {k: 3, names: ["é", "ab"]}'
        self.succeed(["pipec", "eval", script, "--device", "cpu", "-o", "xs=b.npz", "-o", "r=b.npz"])
        arrays = {name: array.tolist() for name, array in np.load("b.npz").items()}
        self.assertEqual(arrays, {"xs": [1.5, 2.5], "k": 3, "names": ["é", "ab"]})
        self.assertEqual(self.read("{names: [str]}", "b.npz"), {"names": ["é", "ab"]})
        self.refuse("i8", "1", "two arrays of the .npz file would be called `y`", "-o", "y=b.npz", "-o", "y=b.npz")

    def test_large_arrays(self) -> None:
        items = np.arange(1_500_000, dtype="i4")
        np.savez_compressed("a.npz", items // 1000)
        self.succeed(command("[i32]", "x=a.npz", "-o", "y=b.npz"))
        self.assertTrue(np.array_equal(np.load("b.npz")["y"], items // 1000))

    def test_archives_that_other_tools_have_changed(self) -> None:
        np.save("new.npy", [2])
        np.savez("a.npz", x=[1])
        member = zipfile.ZipInfo("x.npy")
        member.extra = b"\0\0\0"
        with zipfile.ZipFile("a.npz", "a") as archive, self.assertWarnsRegex(UserWarning, "Duplicate"):
            archive.comment = b"a comment"
            archive.writestr(member, Path("new.npy").read_bytes())
        self.assertEqual(self.read("[i64]", "a.npz"), np.load("a.npz")["x"].tolist())

    def test_members_that_overlap(self) -> None:
        """The second lies inside the first, whose items are an archive of it."""
        np.savez("inner.npz", z=[1])
        inner = Path("inner.npz").read_bytes()
        np.savez("a.npz", x=np.frombuffer(inner, "u1"))
        member = zipfile.ZipFile("inner.npz").getinfo("z.npy")
        member.header_offset = Path("a.npz").read_bytes().index(inner)
        with zipfile.ZipFile("a.npz", "a") as archive:
            archive.filelist.append(member)
            archive.comment = b"so that the directory is written again"
        self.refuse("[u8]", "a.npz", "damaged: its members overlap")

    def test_damage(self) -> None:
        for save in np.savez, np.savez_compressed:
            save("a.npz", x=np.arange(100))
            whole = Path("a.npz").read_bytes()
            Path("a.npz").write_bytes(whole[:200] + bytes([whole[200] ^ 1]) + whole[201:])
            self.refuse("[i64]", "a.npz", "damaged")
        for data, words in (whole[:-5], "cut short"), (whole[50:], "damaged"), (b"PK", "not a .npz file"):
            Path("a.npz").write_bytes(data)
            self.refuse("[i64]", "a.npz", words)

    def test_other_methods_of_compression(self) -> None:
        np.save("x.npy", [1, 2])
        for method in zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA:
            with zipfile.ZipFile("a.npz", "w", method) as archive:
                archive.write("x.npy")
            self.assertEqual(self.read("[i64]", "a.npz"), [1, 2])

    def test_sizes_and_offsets_of_64_bits(self) -> None:
        for save in np.savez, np.savez_compressed:
            with mock.patch("zipfile.ZIP64_LIMIT", 0):
                save("a.npz", a=[1], b=[2, 3])
            self.assertIn(b"PK\6\6", Path("a.npz").read_bytes())
            self.assertEqual(self.read("{b: [i64], a: [i64]}", "a.npz"), {"b": [2, 3], "a": [1]})

    def test_names_outside_ascii(self) -> None:
        np.savez("a.npz", größe=[1], année=[2])
        self.assertEqual(self.inferred("a.npz"), "{grose: [i64], annee: [i64]}")

    def test_writing_to_a_pipe(self) -> None:
        os.mkfifo("pipe.npz")
        with subprocess.Popen(command("[i8]", "x=[1, 2]", "-o", "y=pipe.npz"), stdout=subprocess.DEVNULL):
            self.assertEqual(np.load(io.BytesIO(Path("pipe.npz").read_bytes()))["y"].tolist(), [1, 2])


if __name__ == "__main__":
    unittest.main()
