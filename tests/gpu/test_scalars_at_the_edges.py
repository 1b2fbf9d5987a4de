"""Each operation that wraps, rounds or saturates meets each use that would notice, on the values at a type's edges.

The GPU must give the CPU's bits. Its assembler keeps narrow numbers in 32 bits, and merges neighbouring instructions,
so a fault may show only in one such pair.
"""

import itertools

import numpy as np
import pipec
import pytest

INTEGER_OPERATIONS = [
    "abs(x)", "-x", "abs(x - y)", "-abs(x)", "max(x, -x)", "where(x < y, -x, x)", "-x - y", "-(x * y)", "x + y",
    "x - y", "1 - x", "x * y", "x * 3", "x + 1", "x // (y | 1)", "x << (y & 63)", "x >> (y & 63)", "x << TOP",
    "-(x & 1) << TOP", "T(leading_zeros(x))", "T(popcount(x))", "T(f32(x) * f32(y))", "T(i64(x) * i64(y) >> 7)",
]  # fmt: skip
INTEGER_USES = [
    "@", "i64(@)", "u32(@)", "f32(@)", "f64(@)", "f16(@)", "i64(@) % 18", "i64(@) * i64(y)", "i32(@) + i32(y)",
    "@ // 3", "@ % (y | 1)", "@ >> 1", "@ > 0", "@ < y", "@ == x", "min(@, y)", "max(@, y)", "i64(abs(@))",
]  # fmt: skip
FLOAT_OPERATIONS = [
    "abs(x)", "-x", "0 - x", "x + y", "x - y", "x * y", "x / y", "x % y", "x // y", "min(x, y)", "max(x, y)",
    "floor(x)", "ceil(x)", "round(x)", "sqrt(x)", "fma(x, y, x)", "T(bf16(x))", "T(f16(x))", "T(i16(x))", "T(u64(x))",
]  # fmt: skip
FLOAT_USES = [
    "@", "f64(@)", "f16(@)", "f32(bf16(@))", "i32(i8(@))", "i32(u8(@))", "i64(i16(@))", "i64(u16(@))", "i32(@)",
    "u32(@)", "i64(@)", "u64(@)", "-@", "@ + y", "@ < y", "@ == x", "min(@, y)", "max(@, 0)",
]  # fmt: skip
INTEGERS = {f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)}
FLOATS = {f"f{8 * size}": np.dtype(f"f{size}") for size in (2, 4, 8)}
ITEMS = 5000


def integer_edges(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.array([low, low + 1, low // 2, max(low, -1), 0, 1, 2, 7, high // 2 + 1, high], dtype)


def float_edges(dtype):
    ends = np.finfo(dtype)
    near_one = [0.5, 1, 1 + ends.eps, 1.5, 2.5]
    past_integers = [2.0**bits for bits in (7, 8, 15, 16, 31, 32, 63, 64) if bits < ends.maxexp]
    sizes = np.array([0, ends.smallest_subnormal, ends.tiny, *near_one, *past_integers, ends.max, np.inf], dtype)
    return np.concatenate([sizes, -sizes, np.array([np.nan], dtype)])


def script(name, expressions):
    """Each expression has operands of its own, so that no two share an instruction."""
    outputs = [
        f"output r{i} = zip(xs[{i}:][:n], ys[{i}:][:n]) |> map((x, y) => {expression})"
        for i, expression in enumerate(expressions)
    ]
    return "\n".join([f"input xs: [{name}]; input ys: [{name}]; input n: i64", *outputs])


def are_same(a, b):
    return np.all(((a == b) & (np.signbit(a) == np.signbit(b))) | (np.isnan(a) & np.isnan(b)))


def check(machine, name, edges, operations, uses):
    expressions = [
        use.replace("@", f"({operation})").replace("TOP", str(8 * edges.itemsize - 1)).replace("T(", f"{name}(")
        for operation in operations
        for use in uses
    ][:: machine.pick(gpu=1, sim=4 * len(uses) + 1)]
    pairs = np.array(list(itertools.product(edges, repeat=2)))
    xs, ys = (np.resize(column, ITEMS + len(expressions)) for column in pairs.T)
    source = script(name, expressions)
    found = machine.compile(source)(xs=xs, ys=ys, n=ITEMS)
    expected = pipec.compile(source, device="cpu", cache=False)(xs=xs, ys=ys, n=ITEMS)
    wrong = [text for i, text in enumerate(expressions) if not are_same(found[f"r{i}"], expected[f"r{i}"])]
    assert not wrong, wrong


@pytest.mark.parametrize("name", INTEGERS)
def test_integers(machine, name):
    check(machine, name, integer_edges(INTEGERS[name]), INTEGER_OPERATIONS, INTEGER_USES)


@pytest.mark.parametrize("name", FLOATS)
def test_floats(machine, name):
    check(machine, name, float_edges(FLOATS[name]), FLOAT_OPERATIONS, FLOAT_USES)
