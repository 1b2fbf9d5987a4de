"""Ten times the script takes at most twenty times the processor time, where a square would take a hundred."""

import unittest

from process import Outcome, run_script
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
    ("nested_sums", "cpu", 2),
    ("assignments", "cpu", 200),
    ("scalar_outputs", "cpu", 100),
]


class Growth(unittest.TestCase):
    def cost(self, name: str, stage: str, size: int) -> Outcome:
        outcome = run_script(GROWING[name][0](size), stage)
        self.assertEqual(outcome.status, 0, outcome.errors[:500])
        return outcome

    def test_is_linear(self) -> None:
        for name, stage, size in CASES:
            with self.subTest(name):
                small, large = self.cost(name, stage, size), self.cost(name, stage, 10 * size)
                if large.seconds > 20 * small.seconds:  # A busy machine can slow one run by half.
                    large = min(large, self.cost(name, stage, 10 * size), key=lambda outcome: outcome.seconds)
                self.assertLess(large.seconds, 20 * small.seconds)
                self.assertLess(large.peak_bytes, 10 * small.peak_bytes)


if __name__ == "__main__":
    unittest.main()
