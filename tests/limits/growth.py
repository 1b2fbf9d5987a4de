"""Twice the script takes twice the further instructions, where a square would take four times as many."""

import unittest

from process import command_for, instructions_of, run_script
from shapes import GROWING

# A shape, how far it is taken, and a size from which on a quadratic part would show.
CASES = [
    ("variables", "check", 1000),
    ("branching_variables", "check", 400),
    ("field_reads", "check", 600),
    ("asserts", "plan", 500),
    ("one_line", "plan", 300),
    ("import_repeats", "check", 80),
    ("totals", "plan", 8),
    ("groups", "fused", 10),
    ("group_outputs", "fused", 10),
    ("waiting_groups", "fused", 20),
    ("merges", "fused", 50),
    ("nested_sums", "cpu", 2),
    ("assignments", "cpu", 200),
    ("scalar_outputs", "cpu", 100),
]


class Growth(unittest.TestCase):
    def test_instructions_grow_linearly(self) -> None:
        for name, stage, size in CASES:
            with self.subTest(name):
                counts = []
                for times in (1, 2, 4):
                    with command_for(GROWING[name][0](times * size), stage) as command:
                        counts.append(instructions_of(command, 0))
                # Differences leave out the compiler's start. The slack is for sorted maps, and tables that double.
                self.assertLess(counts[2] - counts[1], 2.5 * (counts[1] - counts[0]), counts)

    def test_memory_grows_linearly(self) -> None:
        for name, stage, size in CASES:
            with self.subTest(name):
                small, large = (run_script(GROWING[name][0](times * size), stage) for times in (1, 10))
                self.assertEqual((small.status, large.status), (0, 0), large.errors[:500])
                self.assertLess(large.peak_bytes, 10 * small.peak_bytes)


if __name__ == "__main__":
    unittest.main()
