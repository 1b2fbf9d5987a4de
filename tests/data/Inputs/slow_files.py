"""Watches pipec while it waits on a named pipe."""

import contextlib
import os
import pty
import subprocess
import time
import unittest
from pathlib import Path

from harness import FileTest, command

BLOCK = bytes(1 << 17)


def shown(screen: int) -> bytes:
    """All that a closed terminal was given. It arrives in pieces, and a read past the last one fails."""
    pieces = []
    with contextlib.suppress(OSError):
        while piece := os.read(screen, 4096):
            pieces.append(piece)
    os.close(screen)
    return b"".join(pieces)


class SlowFiles(FileTest):
    def setUp(self) -> None:
        os.mkfifo("slow.bin")
        self.addCleanup(os.remove, "slow.bin")

    def read_slowly(self, stderr: int) -> bytes:
        with subprocess.Popen(command("[u8]", "x=slow.bin"), stdout=subprocess.DEVNULL, stderr=stderr) as process:
            with open("slow.bin", "wb", buffering=0) as pipe:
                pipe.write(BLOCK)
                time.sleep(0.3)
                pipe.write(BLOCK)
            return process.communicate()[1]

    def test_progress_shows_only_on_a_terminal(self) -> None:
        self.assertEqual(self.read_slowly(subprocess.PIPE), b"")
        screen, terminal = pty.openpty()
        self.read_slowly(terminal)
        os.close(terminal)
        self.assertRegex(shown(screen), rb"reading 0\.\d MB\r\x1b\[K$")

    def test_a_bar_shows_the_share_done(self) -> None:
        Path("x.bin").write_bytes(BLOCK * 8)
        screen, terminal = pty.openpty()
        arguments = command("[u8]", "x=x.bin", "-o", "y=slow.bin")
        with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=terminal), open("slow.bin", "rb") as pipe:
            pipe.read(1)
            time.sleep(0.3)
            pipe.read()
        os.close(terminal)
        self.assertRegex(shown(screen), rb"writing \[#+ +\]  25%")

    def test_a_killed_run_leaves_nothing(self) -> None:
        Path("x.bin").write_bytes(BLOCK * 8)
        os.mkdir("out")
        Path("out/y.csv").write_text("old")
        arguments = command("[u8]", "x=x.bin", "-o", "y=out/y.csv", "-o", "y=slow.bin")
        with subprocess.Popen(arguments) as process, open("slow.bin", "rb"):
            process.kill()
        self.assertEqual(Path("out/y.csv").read_text(), "old")
        try:
            os.close(os.open("out", os.O_TMPFILE | os.O_WRONLY))
        except OSError:
            self.skipTest("the file system has no unnamed files")
        self.assertEqual(os.listdir("out"), ["y.csv"])


if __name__ == "__main__":
    unittest.main()
