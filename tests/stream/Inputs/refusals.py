"""What cannot stream says why, and how much memory it would need."""

import os
import unittest
from unittest import mock

import numpy as np
from streaming import StreamTest, copy, stats

SORT = 'input xs: [f32]\n"started"\noutput y = sort(xs)'


def setUpModule() -> None:
    np.save("xs.npy", np.zeros(1 << 18, np.float32))


class Refusals(StreamTest):
    def test_a_stage_that_cannot_be_split(self) -> None:
        pattern = r"(?s)<eval>:3:.*`sort`.*chunks of `xs`.*would need [23]\.\d MiB .* --memory-limit allows 1.5 MiB"
        self.fails(3, pattern, SORT, "xs=xs.npy", "-o", "y=out.npy", limit="1.5M")

    def test_the_reason_is_not_that_of_a_poor_choice(self) -> None:
        script = "input xs: [f32]; input t: [f32]\nlet ys = map(xs, x => t[i32(x)])\noutput y = ys - mean(ys)"
        self.fails(3, r"<eval>:3:.*chunks of `xs`", script, "xs=xs.npy", "t=[1, 2]", limit="64K")

    def test_splitting_a_small_input_is_no_way_out(self) -> None:
        script = "input xs: [f32]; input t: [f32]; output y = reverse(xs); output z = sum(t)"
        self.fails(3, "chunks of `xs`", script, "xs=xs.npy", "t=[1, 2]", limit="1.5M")

    def test_needs_that_no_input_explains(self) -> None:
        large = "output y = scan(range(10_000_000), +)"
        self.fails(3, r"out of memory: .* need 76\.\d MiB .* no array input", large, limit="1M")
        script = f"input xs: [f32]; output z = sum(xs); {large}"
        self.fails(3, r"even in chunks it would need 76\.\d MiB", script, "xs=xs.npy", limit="1M")

    def test_a_need_that_shows_only_in_the_run(self) -> None:
        script = "input xs: [i64]; output y = reverse(flat_map(xs, x => range(x)))"
        self.fails(3, "out of memory: .* 7.6 MiB, more than --memory-limit", script, "xs=[1000000]", limit="1M")

    def test_sizes(self) -> None:
        for size, chunks in [("262144", 4), ("256k", 4), ("256KB", 4), ("0.5MiB", 2), ("524288b", 2), ("1.5G", None)]:
            self.results(copy("[f32]"), "x=xs.npy", "--memory-limit", size)
            self.assertEqual(stats().get("chunks"), chunks, size)
        for size in ("0", "-1M", "M", "64X", "64 M", "1e3", "inf", "nan", "5ib", "1MM", "0.1", "9999999T"):
            self.fails(2, f"--memory-limit: .* found `{size}`", copy("[f32]"), "x=xs.npy", limit=size)

    def test_a_temporary_folder_is_needed_only_to_spool(self) -> None:
        with mock.patch.dict(os.environ, TMPDIR="absent"):
            self.agree(copy("[f32]"), "x=xs.npy", "-o", "y=out.npy", "-o", "y=out.json", limit="64K")
            self.fails(2, "temporary file in absent", copy("[f32]"), "x=xs.npy", "--json", limit="64K")


if __name__ == "__main__":
    unittest.main()
