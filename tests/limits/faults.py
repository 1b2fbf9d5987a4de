"""Full disks, kills, and requests for more memory than there is. Runs in a scratch folder."""

import contextlib
import itertools
import os
import resource
import shutil
import signal
import subprocess
import unittest
import zipfile
from pathlib import Path

from process import MIB, run

FORMATS = ["npy", "npz", "csv", "tsv", "json", "bin"]
OLD = "what was there before"


def evaluate(script: str, *arguments: str, device: str = "cpu") -> list[str]:
    return ["pipec", "eval", script, "--device", device, *arguments]


def files() -> dict[str, str]:
    return {str(path): path.read_text(errors="replace") for path in Path().rglob("*") if path.is_file()}


class InOwnFolder(unittest.TestCase):
    def setUp(self) -> None:
        os.mkdir(self.id())
        self.enterContext(contextlib.chdir(self.id()))


class FullDisk(InOwnFolder):
    def refuse(self, command: list[str], room: int, *names: str) -> None:
        for name in names:
            Path(name).write_text(OLD)
        before = files()
        outcome = run(command, {resource.RLIMIT_FSIZE: room})
        self.assertEqual(outcome.status, 2, outcome.errors)
        self.assertRegex(outcome.errors, "cannot write .*: File too large")
        self.assertEqual(files(), before)

    def test_outputs(self) -> None:
        script = "output small = [1]; output large = range(50_000)"
        for kind in FORMATS:
            with self.subTest(kind):
                command = evaluate(
                    script, "-o", f"small=small.{kind}", "-o", f"large=large.{kind}", "-o", "small=new.npy"
                )
                self.refuse(command, 10_000, f"small.{kind}", f"large.{kind}")

    def test_stats(self) -> None:
        self.refuse(evaluate("output y = 1", "-o", "y=y.json", "--stats", "stats.json"), 20, "y.json", "stats.json")

    def test_compiled_file_and_header(self) -> None:
        Path("a.pipe").write_text("input xs: [i32]; output y = xs + 1")
        command = ["pipec", "compile", "a.pipe", "-o", "a.ptx", "--header", "a.h"]
        self.assertEqual(run(command).status, 0)
        sizes = [os.path.getsize("a.ptx"), os.path.getsize("a.h")]
        for size in sizes:
            self.refuse(command, size - 1, "a.ptx", "a.h")

    def test_cache(self) -> None:
        cached = ["env", "PIPEC_CACHE_SIZE=1G", f"XDG_CACHE_HOME={Path.cwd()}", *evaluate("sum(range(9))")]
        self.assertEqual(run(cached, {resource.RLIMIT_FSIZE: 100}).status, 0)
        self.assertEqual(files(), {})
        self.assertEqual(run(cached).status, 0)
        self.assertEqual(len(files()), 1)

    def test_standard_output(self) -> None:
        Path("a.pipe").write_text("output y = range(9)")
        commands = [
            evaluate("1"),
            evaluate("output y = range(50_000)", "--json"),
            ["pipec", "compile", "a.pipe", "--emit", "ir"],
            ["pipec", "explain", "a.pipe"],
            ["pipec", "repl", "--device", "cpu"],
        ]
        for command in commands:
            with self.subTest(command):
                outcome = run(command, stdin="1 + 1\n", stdout="/dev/full")
                self.assertEqual(outcome.status, 2)
                self.assertIn("No space left on device", outcome.errors)


class Kill(InOwnFolder):
    def test_while_writing(self) -> None:
        """The last output is a pipe that nobody drains, so at the kill the files are written but not in place."""
        os.mkfifo("pipe.bin")
        outputs = [argument for kind in FORMATS for argument in ("-o", f"y=y.{kind}")]
        for kind in FORMATS:
            Path(f"y.{kind}").write_text(OLD)
        before = files()
        for kill in (signal.SIGKILL, signal.SIGTERM):
            command = evaluate("output y = range(200_000)", *outputs, "-o", "y=pipe.bin")
            with self.subTest(kill), subprocess.Popen(command) as child, open("pipe.bin", "rb") as pipe:
                pipe.read(1)
                child.send_signal(kill)
                self.assertEqual(child.wait(timeout=60), -kill)
                self.assertEqual(files(), before)


class OutOfMemory(InOwnFolder):
    def refuse(self, command: list[str], address_space: int = 1024 * MIB) -> None:
        # If a refusal is missing, so little time keeps the run from filling the machine's memory.
        outcome = run(command, {resource.RLIMIT_AS: address_space, resource.RLIMIT_CPU: 3})
        self.assertEqual(outcome.status, 3, outcome.errors)
        self.assertIn("out of memory", outcome.errors)

    def test_one_buffer(self) -> None:
        for device in ("cpu", "sim"):
            for items in ("2**28", "2**40", "2**62"):
                with self.subTest((device, items)):
                    self.refuse(evaluate(f"output y = range({items})", "-o", "y=y.npy", device=device))
        self.assertEqual(files(), {})

    def test_buffers_that_add_up(self) -> None:
        """With no limit but the machine's. One kernel would fill them all, so none is touched."""
        total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        script = f"output y = range({total // 8 // 10}) |> map(i => ({', '.join(f'i + {k}' for k in range(12))}))"
        self.refuse(evaluate(script), resource.RLIM_INFINITY)

    def test_input_without_end(self) -> None:
        self.refuse(evaluate("input x: [u8]; len(x)", "x=/dev/zero"), 512 * MIB)

    def test_repl_goes_on(self) -> None:
        outcome = run(["pipec", "repl", "--device", "cpu"], stdin="let a = sort(range(2**40))\n6 * 7\n", stdout="said")
        self.assertIn("out of memory", outcome.errors)
        self.assertEqual(Path("said").read_text().split(), ["42"])


# Runs a command that alone sees the folder `groups` in place of the control groups.
IN_MOCK_GROUP = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount --bind groups /sys/fs/cgroup && "$@"', "-"]


class ControlGroup(InOwnFolder):
    def setUp(self) -> None:
        super().setUp()
        os.makedirs("groups/memory")
        if not shutil.which("unshare") or run([*IN_MOCK_GROUP, "true"]).status != 0:
            self.skipTest("no mount namespace can be made here")

    def check(self, limit: Path, usage: Path, cache_key: str, unlimited: str) -> None:
        def status(most: int | str, used: int, cached: int) -> int:
            limit.write_text(f"{most}\n")
            usage.write_text(f"{used}\n")
            limit.with_name("memory.stat").write_text(f"anon 1\n{cache_key} {cached}\n")
            outcome = run([*IN_MOCK_GROUP, *evaluate("materialize(range(2**24))[5]")])
            self.assertEqual("out of memory" in outcome.errors, outcome.status != 0, outcome.errors)
            return outcome.status

        self.assertEqual(status(100 * MIB, 0, 0), 3)
        self.assertEqual(status(1000 * MIB, 0, 0), 0)
        self.assertEqual(status(1000 * MIB, 900 * MIB, 0), 3)
        self.assertEqual(status(1000 * MIB, 900 * MIB, 800 * MIB), 0)
        self.assertEqual(status(unlimited, 900 * MIB, 0), 0)

    def test_reading_counts(self) -> None:
        Path("groups/memory.current").write_text("0\n")
        Path("x.csv").write_text("1\n" * 2**22)
        Path("x.json").write_text(str([1] * 2**22))
        Path("x.bin").write_bytes(bytes(32 * MIB))
        header = "{'descr': '|i1', 'fortran_order': False, 'shape': (%d,)}"
        for name, items in ("x.npy", 2**22), ("wide.npy", 2**25):
            Path(name).write_bytes(b"\x93NUMPY\1\0\x76\0" + (header % items).ljust(118).encode() + bytes(items))
        with zipfile.ZipFile("x.npz", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write("wide.npy")
        loads = ["x.csv", "x.json", "x.npy as [i64]", "x.npz", "x.bin"]
        for load, (most, fits) in itertools.product(loads, [(30 * MIB, False), (1000 * MIB, True)]):
            with self.subTest((load, most)):
                Path("groups/memory.max").write_text(f"{most}\n")
                command = [*IN_MOCK_GROUP, "pipec", "repl", "--device", "cpu"]
                outcome = run(command, stdin=f":load x {load}\n", stdout="said")
                self.assertEqual(outcome.errors.strip(), "" if fits else "error: out of memory")
                self.assertEqual(Path("said").read_text().startswith("x: "), fits)
        Path("groups/memory.max").write_text(f"{30 * MIB}\n")
        piped = ["sh", "-c", 'cat x.bin | "$@"', "-", *evaluate("input x: [u8]; len(x)", "x=/dev/stdin")]
        self.assertIn("out of memory", run([*IN_MOCK_GROUP, *piped]).errors)

    def test_first_version(self) -> None:
        group = Path("groups/memory")
        self.check(group / "memory.limit_in_bytes", group / "memory.usage_in_bytes", "total_inactive_file", "-1")

    def test_second_version(self) -> None:
        self.check(Path("groups/memory.max"), Path("groups/memory.current"), "inactive_file", "max")


if __name__ == "__main__":
    unittest.main()
