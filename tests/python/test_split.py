"""The three parts of a split script give what the whole one does, however the inputs are cut."""

import collections
import functools
import itertools

import numpy as np
import pipec
import pytest
from pipec._program import _restore

N = 200
RANDOM = np.random.default_rng(9)
INPUTS = {
    "xs": ("[i32]", RANDOM.integers(-50, 50, N, np.int32)),
    "ys": ("[i32]", RANDOM.integers(0, 7, N, np.int32)),
    "fs": ("[f64]", RANDOM.normal(1000, 1, N)),
    "short": ("[u8]", RANDOM.integers(0, 256, 70, np.uint8)),
    "rows": ("[[i32]]", [RANDOM.integers(0, 9, n).tolist() for n in RANDOM.integers(0, 4, N)]),
    "sales": (
        "[{city: str, item: str, n: i64}]",
        [
            {"city": "ab"[: i % 3] + "c" * (i // 90), "item": "x" * (i % 5), "n": int(n)}
            for i, n in enumerate(RANDOM.integers(0, 30, N))
        ],
    ),
    "m": ("[[f64; w]]", RANDOM.normal(5, 1, (N, 19))),
    "even": ("[[i32]]", RANDOM.integers(0, 99, (N, 3)).tolist()),
    "text": ("str", "".join(RANDOM.choice(["a", ";", "\n", "\r\n"], 150)).ljust(N, "x")[:N]),
    "table": ("[i64]", np.arange(7) ** 2),
    "wide": ("[i64]", np.arange(N) * 3),
    "k": ("i64", 5),
}
SMALL = {"table", "wide", "k"}
# One chunk, and uneven ones with empty ones at the start, in the middle and at the end.
CUTS = [[0, N], [0, 0, 1, 2, 33, 33, 64, 69, 71, 150, N, N]]
AFFINE = "((a, b), (c, d)) => (a * c, b * c + d)"

# Each is one script, since compiling costs more than running.
SPLITS = {
    "reductions": [
        "sum(xs), product(xs | 1), min(xs), max(fs), mean(fs), variance(fs), variance(f32(xs)), dot(xs, ys), len(xs)",
        "argmin(xs), argmax(ys), argmax(short), find(xs, x => x > 45), find(xs, x => x > 99), all(ys >= 0)",
        f"reduce(zip(xs | 1, ys), {AFFINE}), reduce(zip(xs | 1, ys), {AFFINE}, (3, 5)), reduce(xs, +, 1000)",
    ],
    "items": [
        "first(xs), last(xs), first(filter(xs, x => x > 99), 7), min_by(xs, abs), max(zip(ys, xs))",
        "is_sorted(xs), is_sorted(cumsum(ys)), fold(xs, 0, (s, x) => s * 3 - x)",
    ],
    "maps": ["xs * k + ys", "enumerate(fs)", "table[ys]", "zip(xs, wide)", "wide - xs", "xs / len(xs)", "xs", "short"],
    "positions": ["tabulate(len(xs), i => xs[i] + i)", "zip(xs, random_int(len(xs), 9, 1))"],
    "filters": [
        "filter(xs, x => x > 0)",
        "partition(xs, x => x > 40)",
        "positions(ys, y => y == 3)",
        "xs[ys > 2] * fs[ys > 2]",
        "enumerate(filter(xs, x => x > 30))",
        "argmax(filter(xs, x => x < 20)), mean(filter(fs, f => f > 1000))",
        "unique(ys)",
    ],
    "slices": ["xs[3::4]", "take(xs, 70)", "drop(filter(xs, x => x > 0), k)", "take(xs, 0)", "zip(xs[::2], ys[::2])"],
    "scans": [
        "cumsum(xs)",
        "exclusive_scan(xs, max, -7)",
        f"scan(zip(xs | 1, ys), {AFFINE})",
        "xs |> filter(x => x > 0) |> cumsum |> cumsum",
        "scan_by_key(ys // 4, xs, +)",
        "fold_scan(xs, 0, (s, x) => s // 2 + x)",
    ],
    "slots": [
        "histogram(fs, 8, 998, 1002), histogram(short, k, 0, 200), histogram(xs, table), bincount(ys, 7)",
        "reduce_by_index(ys, fs, 7, +, 0.5)",
        f"reduce_by_index(ys, zip(xs | 1, ys), 7, {AFFINE}, (3, 5))",
    ],
    "many slots": [f"reduce_by_index(ys * 300, zip(xs | 1, ys), k * 400, {AFFINE}, (3, 5))"],
    "neighbours": [
        "pairwise(xs)",
        "xs - shift(xs, 1, 0) + shift(ys, 40, 9)",
        "windows(xs, k)",
        "windows(fs, 40) |> map(mean)",
        "windows(filter(xs, x => x > 20), 3) |> map(max) |> pairwise",
        "zip(windows(xs, 4) |> map(sum), windows(ys, 4) |> map(min), drop(xs, 3))",
        "windows(xs, 1), windows(xs, 201)",
        "len(windows(xs, 9)), max(pairwise(sales) |> map((a, b) => len(a.item) * b.n))",
    ],
    "stretches": [
        "chunks(xs, 7)",
        "chunks(fs, 64) |> map(row => row[0] + median(row)) |> enumerate",
        "chunks(short, 500)",
        "chunks(sales, k) |> map(own => last(own).item)",
        "runs_by(zip(ys, xs), (y, _) => y // 4) |> map((key, run) => (key, max(run.1) - min(run.1)))",
        "len(chunks(xs, 8)), len(chunks(take(xs, 0), 8))",
    ],
    "runs": [
        "reduce_by_key(ys // 4, xs, +)",
        "run_lengths(sales.n // 20)",
        "run_lengths(map(sales, s => take(s.city, len(s.city) // 2)))",
        "unique(sales.city)",
        "if k > 9 { pairwise(xs // (ys - ys)) } else { reduce_by_key(ys * 0, xs, max) }",
    ],
    "lines": ["lines(text)", "lines(take(text, 70)) |> map(len)", 'split(text, ";;")', 'split(take(text, 0), "a")'],
    "tables beside a tail": [
        "group_by(lines(text), line => line) |> map((line, g) => (line, len(g)))",
        "top_k(cumsum(xs), 3), bincount(ys, 7), distinct(sales.city), is_sorted(rows), sum(m)",
    ],
    "joins": [
        "join(zip(xs, ys), enumerate(table % 5), (_, y) => y, (_, t) => t)",
        'left_join(sales, [("a", 1), ("c", 2), ("a", 3)], s => s.city, (city, _) => city, ("none", 0))',
        "matches(filter(xs, x => x > 0), wide, x => x, w => w // 7) |> map((x, row) => x + sum(row))",
        "join(xs, wide, x => x, w => w) |> group_by((_, w) => w % 4) |> map((key, g) => (key, sum(g.0)))",
        "index_in(wide, xs), filter(xs, x => contains(wide, x))",
    ],
    "large tables": [
        'index_in(xs, table), index_in(sales.city, ["c", "abc", "?"]), contains(ys, wide)',
        "filter(wide, w => contains(filter(xs, x => x > 9), w))",
    ],
    "distinct": ["distinct(xs)", "distinct(zip(sales.city, ys))", "len(distinct(fs // 1)), distinct(rows)"],
    "the first item": [
        "xs - first(xs)",
        "map(fs, f => f / fs[0] + first(ys, 3))",
        "{ let big = filter(xs, x => x > 45); map(big, x => x // first(big)) }",
        "{ let big = filter(xs, x => x > 45); let t = sum(table // first(big, 0)); big + t }",
        "map(m, row => row - first(m))",
        "count(sales, s => s.city == first(sales).city), xs[0], first(rows)",
        "{ let start = xs[0]; group_by(xs, x => (x - start) // 30) |> map((key, g) => (key, len(g))) }",
    ],
    "columns": [
        "sum(m), mean(m)",
        "transpose(m) |> map(column => (min(column), argmax(column), variance(column), len(column)))",
        "sum(even), sum(filter(even, row => row[0] > 90)), sum(take(even, 0))",
        "range(3) |> map(j => even |> map(row => row[j]) |> filter(x => x > 50) |> mean)",
        "sum(windows(filter(xs, x => x > 30), 20))",
        "filter(table, t => any(xs, x => x == t))",
        "if k > 9 { table |> map(t => sum(xs // t)) } else { table |> map(t => sum(xs // (t + 1))) }",
    ],
    "top": ["top_k(xs, k)", "top_k_by(enumerate(ys), 40, (_, y) => y)"],
    "rows": [
        "map(rows, sum)",
        "map(rows, row => row - max(row))",
        "enumerate(flatten(rows))",
        "max(rows), argmax(rows)",
    ],
    "text": [
        'sales |> filter(s => s.city != "a") |> filter(s => s.n > 9)',
        "max_by(sales, s => s.n), last(sales), is_sorted(sales.city), fold(sales, 0, (t, s) => t // 2 + len(s.item))",
    ],
    "groups": [
        "group_by(zip(ys, xs), (y, _) => y) |> map((y, g) => (y, len(g), sum(g.1 * table[y]), variance(g.1)))",
        f"""group_by(xs, x => x // 9) |> map((_, g) => {{
              (argmax(g), first(g), last(g), min_by(g, abs), find(g, x => x % 9 == 0), reduce(zip(g | 1, g), {AFFINE}))
            }})""",
    ],
    "groups by text": [
        """sales |> group_by(s => s.city) |> filter((_, g) => len(g) > 9)
             |> map((city, g) => (city, sum(g.n) / sum(sales.n))) |> sort_by((_, share) => share)""",
        'sales |> group_by(s => s.n % 3) |> map((_, g) => count(g, s => s.item == "xx"))',
        "sales |> group_by(s => s.n // 4) |> map((_, g) => (max_by(g, s => s.n), last(g).item))",
    ],
    "branches": [
        "if k > 3 { filter(xs, x => x > 0) } else { xs * 2 }",
        "if k > 9 { sum(xs // (ys - ys)) } else { sum(ys) }",
        "{ let big = filter(xs, x => x > 40); if len(big) > 0 { mean(big) + first(big) } else { 0 } }",
        "sort(top_k(ys, 3) * sum(xs))",
    ],
}

# The expression, and the stage and the reason that the message gives.
REFUSALS = [
    ("sort(xs)", "in `sort`", "a sort needs"),
    ("median(xs)", "in `median`", ""),
    ("reverse(xs)", "in `reverse`", "other positions"),
    ("xs[ys]", "", "other positions"),
    ("xs[3]", "", "other positions"),
    ("concat(xs, ys)", "in `concat`", "whole array"),
    ("zip(chunks(xs, 4), chunks(ys, 4))", "", "other positions"),
    ("map(table, t => xs[t] + ys[t])", "", "whole array"),
    ("map(table, t => xs * t)", "", "whole array"),
    ("map(table, t => sum(cumsum(xs * t)))", "in `cumsum`", "whole array"),
    ("map(table, t => sum(xs - max(xs * t)))", "in `sum`", "after the last chunk"),
    ("ys - first(filter(xs, x => x > 0))", "", "after the last chunk"),
    ("fold(xs, first(xs), (a, b) => a - b)", "", "after the last chunk"),
    ("reduce(xs, (a, b) => a + b + xs[0])", "", ""),
    ("scatter_distinct(table, ys, xs)", "in `scatter_distinct`", "writes items"),
    ("zip(filter(xs, x => x > 0), filter(ys, y => y > 0))", "", "other positions"),
    ("xs - mean(xs)", "", "after the last chunk"),
    ("map(xs, x => x - mean(ys))", "", "after the last chunk"),
    ("take(xs, count(ys > 0))", "in `take`", "after the last chunk"),
    ("if sum(ys) > 0 { sum(table[xs]) } else { 0 }", "in `sum`", "after the last chunk"),
    ("{ var t = 0; for x in xs { t += x }; t }", "", "a loop"),
    ("group_by(xs, abs)", "in `group_by`", "more than reductions"),
    ("group_by(xs, abs) |> map((_, g) => median(g))", "in `group_by`", "more than reductions"),
    ("group_by(xs, abs) |> map((_, g) => sum(g - max(g)))", "", "after the last chunk"),
    ("group_by(xs, abs) |> map((_, g) => sum(g / len(g)))", "", "after the last chunk"),
    ("group_by(xs, abs) |> enumerate |> map((i, (_, g)) => sum(g * i))", "", "after the last chunk"),
    ("(sum(xs), xs)", "", "two outputs"),
]


def script(expressions):
    """The outputs start on line 2."""
    inputs = "; ".join(f"input {name}: {type_}" for name, (type_, _) in INPUTS.items())
    return "\n".join([inputs, *(f"output o{i} = ({text})" for i, text in enumerate(expressions))])


def plain(value):
    """As nested lists, with arrays of tuples or records as lists of columns."""
    if isinstance(value, dict):
        value = tuple(value.values())
    if isinstance(value, tuple):
        return tuple(plain(field) for field in value)
    return value.tolist() if hasattr(value, "tolist") else value


def concatenated(a, b):
    return tuple(map(concatenated, a, b)) if isinstance(a, tuple) else a + b


def assert_close(found, expected, name):
    if isinstance(expected, tuple | list):
        assert len(found) == len(expected), name
        for a, b in zip(found, expected, strict=True):
            assert_close(a, b, name)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-6, nan_ok=True), name
    else:
        assert found == expected, name


Parts = collections.namedtuple("Parts", "chunk combine finish")


def split(program, large):
    return Parts(*map(_restore, program._recipe.parts(large)))


def declared(part, values):
    return {name: value for name, value in values.items() if name in part.inputs}


def run_split(program, inputs, cuts):
    large = [name for name in inputs if name not in SMALL]
    parts = split(program, large)
    common = {name: inputs[name] for name in SMALL} | {"$length": {name: len(inputs[name]) for name in large}}

    def combine(states, options):
        """In a balanced tree."""
        if len(states) == 1:
            return states[0]
        half = len(states) // 2
        sides = {"$left": combine(states[:half], options), "$right": combine(states[half:], options)}
        return parts.combine(**declared(parts.combine, common | sides | options))["$state"]

    states, pieces = [], []
    common["$width1_m"] = inputs["m"].shape[1]
    for number, (start, end) in enumerate(itertools.pairwise(cuts), 2):
        values = common | {name: inputs[name][start:end] for name in large}
        values |= {"$offset": start, "$last": number == len(cuts)}
        if states and "$before" in parts.chunk.inputs:
            values["$before"] = combine(states, {"$brief": True})
        outputs = parts.chunk(**declared(parts.chunk, values))
        states.append(outputs.pop("$state"))
        pieces.append(plain(outputs))
    streamed = dict(zip(outputs, functools.reduce(concatenated, pieces), strict=True))
    rest = parts.finish(**declared(parts.finish, common | {"$state": combine(states, {})}))
    return streamed | {name: plain(value) for name, value in rest.items()}


def values():
    return {name: value for name, (_, value) in INPUTS.items()}


@pytest.mark.parametrize("topic", SPLITS)
def test_split_runs_agree_with_whole_ones(program, topic):
    whole = program(script(SPLITS[topic]))
    expected = whole(**values())
    for cuts in CUTS:
        found = run_split(whole, values(), cuts)
        assert found.keys() == expected.keys()
        for name, value in expected.items():
            assert_close(found[name], plain(value), name)


def test_no_items_at_all(program):
    whole = program(script(["sum(xs), mean(fs), argmax(xs), min(xs), first(ys, 3), bincount(ys, 2)", "cumsum(xs)"]))
    nothing = {name: value if name in SMALL else value[:0] for name, value in values().items()}
    found = run_split(whole, nothing, [0, 0, 0])
    for name, value in whole(**nothing).items():
        assert_close(found[name], plain(value), name)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("sum(table[xs + 50])", "is outside an array of length 7"),
        ("sum(xs // (take(ys, 150) + 1))", None),
        ("sum(xs // (short | 1))", "different lengths, 200 and 70"),
        ("sum(xs // (table | 1))", "different lengths, 200 and 7"),
        ("sum(rows)", "row 1 has . items, but row 0 has"),
        ("{ let none = filter(xs, x => x > 99); none - first(none) }", "the array is empty"),
        ("max_by(filter(xs, x => x > 99), abs)", "the array is empty"),
    ],
)
def test_errors_are_those_of_the_whole_run(program, expression, message):
    with pytest.raises(pipec.CompileError if message is None else pipec.RunError, match=f"(?s):2:.*{message or ''}"):
        run_split(program(script([expression])), values(), CUTS[1])


@pytest.mark.parametrize(("expression", "stage", "reason"), REFUSALS)
def test_a_refusal_names_the_stage_and_its_line(expression, stage, reason):
    with pytest.raises(
        pipec.CompileError, match=f":2:.*{stage}.*cannot run on chunks of `xs`, `ys`, because.*{reason}"
    ):
        pipec._native.emit(script([expression]).encode(), b"s.pipe", "--emit ir --split xs --split ys --part finish")


@pytest.mark.parametrize(
    ("expression", "needs"),
    [
        ("sum(xs), variance(filter(fs, f => f > 0)), filter(sales, s => s.n > 0).n |> sum", set()),
        ("sales |> filter(s => s.n > 0) |> filter(s => s.n < 9)", set()),
        ("argmax(xs), min(xs[1::4])", {"$offset"}),
        ("xs / len(xs)", {"$length"}),
        ("cumsum(xs)", {"$before"}),
        ("first(xs), distinct(xs)", set()),
        ("sum(m)", {"$width1_m"}),
        ("xs - first(xs)", {"$before"}),
        ("chunks(xs, 3)", {"$before", "$last"}),
    ],
)
def test_chunks_wait_for_others_only_where_they_must(program, expression, needs):
    chunk = split(program(script([expression])), INPUTS.keys() - SMALL).chunk
    assert {name for name in chunk.inputs if name.startswith("$")} == needs


def test_a_brief_state_has_no_tables(program):
    parts = split(program("input xs: [i64]; output y = distinct(cumsum(xs))"), ["xs"])
    state = parts.chunk(xs=np.ones(1000, np.int64))["$state"]
    whole, brief = (parts.combine(**{"$left": state, "$right": state} | more) for more in ({}, {"$brief": True}))
    assert sum(map(len, brief["$state"])) < 100 < 8000 < sum(map(len, whole["$state"]))
