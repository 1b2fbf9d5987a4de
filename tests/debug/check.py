#!/usr/bin/env python3
"""Checks that --debug refutes broken operators and comparators, and changes nothing for sound ones.

It needs only Python's standard library and the pipec binary, so it also serves on a GPU machine.
"""

import argparse
import re
import subprocess
import sys

SUBTRACT = "(a, b) => a - b"
BY_EITHER = "(a, b) => a.x < b.x or a.y < b.y"

# A script, and lines of its counter-example.
BROKEN = [
    (
        f"reduce([1, 2, 3], {SUBTRACT})",
        "<eval>:1:1: error: --debug: in `reduce`: the operator is not associative",
        "a = 1, from items [0:1]",
        "b = 2, from items [1:2]",
        "c = 3, from items [2:3]",
        "op(op(a, b), c) = -4",
        "op(a, op(b, c)) = 2",
    ),
    ("scan(f32([1, 2, 4]), (a, b) => (a + b) / 2)", "op(op(a, b), c) = 2.75", "op(a, op(b, c)) = 2.0"),
    ("exclusive_scan([0.5, 1.5], (a, b) => a * 2 + b, 3)", "a = 3.0, the init", "op(op(a, b), c) = 14.5"),
    # Only a partial result is large enough.
    ("reduce([4, 4, 4, -4], (a, b) => clamp(a + b, -10, 10))", "a = 8, from items [0:2]", "op(op(a, b), c) = 6"),
    (
        "reduce(tabulate(4, i => {n: 1, at: (f32(i), i > 0)}),"
        " (a, b) => {at: ((a.at.0 + b.at.0) / 2, a.at.1), n: a.n + b.n})",
        "b = {n: 1, at: (1.0, true)}, from items [1:2]",
        "op(a, op(b, c)) = {n: 3, at: (0.75, false)}",
    ),
    (f"reduce_by_key([1, 1, 2, 2, 2], [9, 9, 1, 2, 3], {SUBTRACT})", "a = 1, from items [2:3]"),
    (f"exclusive_scan_by_key([1, 2, 2], [9, 1, 2], {SUBTRACT}, 7)", "a = 7, the init", "c = 2, from items [2:3]"),
    (
        f"reduce_by_index([0, 1, 2, 1], [9, 1, 9, 2], 3, {SUBTRACT}, 7)",
        "b = 1, from items [1:2]",
        "c = 2, from items [3:4]",
    ),
    (f"range(1000) |> filter(x => x % 7 == 3) |> reduce({SUBTRACT})", "c = 17, from items [2:3]"),
    (f"range(9) |> segments([0, 2, 4, 7, 9]) |> map(row => scan(row, {SUBTRACT}))", "a = 4, from items [0:1]"),
    (
        "range(24) |> chunks(12) |> map(block => block |> chunks(6)"
        f" |> map(row => row |> filter(x => x % 2 == 1 and x > 12) |> reduce({SUBTRACT}, 0)) |> sum)",
        "c = 17, from items [2:3]",
    ),
    (
        "var xs = [1, 2, 3]\nfor round in range(9) {\n  xs = scan(xs, (a, b) => a + b * (1 + (round == 5)))\n}\nxs",
        "<eval>:3:8: error: --debug: in `scan`: the operator is not associative",
    ),
    # The script's own failure follows from the operator's.
    (f'assert(reduce([1, 2, 3], {SUBTRACT}) == 77, "wrong")', "op(op(a, b), c) = -4"),
    (
        "sort_with([3, 1], <=)",
        "<eval>:1:1: error: --debug: in `sort_with`: the comparator is not a strict weak order: it is not irreflexive",
        "a = 3, item 0",
    ),
    (f"sort_with([{{x: 1, y: 2}}, {{x: 2, y: 1}}], {BY_EITHER})", "b = {x: 2, y: 1}, item 1", "less(b, a) = true"),
    ("sort_with([0, 1, 2], (a, b) => (a + 1) % 3 == b)", "less(b, c) = true", "less(a, c) = false"),
    ("tabulate(5000, i => if i == 1234 { nan } else { f32(i) }) |> sort_with((a, b) => a < b)", "b = nan, item 1234"),
    (
        "[[1.0, 2.0], [2.0, nan, 1.0]] |> map(row => sort_with(row, (a, b) => a < b))",
        "a = 1.0, item 2",
        "less(a, c) = true",
    ),
    ('sort_with(["to", "be"], (a, b) => len(a) <= len(b))', "a = <text of length 2>, item 0"),
]

WILD = "let xs = f32((random(3000, 1) - 0.5) * 10 ** (random(3000, 2) * 12 - 6))\n"

SOUND = [
    WILD
    + """
    fn add(a, b) = a + b
    reduce(xs, add)
    scan([1e30, -1e30, 1.0, 1e308, 1e308, -1e308, inf, -inf, nan, 5e-324, 2.0], add)
    last(scan(bf16(xs), add))
    xs |> filter(x => x > 0) |> reduce((a, b) => a + b + a * b)
    xs |> chunks(100) |> map(row => reduce(row, (a, b) => a + b - 1000)) |> sum
    """,
    WILD
    + """
    xs |> map(x => {n: f32(1), mean: x + 1000, m2: f32(0)}) |> reduce((a, b) => {
      let (n, delta) = (a.n + b.n, b.mean - a.mean)
      if n == 0 { a } else { {n: n, mean: a.mean + delta * b.n / n, m2: a.m2 + b.m2 + delta * delta * a.n * b.n / n} }
    }, {n: 0, mean: 0, m2: 0})
    zip(xs, reverse(xs)) |> scan((f, g) => (f.0 * g.0, f.1 * g.0 + g.1)) |> last
    enumerate([1.0, nan, 0.0, inf, 0.0, -0.0]) |> reduce((a, b) => if a.1 > b.1 { a } else { b })
    """,
    # Rounding decides which of two nearly equal sums is the greater, and so an integer.
    """
    tabulate(500, i => (f32(i % 3 - 1) / 10 + f32(i % 2) / 3e8, i)) |> map((x, i) => {total: x, best: x, end: i})
      |> reduce((a, b) => {
        let longer = a.total + b.best
        {total: a.total + b.total, best: max(a.best, longer), end: if longer > a.best { b.end } else { a.end }}
      })
    """,
    # Each fails on, or is not associative across, items that the script never joins.
    """
    fn join(a, b) { assert(a.1 == b.0, "a gap"); (a.0, b.1) }
    let spans = tabulate(200, i => (i // 2, i // 2 + 1))
    spans |> stride(2) |> reduce(join, (0, 0))
    reduce_by_index(range(200) % 2, spans, 2, join, (0, 0))
    reduce_by_key(range(200) // 5, range(200), (a, b) => if a // 5 == b // 5 { max(a, b) } else { a - b }) |> last
    range(-50, 50) |> filter(x => x >= 0) |> reduce((a, b) => abs(a) + b)
    """,
    """
    reduce([1, 2], (a, b) => a - b)
    reduce([], (a, b) => a - b, 1)
    sort_with(range(0), <=)
    scan([true, false, true], (a, b) => a + b, 0)
    unique_with([1, 2, 3, 9], (a, b) => b - a < 2)
    zip(range(99) % 7, range(99) % 5) |> sort_with((a, b) => a.0 > b.0 or (a.0 == b.0 and a.1 < b.1)) |> take(4)
    range(1e3) |> group_by(x => x % 3) |> map((_, row) => reduce(f32(row) / 7, (a, b) => a + b))
    """,
]

# The tests read items that the script does not, and the script's own errors come after what it prints.
STOPPED = [
    "let unused = range(9) |> map(i => [1, 2][i]) |> reduce((a, b) => a + b); sum(range(9))",
    '"before"; let xs = range(9); assert(sum(xs) == 0, "not zero"); reduce(xs, (a, b) => a + b)',
]

LAUNCH = re.compile(r"^pipec: launch \d+: .*\n", re.MULTILINE)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pipec", help="the compiler")
    parser.add_argument("--device", choices=["cpu", "sim", "gpu"], default="cpu")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run only every Nth script")
    options = parser.parse_args()
    failures = []

    def run(script: str, *flags: str) -> subprocess.CompletedProcess[str]:
        command = [options.pipec, "eval", script, "--device", options.device, *flags]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    for script, *lines in BROKEN[:: options.every]:
        done = run(script, "--debug")
        if done.returncode != 3 or done.stdout or not set(lines) <= set(map(str.strip, done.stderr.splitlines())):
            failures.append(f"{script}\nshould show {lines}, but exited with {done.returncode}:\n{done.stderr}")
    for script in (SOUND + STOPPED)[:: options.every]:
        plain, done = run(script), run(script, "--debug")
        said = LAUNCH.sub("", done.stderr)
        says_enough = "ended early" in said and plain.stderr in said if script in STOPPED else said == ""
        if (done.returncode, done.stdout) != (plain.returncode, plain.stdout) or not plain.stdout or not says_enough:
            failures.append(f"{script}\ngives\n{plain.stdout}{plain.stderr}but with --debug\n{done.stdout}{said}")
    print(*failures, f"{len(failures)} scripts failed", sep="\n\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
