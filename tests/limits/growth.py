"""Ten times the script takes at most twenty times the instructions, where a square would take a hundred."""

import unittest

from process import command_for, instructions_of, run
from shapes import GROWING

# A shape, how far it is taken, and a size from which on a quadratic part would soon outweigh the compiler's start.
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
    ("waiting_groups", "fused", 10),
    ("merges", "fused", 50),
    ("variances_in_rows", "fused", 6),
    ("nested_sums", "cpu", 2),
    ("assignments", "cpu", 200),
    ("scalar_outputs", "cpu", 100),
]


class Growth(unittest.TestCase):
    def cost(self, name: str, stage: str, size: int) -> tuple[int, int]:
        """In instructions, and in bytes of memory."""
        with command_for(GROWING[name][0](size), stage) as command:
            outcome = run(command)
            self.assertEqual(outcome.status, 0, outcome.errors[:500])
            return instructions_of(command, 0), outcome.peak_bytes

    def test_is_linear(self) -> None:
        for name, stage, size in CASES:
            with self.subTest(name):
                small, large = self.cost(name, stage, size), self.cost(name, stage, 10 * size)
                self.assertLess(large[0], 20 * small[0])
                self.assertLess(large[1], 10 * small[1])


if __name__ == "__main__":
    unittest.main()
