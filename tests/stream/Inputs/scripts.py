"""The driver carries states, positions and lengths from chunk to chunk, and chooses what to split."""

import json
import os
import unittest
from pathlib import Path

import numpy as np
from streaming import StreamTest, stats

N = 5003
RANDOM = np.random.default_rng(2)


def setUpModule() -> None:
    np.save("xs.npy", RANDOM.integers(50, size=N, dtype=np.int32))
    np.save("table.npy", RANDOM.integers(1000, size=50, dtype=np.int32))
    Path("ys.csv").write_text("ys\n" + "".join(f"{i * i % 1009}\n" for i in range(N)))


class Scripts(StreamTest):
    def test_reductions_and_prints(self) -> None:
        script = """input xs: [i32]; input k: i32 = 3
            output total = sum(xs) * k
            "between"
            output best = argmax(xs)
            output counts = histogram(xs, 10, 0, 50)
            output last = reduce(xs, (a, b) => b)
            max(xs)"""
        self.agree(script, "xs=xs.npy", limit="4K")

    def test_matrices_split_by_their_first_dimension(self) -> None:
        matrix = RANDOM.integers(50, size=(N, 3), dtype=np.int32)
        np.save("m.npy", matrix)
        np.save("fortran.npy", np.asfortranarray(matrix))
        np.savetxt("m.csv", matrix, "%d", ",")
        Path("m.json").write_text(json.dumps(matrix.tolist()))
        script = """output plain = m |> drop(2) |> filter(row => row[0] > 9) |> map(reverse)
            output shaped: [[[i32; 2]; 3]] = m |> map(row => row |> map(x => [x, -x]))
            output columns = (sum(m), transpose(m) |> map(argmax))
            output most = m |> map(row => max(row) * len(row)) |> sum"""
        for type_, file in ("[[i32]]", "m.npy"), ("[[i32; w]; h]", "fortran.npy"), ("[[i32; 3]]", "m.csv"):
            self.agree(f"input m: {type_}; {script}", f"m={file}", "--json", "-o", "shaped=out.npy", limit="64K")
        self.agree("input m: [[i32; w]; h]; output size = (h, w, sum(m[:, 0]))", "m=m.json", limit="16K")

    def test_scans_and_filters_that_empty_a_chunk(self) -> None:
        script = """input xs: [i32]
            output sums = scan(xs, +)
            output late = enumerate(xs) |> filter((i, x) => i % 2000 > 1900) |> enumerate
            output none = filter(xs, x => x < 0)"""
        self.agree(script, "xs=xs.npy", "--json", "-o", "late=out.npy", "-o", "none=out_none.npy", limit="24K")

    def test_tails_pass_on_and_the_last_is_used_up(self) -> None:
        script = """input xs: [i32]
            output steps = pairwise(xs - first(xs))
            output wide = windows(xs, 2000) |> map(sum)
            output rows = chunks(xs, 700)
            output threes: [[i32; 3]] = windows(xs, 3)"""
        self.agree(script, "xs=xs.npy", "--json", limit="16K")

    def test_a_tail_may_outgrow_the_limit(self) -> None:
        np.save("zeros.npy", np.zeros(3 << 20, np.int64))
        self.agree(
            "input xs: [i64]; output y = runs_by(xs, x => x) |> map((_, run) => len(run))", "xs=zeros.npy", limit="8M"
        )
        self.assertLess(stats()["chunks"], 500)

    def test_the_results_of_chunked_stages_have_their_true_sizes(self) -> None:
        script = """input xs: [i32]
            output some = min(len(drop(xs, 1)), 5)
            output few = xs |> stride(2) |> take(7)
            output many = len(top_k(xs, 9)) > 3
            output keys = min(len(group_by(xs, x => x % 7)), 4)"""
        self.agree(script, "xs=xs.npy", "--json", limit="16K")

    def test_zipped_inputs_are_split_and_a_table_is_not(self) -> None:
        script = """input table: [i32]; input xs: [i32]; input ys: [i64]
            output y = zip(xs, ys) |> map((x, y) => i64(table[x]) + y + len(ys))"""
        self.agree(script, "xs=xs.npy", "ys=ys.csv", "table=table.npy", "--json", limit="16K")

    def test_an_error_in_a_late_chunk_has_its_line_and_loses_nothing(self) -> None:
        script = f"input xs: [i32]\noutput y = xs\noutput z = enumerate(xs) |> map((i, x) => 1 // ({N - 2} - i))"
        Path("old.npy").write_text("old")
        files = ["-o", "y=old.npy", "-o", "z=new.csv"]
        self.fails(3, r"<eval>:3:\d+: error: .*division by zero", script, "xs=xs.npy", "--json", *files, limit="16K")
        self.assertEqual(Path("old.npy").read_text(), "old")


class Choices(StreamTest):
    def test_inputs_of_unequal_lengths(self) -> None:
        head = "input xs: [i32]; input ys: [i64]; "
        np.save("short.npy", np.arange(777))
        self.agree(head + "output a = sum(xs) + sum(ys); output b = ys", "xs=xs.npy", "ys=short.npy", "--json")
        self.fails(3, f"{N} and 777", head + "output y = zip(xs, ys)", "xs=xs.npy", "ys=short.npy")

    def test_many_tables_beside_many_columns(self) -> None:
        script = "".join(f"input x{i}: [i32]; input t{i}: [i32]\n" for i in range(7))
        script += "output y = sum(" + " + ".join(f"t{i}[x{i}]" for i in range(7)) + ")"
        self.agree(script, *(f"x{i}=xs.npy" for i in range(7)), *(f"t{i}=table.npy" for i in range(7)), limit="16K")

    def test_a_state_that_grows(self) -> None:
        script = "input ys: [i64]; output y = group_by(ys, y => y) |> map((key, rows) => (key, len(rows)))"
        self.agree(script, "ys=ys.csv", "--json", limit="16K")

    def test_the_items_of_groups_may_take_loops(self) -> None:
        Path("lines.txt").write_text("".join(f"{'abc'[i % 3]};{i * 7}.5{'0' * (i % 25)}e1\n" for i in range(5000)))
        script = """input text: str
            output y = lines(text) |> group_by(l => l[0]) |> map((key, rows) => {
              let zeros = map(rows, l => count(l, c => c == '0') + key)
              let middles = map(rows, l => i64(sort(l)[2]))
              (sum(map(rows, l => parse_float(drop(l, 2)))), argmax(zeros), sum(zeros), sum(middles))
            })"""
        self.agree(script, "text=lines.txt", "--json", limit="16K")

    def test_a_table_is_not_merged_again_for_each_chunk(self) -> None:
        """That would make the time grow as the number of chunks does."""
        np.save("keys.npy", np.arange(1 << 22) * 1009)

        def seconds(items: str, limit: str) -> tuple[float, int]:
            script = f"input xs: [i64]; output y = max(group_by({items}, x => x).0)"
            start = os.times().children_user
            self.results(script, "xs=keys.npy", f"--memory-limit={limit}")
            return os.times().children_user - start, stats()["chunks"]

        for items in ("xs", "cumsum(xs)"):
            (short, few), (long, many) = seconds(items, "16M"), seconds(items, "128K")
            self.assertGreaterEqual(many, 16 * few)
            self.assertLess(long, 4 * short + 0.5)

    def test_debug_logs_each_real_launch(self) -> None:
        script = "input xs: [i32]; output y = scan(xs, +)"
        logged = self.results(script, "xs=xs.npy", "--debug", "--memory-limit=16K")
        self.assertGreater(stats()["chunks"], 1)
        self.assertEqual(logged["stderr"].count(b"pipec: launch "), stats()["launches"])
        self.assertEqual(logged["stdout"], self.results(script, "xs=xs.npy")["stdout"])

    def test_a_run_that_fits_is_whole(self) -> None:
        for script in ("sum(xs)", "sort(xs)"):
            self.results(f"input xs: [i32]; output y = {script}", "xs=xs.npy", "--memory-limit", "1M")
            self.assertNotIn("chunks", stats())

    def test_outputs_far_larger_than_inputs(self) -> None:
        np.save("counts.npy", np.array([1000] * 600 + [300_000, 5], np.int32))
        script = "input xs: [i32]; output y = flat_map(xs, x => range(x))"
        self.agree(script, "xs=counts.npy", "-o", "y=out.npy", limit="1M", chunks=5)

    def test_floats_repeat_and_stay_close(self) -> None:
        values = RANDOM.random(400_000, dtype=np.float32)
        np.save("floats.npy", values)
        arguments = ["input xs: [f32]; output y = sum(xs)", "xs=floats.npy", "--json", "--memory-limit", "1K"]
        first = self.results(*arguments)
        self.assertEqual(self.results(*arguments), first)
        self.assertAlmostEqual(json.loads(first["stdout"])["y"] / values.sum(dtype=np.float64), 1, delta=2e-7)
        self.assertGreater(stats()["chunks"], 1000)
        self.assertGreaterEqual(stats()["launches"], 2 * stats()["chunks"] - 1)


if __name__ == "__main__":
    unittest.main()
