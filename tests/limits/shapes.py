"""Scripts that grow in one direction. A shape takes a size and gives a script, or the files of one by their names."""

from collections.abc import Callable

Script = str | dict[str, str]
Shape = Callable[[int], Script]

XS = "input xs: [i32] = [3, 1, 2]\n"
K = "input k: i64 = 3\n"


def each(n: int, text: str, between: str = "\n") -> str:
    """`text` n times, where `@` counts from 1 and `$` is one less."""
    return between.join(text.replace("@", str(i + 1)).replace("$", str(i)) for i in range(n))


def listed(n: int, text: str) -> str:
    return each(n, text, ", ")


def stages(stage: str, result: str = "v") -> Shape:
    return lambda n: f"{XS}let v = xs\n{each(n, 'let v = ' + stage)}\noutput r = {result}"


def steps(step: str) -> Shape:
    """Statements on a scalar `v`, for each item of an array."""
    return lambda n: f"{XS}output r = xs |> map(x => {{\nvar v = x\n{each(n, step)}\nv }})"


def nest(opening: str, core: str, closing: str, before: str = K + "output r = ") -> Shape:
    return lambda n: before + each(n, opening, "") + core + closing * n


def calls(first: str, body: str, use: str = "k") -> Shape:
    """Functions that each call the one before, which `body` names `f$`."""
    return lambda n: f"{XS}{K}fn f0(x) = {first}\n{each(n, 'fn f@(x) = ' + body)}\noutput r = f{n}({use})"


def lets(first: str, value: str, result: str = "a#") -> Shape:
    return (
        lambda n: f"{XS}{K}let a0 = {first}\n{each(n, 'let a@ = ' + value)}\noutput r = {result.replace('#', str(n))}"
    )


def aliases(definition: str) -> Shape:
    return lambda n: f"type T0 = i32\n{each(n, 'type T@ = ' + definition)}\nfn f(x: T{n}) = 1\ninput t: [T{n}] = []"


def in_row(stage: str) -> Shape:
    """A chain of stages on each row."""
    return lambda n: f"{XS}output r = i64(xs) |> chunks(100) |> map(v => {{\n{each(n, 'let v = ' + stage)}\nsum(v) }})"


def import_chain(n: int) -> Script:
    files = {f"{i + 1}.pipe": f'import "{i}.pipe"\nlet a{i + 1} = a{i} + 1' for i in range(n)}
    return {**files, "0.pipe": "let a0 = 0", "main.pipe": f'import "{n}.pipe"\noutput r = a{n}'}


def import_diamonds(n: int) -> Script:
    files = {f"{side}{i + 1}.pipe": f'import "l{i}.pipe"\nimport "r{i}.pipe"' for i in range(n) for side in "lr"}
    return {**files, "l0.pipe": "", "r0.pipe": "", "main.pipe": f'import "l{n}.pipe"\noutput r = 1'}


def import_siblings(n: int) -> Script:
    files = {f"{i + 1}.pipe": f"fn f{i + 1}(x) = x + {i}" for i in range(n)}
    return {**files, "main.pipe": each(n, 'import "@.pipe"') + "\noutput r = f1(1)"}


def import_repeats(n: int) -> Script:
    return {"a.pipe": each(50, "let a@ = @"), "main.pipe": each(n, 'import "a.pipe"') + "\noutput r = a1"}


def record(n: int, value: str) -> str:
    return "{" + listed(n, "f@: " + value) + "}"


# Each with a size that is large among scripts that people write.
GROWING: dict[str, tuple[Shape, int]] = {
    "comments": (lambda n: each(n, "# line @") + "\noutput r = 1", 1000),
    "blank_lines": (lambda n: "\n" * n + "output r = 1", 1000),
    "constants": (lambda n: each(n, "let a@ = @") + "\noutput r = a1", 200),
    "scalars": (lets("k", "a$ * k + @"), 200),
    "floats": (lets("f32(k)", "a$ * 0.5 + @"), 200),
    "one_line": (lambda n: f"{K}let a0 = k; {each(n, 'let a@ = a$ // k + @', '; ')}; output r = a{n}", 100),
    "variables": (lambda n: f"{K}{each(n, 'var a@ = k + @')}\noutput r = a1", 200),
    "assignments": (steps("v = v * x + @"), 100),
    "branches": (steps("if v % 7 == 1 { v = v * x + @ }"), 30),
    "branching_variables": (lambda n: K + each(n, "var a@ = k\nif k > @ { a@ = 1 }") + "\noutput r = a1", 100),
    "loops": (steps("while v > @ { v = v // 2 }"), 10),
    "breaks": (
        lambda n: f"{K}var v = k\nwhile v < 99 {{\n{each(n, 'v = v * 3 + @; if v % 9 == 1 { break }')}\n}}\nv",
        10,
    ),
    "asserts": (lambda n: K + each(n, 'assert(k != -@, "m@")'), 100),
    "indices": (steps("v = v + xs[(v + @) % 3]"), 20),
    "prints": (lambda n: K + each(n, "k + @"), 100),
    "texts": (lambda n: each(n, 'output r@ = "text @"'), 10),
    "scalar_inputs": (lambda n: f"{each(n, 'input a@: f32 = @')}\noutput r = {each(n, 'a@', ' + ')}", 20),
    "array_inputs": (lambda n: f"{each(n, 'input a@: [i32] = [@]')}\noutput r = {each(n, 'a@', ' + ')}", 10),
    "scalar_outputs": (lambda n: K + each(n, "output r@ = f64(k) * @"), 100),
    "array_outputs": (lambda n: XS + each(n, "output r@ = xs * @"), 20),
    "sum_outputs": (lambda n: XS + each(n, "output r@ = sum(xs ^ @)"), 20),
    "filter_outputs": (lambda n: XS + each(n, "output r@ = filter(xs, x => x > @)"), 5),
    "group_outputs": (lambda n: XS + each(n, "output r@ = group_by(xs, x => x % @) |> map((k, row) => sum(row))"), 3),
    "waiting_groups": (
        lambda n: XS
        + each(n, "let g@ = group_by(xs, x => x % @)\n")
        + each(n, "output r@ = g@ |> map((k, row) => sum(row))"),
        3,
    ),
    "functions": (lambda n: f"{K}{each(n, 'fn f@(x) = x + @')}\noutput r = f1(k)", 200),
    "overloads": (lambda n: f"{K}fn f(x) = x\n{each(n, 'fn f(x, y) = @')}\n{each(n, 'let a = f(k)')}", 100),
    "call_depth": (calls("x", "f$(x) * 3 + @"), 100),
    "parameters": (lambda n: f"{K}fn f({listed(n, 'a@')}) = a1\noutput r = f({listed(n, 'k + @')})", 100),
    "record_width": (lambda n: f"{K}let a = {record(n, 'k + @')}\noutput r = a + a", 100),
    "field_reads": (lambda n: f"{K}let a = {record(n, 'k + @')}\n{each(n, 'let b = a.f@')}\noutput r = b", 100),
    "tuple_width": (lambda n: f"{K}let a = ({listed(n, 'k + @')})\noutput r = (a, a < a * 2)", 100),
    "columns": (lambda n: f"{XS}output r = xs |> map(x => {record(n, 'x + @')})", 20),
    "summed_columns": (lambda n: f"{XS}output r = xs |> map(x => {record(n, 'x + @')}) |> sum", 10),
    "filtered_columns": (lambda n: f"{XS}output r = xs |> map(x => {record(n, 'x + @')}) |> filter(r => r.f1 > 2)", 10),
    "sorted_columns": (lambda n: f"{XS}output r = xs |> map(x => {record(n, 'x + @')}) |> sort_by(r => r.f1)", 10),
    "input_columns": (lambda n: f"input t: [{record(n, 'f32')}] = []\noutput r = sum(t.f1)", 100),
    "array_literal": (lambda n: f"output r = sum([{listed(n, '@')}])", 1000),
    "computed_array": (lambda n: f"{K}output r = sum([{listed(n, 'k * @')}])", 50),
    "record_array": (lambda n: f"output r = [{listed(n, '{a: @, b: 0.5}')}]", 200),
    "text_array": (lambda n: "output r = [" + listed(n, '"word @"') + "]", 20),
    "row_array": (lambda n: f"output r = [{listed(n, '[@, 1]')}]", 20),
    "text_literal": (lambda n: f'output r = count("{"ab" * n}", c => c == 97)', 1000),
    "long_name": (lambda n: f"let {'a' * n} = 1\noutput r = {'a' * n}", 1000),
    "maps": (stages("v |> map(x => (x ^ @) * 3)"), 20),
    "filters": (stages("v |> filter(x => x != -@)"), 10),
    "scans": (stages("scan(v ^ @, +)"), 3),
    "sorts": (stages("sort(v ^ @)"), 2),
    "groups": (stages("group_by(v, x => x ^ @) |> map((key, row) => sum(row))"), 2),
    "uniques": (stages("unique(v ^ @)"), 3),
    "top_ks": (stages("top_k(v ^ @, 2)"), 2),
    "histograms": (stages("histogram(v, 8, 0, @)"), 3),
    "flat_maps": (stages("v |> flat_map(x => range(i64(x) % 2 + 1))"), 2),
    "row_sums": (stages("v |> chunks(1) |> map(row => sum(row ^ @))"), 3),
    "row_scans": (stages("v |> chunks(1) |> map(row => cumsum(row ^ @)) |> flatten"), 2),
    "totals": (stages("v - max(v)"), 10),
    "concats": (stages("concat(v, xs)"), 10),
    "merges": (stages("merge(v, xs)"), 2),
    "gathers": (stages("v[v % 3]"), 10),
    "slices": (stages("v |> drop(1) |> reverse"), 10),
    "layers": (in_row("xs |> map(w => sum(v ^ w ^ @) // w)"), 2),
    "variances_in_rows": (in_row("v ^ i64(variance(v) + @)"), 2),
    "merges_in_rows": (in_row("take(merge(v, v + @), 9)"), 2),
    "pipeline": (lambda n: f"{XS}output r = xs{each(n, ' |> map(x => x * 3 + @)', '')} |> sum", 20),
    "operators": (lambda n: f"{K}output r = k{each(n, ' + k // @', '')}", 40),
    "array_operators": (lambda n: f"{XS}output r = xs{each(n, ' + xs * @', '')}", 20),
    "conjunction": (lambda n: f"{XS}output r = count(xs, x => {each(n, 'x != @', ' and ')})", 30),
    "else_ifs": (
        lambda n: f"{XS}output r = xs |> map(x => {each(n, 'if x == @ { x * @ }', ' else ')} else {{ 0 }})",
        30,
    ),
    "brackets": (nest("(@ + ", "k", ")"), 9),
    "negations": (nest("-", "k", ""), 30),
    "blocks": (nest("{ let k = k + @; ", "k", " }"), 8),
    "nested_ifs": (nest("if k > -@ { k // ", "k", " } else { 0 }"), 8),
    "nested_loops": (nest("while v < @ { v += 1; ", "v += 1", " }", K + "var v = k\n"), 4),
    "nested_sums": (nest("sum(map(range(k % 2 + 1), k => k + ", "k", "))"), 2),
    "lambdas": (nest("(k => ", "k", ")(k + 1)"), 8),
    "nested_tuples": (nest("(k, ", "k", ")"), 5),
    "nested_arrays": (nest("[", "k", "]", K + "let a = "), 5),
    "import_chain": (import_chain, 5),
    "import_diamonds": (import_diamonds, 5),
    "import_siblings": (import_siblings, 20),
    "import_repeats": (import_repeats, 20),
}

# Each of these has twice the links at every step, and passes the checker long after it has too many kernels.
CHAINS: dict[str, Shape] = {
    name: calls(link, "f$(f$(x))", "xs")
    for name, link in {
        "merges": "merge(x, xs)",
        "groups": "group_by(x, y => y) |> map((key, row) => sum(row))",
        "uniques": "unique(x ^ 3)",
        "flat_maps": "x |> flat_map(y => range(i64(y) % 2 + 1)) |> map(y => i32(y))",
        "row_scans": "x |> chunks(100) |> map(row => cumsum(row ^ 3)) |> flatten",
    }.items()
}

# Each of these doubles something at every step.
DOUBLING: dict[str, Shape] = {
    "equal_calls": calls("x + 1", "f$(x) + f$(x)"),
    "chained_calls": calls("x * x + 1", "f$(f$(x))"),
    "idle_calls": calls("x", "f$(f$(x))"),
    "literal_calls": calls("(x * x + 3 ** 1200) % (7 ** 700)", "f$(f$(x))", "1"),
    "branching_calls": calls("x + 1", "if x > @ { f$(x - 1) } else { f$(x * 2) }"),
    "checked_calls": calls("xs[x]", "f$(f$(x))"),
    "map_calls": calls("map(x, y => y * y + 1)", "f$(f$(x))", "xs"),
    "sort_calls": calls("sort(x * 3)", "f$(f$(x))", "xs"),
    "scan_calls": calls("cumsum(x)", "f$(f$(x))", "xs"),
    "group_calls": calls("group_by(x, y => y) |> map((key, row) => sum(row))", "f$(f$(x))", "xs"),
    "text_calls": calls(f'x + len("{"a" * 100_000}")', "f$(f$(x))"),
    "wide_calls": calls("x + 1", "f$(f$(x))", f"({listed(3000, 'k')})"),
    "twice": lets("x => x * x + 1", "x => a$(a$(x))", "a#(k)"),
    "squares": lets("3", "a$ * a$"),
    "tuples": lets("k", "(a$, a$)"),
    "records": lets("k", "{x: a$, y: a$}"),
    "zips": lets("xs", "zip(a$, a$)"),
    "neighbours": lets("xs", "pairwise(a$)"),
    "arrays": lets("k", "[a$, a$]", "len(a#)"),
    "tuple_aliases": aliases("(T$, T$)"),
    "record_aliases": aliases("{x: T$, y: T$}"),
    "lengths": lets("len(xs)", "max(a$, a$ + 1)", "(sum(range(a#)), max(xs))"),
    "row_lengths": lambda n: f"{XS}output r = xs |> map(x => {{ let n = i64(x)\n"
    + each(n, "let n = min(n, max(n, @))")
    + "\nsum(range(n)) })",
    "chosen_views": lets("range(k)", "if k > @ { a$ } else { reverse(a$) }", "sum(a#)"),
    "closures": lambda n: f"fn f0(g) = x => g(x)\n{each(n, 'fn f@(g) = f$(f$(g))')}\nlet g = f{n}(abs)",
    "self_concats": lets("range(k)", "concat(a$, a$)", "a#[5]"),
    "stencils": lets("range(k + 100)", "a$[1:] * a$[:len(a$) - 1]", "sum(a#)"),
    "self_gathers": lets("range(k)", "a$[a$]", "sum(a#)"),
    "stencils_in_rows": lambda n: f"{XS}output r = xs |> map(x => {{ let v = range(i64(x) + 99)\n"
    + each(n, "let v = v[1:] * v[:len(v) - 1]")
    + "\nsum(v) })",
    "totals_in_rows": lambda n: f"{XS}output r = xs |> map(y => sum(xs |> map(x => {{ let v = range(x + y)\n"
    + each(n, "let v = filter(v, z => z < max(v))")
    + "\nsum(v) })))",
    "loop_conditions": nest("{ var v = k; while v < ", "k", " { v += 1 }; v }"),
    "array_conjunctions": nest("k > @ and (", "xs > 0", ")", XS + K + "output r = "),
    "nested_folds": nest("fold(xs, 0, (s, x) => s + ", "x", ")", XS + "output r = "),
    "nested_operators": nest("reduce(xs, (a, b) => a + b + ", "1", ")", XS + "output r = "),
    "nested_comparisons": lambda n: f"{K}let a = {'(' * n}k{', k + 1)' * n}\noutput r = a < a * 2",
    "nested_array_comparisons": lambda n: f"{K}let a = {'[' * n}k{']' * n}\noutput r = a < a * 2",
}
