"""What the tests of streaming share. They run in a scratch folder, on the device that STREAM_DEVICE names."""

import json
import os
import subprocess
import unittest
from pathlib import Path
from typing import Any

DEVICE = os.environ.get("STREAM_DEVICE", "cpu")


def copy(type_: str) -> str:
    return f"input x: {type_}; output y = x"


def run(script: str, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    device = [] if "--device" in arguments else ["--device", DEVICE]
    command = ["pipec", "eval", script, *arguments, *device, "--stats", "stats.json"]
    return subprocess.run(command, input=stdin, capture_output=True, check=False)


def stats() -> Any:
    return json.loads(Path("stats.json").read_text())


class StreamTest(unittest.TestCase):
    def results(self, script: str, *arguments: str, stdin: bytes = b"") -> dict[str, bytes]:
        """What a run prints, and the files that it writes, whose names start with `out`."""
        result = run(script, *arguments, stdin=stdin)
        self.assertEqual(result.returncode, 0, result.stderr)
        found = {"stdout": result.stdout, "stderr": result.stderr}
        for path in Path().glob("out*"):
            found[path.name] = path.read_bytes()
            path.unlink()
        return found

    def agree(self, script: str, *arguments: str, limit: str = "1K", chunks: int = 3, stdin: bytes = b"") -> bytes:
        """Streams in at least `chunks` chunks, to the very bytes of a whole run. Returns what both print."""
        whole = self.results(script, *arguments, stdin=stdin)
        self.assertNotIn("chunks", stats())
        streamed = self.results(script, *arguments, "--memory-limit", limit, stdin=stdin)
        self.assertGreaterEqual(stats().get("chunks", 0), chunks)
        self.assertEqual(whole.keys(), streamed.keys())
        for name, expected in whole.items():
            self.assertTrue(streamed[name] == expected, f"{name}: {streamed[name][:300]!r} is not {expected[:300]!r}")
        return whole["stdout"]

    def fails(self, status: int, pattern: str, script: str, *arguments: str, limit: str = "1K") -> bytes:
        """Prints nothing and leaves the folder as it was. Returns the message."""
        Path("stats.json").unlink(missing_ok=True)
        before = sorted(os.listdir())
        result = run(script, *arguments, *([f"--memory-limit={limit}"] if limit else []))
        self.assertEqual((result.returncode, result.stdout), (status, b""), result.stderr)
        self.assertRegex(result.stderr.decode(), pattern)
        self.assertEqual(sorted(os.listdir()), before)
        return result.stderr
