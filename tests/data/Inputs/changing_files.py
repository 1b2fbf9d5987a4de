"""Files that someone else changes while pipec has them open."""

import contextlib
import os
import subprocess
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import FileTest

SIZE = 4 << 20
ONES = b"\1" * SIZE
CHANGES: dict[str, Callable[[Path], object]] = {
    "emptied": lambda path: os.truncate(path, 0),
    "cut within its last page": lambda path: os.truncate(path, SIZE - 10),
    "rewritten": lambda path: path.write_bytes(b"\2" * SIZE),
}
SUM = "input xs: [u8]; input gate: [u8]; output total = sum(i64(xs))"


@contextlib.contextmanager
def started(*arguments: str) -> Iterator["subprocess.Popen[str]"]:
    pipe = subprocess.PIPE
    with subprocess.Popen(["pipec", *arguments], text=True, stdin=pipe, stdout=pipe, stderr=pipe) as child:
        try:
            yield child
        finally:
            child.kill()


class ChangingFiles(FileTest):
    def setUp(self) -> None:
        self.path = Path("xs.bin")
        self.reset()

    def reset(self) -> None:
        self.path.write_bytes(ONES)
        # So that a change shows in the time, however coarse the file system's clock is.
        os.utime(self.path, (0, 0))
        Path("total.json").write_text("old")
        Path("gate").unlink(missing_ok=True)
        os.mkfifo("gate")

    def run_with(self, change: Callable[[Path], object], script: str, *arguments: str) -> tuple[int, str, str]:
        """The run waits at its second input, a pipe, with the first one open."""
        with started("eval", script, f"xs={self.path}", "gate=gate", "-o", "total=total.json", *arguments) as child:
            with open("gate", "wb"):
                change(self.path)
            printed, errors = child.communicate(timeout=120)
            return child.returncode, printed, errors

    def assert_refused(self, status: int, printed: str, errors: str) -> None:
        self.assertEqual((status, printed), (2, ""), errors)
        self.assertIn(f"{self.path}: the file was changed while it was being read", errors)
        self.assertEqual(Path("total.json").read_text(), "old")

    def test_a_change_before_the_kernels_ends_the_run(self) -> None:
        for flags in ["--device", "cpu"], ["--device", "sim"], ["--device", "cpu", "--memory-limit", "1M"]:
            for name, change in CHANGES.items():
                with self.subTest((flags, name)):
                    self.reset()
                    self.assert_refused(*self.run_with(change, SUM, *flags))

    def test_a_table_too(self) -> None:
        self.path = Path("xs.csv")
        for flags in [], ["--memory-limit", "1M"]:
            for name, change in CHANGES.items():
                with self.subTest((flags, name)):
                    self.reset()
                    self.path.write_bytes(b"1\n" * (SIZE // 2))
                    os.utime(self.path, (0, 0))
                    self.assert_refused(*self.run_with(change, SUM, "--device", "cpu", *flags))

    def halfway(self, change: Callable[[Path], object], type_: str, last: str) -> tuple[int, str, str]:
        """The run waits between two passes, to print more than a pipe holds."""
        script = f"input xs: {type_}; input note: str; note; {last}; output total = sum(i64(xs))"
        Path("note").write_text("." * 500_000)
        with started("eval", script, f"xs={self.path}", "note=note", "-o", "total=total.json", "--device=cpu") as child:
            assert child.stdout
            assert child.stderr
            child.stdout.read(1)
            change(self.path)
            printed = child.stdout.read().lstrip(".\n")
            return child.wait(timeout=120), printed, child.stderr.read()

    def test_a_change_between_kernels_ends_the_run(self) -> None:
        for last in "let unused = 0", "max(xs)", 'assert(all(xs == 1), "ones")':
            for name, change in CHANGES.items():
                with self.subTest((last, name)):
                    self.reset()
                    self.assert_refused(*self.halfway(change, "[u8]", last))

    def test_a_file_that_has_been_parsed_may_change(self) -> None:
        self.path = Path("xs.csv")
        self.path.write_bytes(b"1\n" * SIZE)
        self.assertEqual(self.halfway(CHANGES["emptied"], "[u8]", "let unused = 0"), (0, f"total = {SIZE}\n", ""))

    def test_a_file_may_be_replaced_by_name(self) -> None:
        Path("new.bin").write_bytes(b"\2")
        outcome = self.run_with(Path("new.bin").replace, SUM, "--device", "cpu")
        self.assertEqual(outcome, (0, f"total = {SIZE}\n", ""))
        self.reset()
        twice = "input xs: [u8]; output ys = xs * 2; output same = xs"
        self.succeed(["pipec", "eval", twice, "xs=xs.bin", "-o", "ys=xs.bin", "--device", "cpu"])
        self.assertTrue(self.path.read_bytes() == b"\2" * SIZE)

    def test_a_loaded_value_is_its_own(self) -> None:
        for load in ":load xs xs.bin", ":load xs xs.bin as [i8]":
            for name, change in CHANGES.items():
                self.reset()
                with self.subTest((load, name)), started("repl", "--device", "cpu") as child:
                    assert child.stdout
                    print(load, file=child.stdin, flush=True)
                    self.assertIn(f"{SIZE} items", child.stdout.readline())
                    change(self.path)
                    self.assertEqual(child.communicate("sum(i64(xs))\n", timeout=120), (f"{SIZE}\n", ""))


if __name__ == "__main__":
    unittest.main()
