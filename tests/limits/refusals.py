"""Just below each limit a script compiles. Past it comes a quick refusal that names the limit and the place."""

import os
import resource
import unittest
from unittest import mock

from process import MIB, command_for, instructions_of, run, run_script
from shapes import CHAINS, DOUBLING, GROWING, K, Script, calls, each, listed, nest, record

# The promise is two seconds on a processor that runs five billion of the compiler's instructions in each.
INSTRUCTIONS = 10**10
# No processor runs that many in this time, so a quicker run need not be counted, which takes fifteen times as long.
TOO_QUICK_TO_COUNT = 0.4
BOUNDS = {resource.RLIMIT_AS: 1024 * MIB}


def grown(name: str, size: int) -> Script:
    return GROWING[name][0](size)


def nested_type(depth: int, opening: str, closing: str) -> str:
    return f"input a: {opening * depth}i32{closing * depth}"


class Limits(unittest.TestCase):
    def assert_refusal(self, command: list[str], words: str, stdin: str = "", stdout: str = os.devnull) -> str:
        outcome = run(command, BOUNDS, stdin, stdout)
        self.assertEqual(outcome.status, 0 if "repl" in command else 1, outcome.errors[:500])
        self.assertRegex(outcome.errors, rf"^[^:]+:\d+:\d+: error: .*{words}")
        self.assertLess(len(outcome.errors), 10_000)
        if outcome.seconds > TOO_QUICK_TO_COUNT:
            self.assertLess(instructions_of(command, outcome.status, stdin), INSTRUCTIONS)
        return outcome.errors

    def refuse(self, script: Script, words: str, stage: str = "check") -> None:
        with command_for(script, stage) as command:
            self.assert_refusal(command, words)

    def accept(self, script: Script, stage: str = "plan") -> None:
        outcome = run_script(script, stage, BOUNDS)
        self.assertEqual((outcome.status, outcome.errors), (0, ""))

    def test_source(self) -> None:
        self.refuse("#" * (16 * MIB + 1), "16777216 bytes")
        self.refuse('import "/dev/zero"', "16777216 bytes")
        self.refuse({"main.pipe": 'import "a.pipe"' + " " * MIB, "a.pipe": " " * 15 * MIB}, "16777216 bytes")
        self.refuse("[" + "1," * 500_000 + "]", "1000000 tokens")

    def test_nesting(self) -> None:
        self.accept(nest("(", "k", ")")(1024))
        self.accept(nest("if true { ", "k", " } else { 0 }")(1024), "check")
        for opening, closing in zip("([{", ")]}", strict=True):
            self.refuse(nest(opening, "k", closing)(1025), "1024 brackets")
        self.accept(K + "k" + " + k" * 4095)
        for link in (" + k", " ** k", " |> abs", ".0", " => k", " and k"):
            self.refuse(K + "k" + link * 50_000, "4096 levels")

    def test_depth(self) -> None:
        self.accept(grown("call_depth", 3000))
        self.refuse(grown("call_depth", 6000), "10000 levels")
        self.refuse(grown("else_ifs", 10_001), "10000 levels")
        self.refuse(grown("import_chain", 10_001), "10000 levels")
        self.accept(grown("import_diamonds", 100))

    def test_literals(self) -> None:
        self.accept("2 ** 4094 % 7")
        for literal in ("2 ** 4095", "2 ** 2 ** 60", "1 << 10 ** 9", "9" * 100_000, DOUBLING["squares"](60)):
            self.refuse(literal, "4096 bits")
        self.accept(f"1e{'9' * 1000} + 0.{'3' * 100_000} + 1 ** 2 ** 4000")

    def test_width(self) -> None:
        self.accept(f"let a = {record(10_000, '@')}; a.f10000")
        self.refuse(f"({listed(10_001, '1')})", "10000 fields")
        self.refuse(f"({listed(200_000, '1')})", "50000 items")
        self.refuse(DOUBLING["tuples"](60), "10000 fields")
        self.refuse(DOUBLING["record_aliases"](60), "50000 fields")
        self.refuse(DOUBLING["zips"](60), "50000 fields")

    def test_types(self) -> None:
        self.accept(nest("[", "k", "]", K + "let a = ")(255))
        self.refuse(nest("[", "k", "]", K + "let a = ")(256), "255 deep")
        self.refuse(nested_type(256, "[", "]"), "255 deep")
        self.refuse(nested_type(1001, "{a: ", "}"), "1000 deep")

    def test_doubling_in_the_checker(self) -> None:
        for name in ("equal_calls", "chained_calls", "literal_calls"):
            with self.subTest(name):
                self.refuse(DOUBLING[name](60), r"limit of \d+ steps")

    def test_doubling_in_the_passes(self) -> None:
        self.accept(DOUBLING["chosen_views"](60), "check")
        self.refuse(DOUBLING["chosen_views"](60), r"limit of \d+ steps", "ptx")

    def test_kernels(self) -> None:
        for stage, doublings in (("cumsum(x)", 13), ("sort(x * 3)", 12), ("x - max(x)", 12), ("top_k(x * 3, 2)", 11)):
            with self.subTest(stage):
                self.refuse(calls(stage, "f$(f$(x))", "xs")(doublings), "limit of 4000 passes", "ptx")

    def test_chains(self) -> None:
        """Each after the most doublings that compile, and after those that are the most work to refuse."""
        for name, longest, worst in (
            ("merges", 10, 11),
            ("groups", 8, 9),
            ("uniques", 11, 13),
            ("flat_maps", 9, 10),
            ("row_scans", 10, 11),
        ):
            with self.subTest(name):
                self.accept(CHAINS[name](longest), "fused")
                self.refuse(CHAINS[name](worst), r"limit of \d+ (passes|operations)", "ptx")

    def test_operations_are_counted_while_inlining(self) -> None:
        self.refuse(CHAINS["flat_maps"](12), r"limit of \d+ operations", "ptx")

    def test_groupings_that_wait_for_their_readers(self) -> None:
        self.accept(grown("waiting_groups", 300), "fused")
        for count in (750, 2000):
            self.refuse(grown("waiting_groups", count), "limit of 4000 passes", "ptx")

    def test_kernels_are_counted_after_fusion(self) -> None:
        def scans(count: int) -> str:
            return "input v: [i64]\n" + each(count, "let v = cumsum(v)") + "\noutput r = v"

        self.accept(scans(8000), "fused")
        self.refuse(scans(8001), "limit of 4000 passes", "fused")
        self.accept(grown("sum_outputs", 4100), "fused")

    def test_the_limits_on_a_program_can_be_raised(self) -> None:
        script = DOUBLING["idle_calls"](20)
        self.refuse(script, "limit of 5000000 steps.*PIPEC_LIMIT_SCALE")
        with mock.patch.dict(os.environ, PIPEC_LIMIT_SCALE="4"):
            self.accept(script)
        for wrong in ("0", "1001", "2.5", "-1", "much"):
            with self.subTest(wrong), mock.patch.dict(os.environ, PIPEC_LIMIT_SCALE=wrong):
                outcome = run_script("1", "check")
                self.assertEqual(outcome.status, 2)
                self.assertIn(
                    f"PIPEC_LIMIT_SCALE: expected a whole number from 1 to 1000, found `{wrong}`", outcome.errors
                )

    def test_the_repl_goes_on(self) -> None:
        entries = [
            "(" * 2000 + "1" + ")" * 2000,
            "[\n" + each(3000, "@,") + "\n][2999]",
            "(f => f(f))(f => f(f))",
            "42",
        ]
        errors = self.assert_refusal(["pipec", "repl", "--device", "cpu"], "1024 brackets", "\n".join(entries), "said")
        self.assertIn("10000 levels", errors)
        with open("said") as said:
            self.assertEqual(said.read().split(), ["3000", "42"])


if __name__ == "__main__":
    unittest.main()
