"""Drives `pipec` through a pseudo-terminal, in a scratch folder that is the current one."""

import os
import pty
import select
import time
import unittest
from pathlib import Path

PROMPT = "pipe> "
PATIENCE_SECONDS = 20
UP, LEFT, CTRL_C, CTRL_D = "\x1b[A", "\x1b[D", "\x03", "\x04"


class Terminal:
    def __init__(self) -> None:
        environment = {**os.environ, "TERM": "xterm", "HOME": os.getcwd(), "PIPEC_HISTORY": "history"}
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            os.execvpe("pipec", ["pipec", "repl", "--device", "cpu"], environment)
        self.unread = b""
        self.read_until(PROMPT)

    def send(self, keys: str) -> None:
        os.write(self.fd, keys.encode())

    def read_until(self, text: str) -> str:
        while text.encode() not in self.unread:
            if not select.select([self.fd], [], [], PATIENCE_SECONDS)[0]:
                raise TimeoutError(f"expected {text!r} after {self.unread!r}")
            self.unread += os.read(self.fd, 65536)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode().replace("\r", "")

    def enter(self, keys: str) -> str:
        """The last line before the next prompt."""
        self.send(keys + "\r")
        return self.read_until("\n" + PROMPT).splitlines()[-1]

    def leave(self) -> int:
        self.send(CTRL_D)
        self.read_until("\n")
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


class TerminalTest(unittest.TestCase):
    def setUp(self) -> None:
        self.terminal = Terminal()

    def tearDown(self) -> None:
        # Hanging up also ends a process that a failed test has left busy.
        os.close(self.terminal.fd)

    def test_editing(self) -> None:
        self.assertEqual(self.terminal.enter(f'"bl"{LEFT}å'), "blå")

    def test_history_outlives_the_process(self) -> None:
        self.terminal.enter("6 * 7")
        self.assertEqual(self.terminal.leave(), 0)
        os.close(self.terminal.fd)
        self.terminal = Terminal()
        self.assertEqual(self.terminal.enter(UP), "42")

    def test_completion(self) -> None:
        Path("folder").mkdir()
        Path("folder/numbers.json").write_text("[1, 2]")
        self.assertEqual(self.terminal.enter(":lo\t weights fol\tnu\t"), "weights: [i64], 2 items")
        self.assertEqual(self.terminal.enter("wei\t |> cums\t"), "[1, 3]")
        self.terminal.send("sort_\t")
        self.terminal.read_until("sort_with")

    def test_open_bracket_asks_for_more(self) -> None:
        self.terminal.send("max(1,\r")
        self.terminal.read_until("...> ")
        self.assertEqual(self.terminal.enter("2)"), "2")

    def test_pasted_pipeline_is_one_entry(self) -> None:
        self.terminal.send("range(4)\r\t|> map(x => x * 10)\r  # Then:\r  |>\tsum\r")
        screen = self.terminal.read_until("\n" + PROMPT)
        self.assertNotIn("[", screen.replace("\x1b[", ""))
        self.assertEqual(screen.splitlines()[-1], "60")

    def test_typed_stage_carries_on(self) -> None:
        self.terminal.enter("let xs = range(3)")
        self.terminal.enter("let xs = xs + 1")
        self.terminal.enter("|> map(x => x * 2)")
        self.assertEqual(self.terminal.enter("xs"), "[2, 4, 6]")
        self.assertEqual(self.terminal.enter("|> sum"), "12")

    def test_ctrl_c_drops_what_is_typed(self) -> None:
        self.terminal.send("max(1,\r")
        self.terminal.read_until("...> ")
        self.terminal.send(CTRL_C)
        self.terminal.read_until(PROMPT)
        self.assertEqual(self.terminal.enter("1 + 1"), "2")

    def test_ctrl_c_stops_an_entry(self) -> None:
        self.terminal.enter("var n = sum([1, 2])")
        for endless in (
            "n = range(1e15) |> count(i => hash(i) == 0)",
            "n = range(1e10) |> map(i => i64(hash(i) % 999)) |> scan(+) |> max",
            "while n > 0 { n = i64(hash(n) >> 1) | 1 }",
            "while n > 0 { n = max(range(n % 7 + 2)) }",
        ):
            with self.subTest(endless):
                self.terminal.send(f"n += 1; 40 + 2; {endless}\rn = 0\r")
                self.terminal.read_until("42\r\n")
                time.sleep(0.1)
                self.terminal.send(CTRL_C)
                self.terminal.read_until("interrupted")
                self.terminal.read_until(PROMPT)
                self.assertEqual(self.terminal.enter("n"), "3")


if __name__ == "__main__":
    unittest.main()
