"""A streamed run's resident memory does not grow with its files. This process stays small, as its children's peaks
start from its own."""

import os
import subprocess
import unittest

from streaming import DEVICE

MIB = 1 << 20
FILE_BYTES = 192 * MIB
LIMIT = 16 * MIB
ALLOWANCE = 48 * MIB
"""For what is not the chunks: the compiler's further work, threads, and the pages around those in use."""


def peak(script: str, *arguments: str, status: int = 0) -> int:
    command = ["pipec", "eval", script, *arguments, "--device", DEVICE]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        _, ending, usage = os.wait4(process.pid, 0)
        assert process.stderr and os.waitstatus_to_exitcode(ending) == status, process.stderr and process.stderr.read()
    return usage.ru_maxrss * 1024


class Memory(unittest.TestCase):
    bound: int

    @classmethod
    def setUpClass(cls) -> None:
        with open("zeros.bin", "wb") as file:
            file.truncate(FILE_BYTES)
        cls.bound = peak("input xs: [f32]; output y = scan(xs, +)", "xs=[1]") + LIMIT + ALLOWANCE

    def check(self, script: str, *arguments: str, status: int = 0) -> None:
        self.assertLess(peak(script, *arguments, f"--memory-limit={LIMIT}", status=status), self.bound)

    def test_a_reduction(self) -> None:
        script = "input xs: [f32]; output y = sum(xs)"
        self.assertGreater(peak(script, "xs=zeros.bin"), self.bound)
        self.check(script, "xs=zeros.bin")

    def test_array_outputs(self) -> None:
        self.check("input xs: [f32]; output y = scan(xs, +)", "xs=zeros.bin", "-o", "y=y.npy", "-o", "y=y.npz")
        self.check("input xs: [f32]; output y = xs", "xs=y.npy")

    def test_printed_text(self) -> None:
        with open("text.txt", "wb") as file:
            file.writelines(b"a" * MIB for _ in range(FILE_BYTES // MIB // 2))
        self.check("input text: str; output y = text", "text=text.txt")

    def test_lines_of_text(self) -> None:
        with open("lines.txt", "wb") as file:
            file.writelines((b"a" * 1020 + b";12\n") * 1024 for _ in range(FILE_BYTES // MIB // 2))
        script = "input text: str; output y = lines(text) |> group_by(len) |> map((n, same) => (n, len(same)))"
        self.check(script, "text=lines.txt")

    def test_a_table_to_its_last_line(self) -> None:
        with open("x.tsv", "wb") as file:
            file.write(b"n\tnote\n")
            file.writelines((b"1\t" + b"a" * 1021 + b"\n") * 1024 for _ in range(FILE_BYTES // MIB // 2))
            file.write(b"oops\ta\n")
        self.check("input rows: [{n: i32}]; output y = sum(rows.n)", "rows=x.tsv", status=2)


if __name__ == "__main__":
    unittest.main()
