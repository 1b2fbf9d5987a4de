"""Totals of floats keep their bounds across many chunks, and running totals never fall between two."""

import io
import unittest
from fractions import Fraction
from itertools import accumulate
from typing import Any

import numpy as np
from streaming import StreamTest, stats

N = 60_000
BOUNDS = {"f32": (np.float32, 2.0**-20), "f64": (np.float64, 2.0**-46)}
TOTALS = [
    "sum(xs)",
    "dot(xs, map(xs, _ => T(1)))",
    "f64(mean(xs)) * len(xs)",
    "reduce(xs, +)",
    "sum(filter(xs, x => x > 0))",
    "reduce_by_index(i64(xs > 1), xs, 2, +, 0)[0]",
    "reduce_by_index(i64(xs > 1), xs, 5000, +, 0)[0]",
    "(group_by(xs, x => x > 1) |> map((_, own) => sum(own)))[0]",
]
RUNNING_TOTALS = {"cumsum(xs)": 0, "scan_by_key(xs > 1, xs, +)": 0, "exclusive_scan(xs, +, 0)": 1}  # With their lags.


def weights(kind: type) -> Any:
    """Equal ones, whose rounding errors all go one way, between zeros and ones that are too small to count."""
    return np.random.default_rng(3).choice(np.array([0.1, 0.1, 0.1, 0, 1e-20], kind), N)


class Totals(StreamTest):
    def streamed(self, name: str, expression: str, xs: Any) -> Any:
        np.save("xs.npy", xs)
        script = f"type T = {name}; input xs: [T]; output y = {expression}"
        written = self.results(script, "xs=xs.npy", "-o", "y=out.npy", "--memory-limit", "2K")
        self.assertGreater(stats()["chunks"], 50)
        return np.load(io.BytesIO(written["out.npy"]))

    def test_totals(self) -> None:
        for name, (kind, bound) in BOUNDS.items():
            xs = weights(kind)
            exact = sum(map(Fraction, xs.tolist()))
            for expression in TOTALS:
                with self.subTest(f"{expression} of {name}"):
                    total = self.streamed(name, expression, xs)
                    self.assertLessEqual(float(abs(Fraction(total.item()) / exact - 1)), bound)

    def test_running_totals(self) -> None:
        for name, (kind, bound) in BOUNDS.items():
            xs = weights(kind)
            exact = np.array([float(total) for total in accumulate(map(Fraction, xs.tolist()), initial=0)])
            for expression, lag in RUNNING_TOTALS.items():
                with self.subTest(f"{expression} of {name}"):
                    totals, wanted = self.streamed(name, expression, xs), exact[1 - lag :][:N]
                    self.assertEqual(np.count_nonzero(abs(totals - wanted) > bound * wanted), 0, "out of bounds")
                    steps = np.diff(totals)
                    self.assertEqual(np.count_nonzero(steps < 0), 0, "falls")
                    self.assertEqual(np.count_nonzero(steps[xs[1 - lag :][: N - 1] == 0]), 0, "changes at a zero")

    def test_16_bit_totals_are_rounded_once(self) -> None:
        ones = np.ones(N, np.float16)
        self.assertEqual(self.streamed("f16", "reduce(xs, +)", ones), N)
        self.assertEqual(self.streamed("f16", "reduce_by_index(i64(xs), xs, 2, +, 0)[1]", ones), N)
        np.testing.assert_array_equal(self.streamed("f16", "scan(xs, +)", ones), np.arange(1, N + 1).astype(np.float16))

    def test_variance_far_from_zero(self) -> None:
        self.assertAlmostEqual(self.streamed("i64", "variance(xs)", 2**62 + np.arange(N) * 10 // N).item(), 8.25, 9)


if __name__ == "__main__":
    unittest.main()
