"""Whatever puts keys in a table agrees with Python's dictionaries, on each way that the table can take."""

import functools
import math
import re
from pathlib import Path

import numpy as np
import pipec
import pytest
from conftest import has_gpu

COUNT = 20_011
RANDOM = np.random.default_rng(19)

KEYED = """input keys: [{type}]; input wanted: [{type}]
let (codes, values) = encode(keys)
fn groups() = group_by(enumerate(keys), (_, key) => key)
output different = distinct(keys)
output encoded = (codes, values)
output places = index_in(keys, wanted)
output present = contains(keys, wanted)
output totals = groups() |> map((key, rows) => (key, len(rows), sum(rows.0)))
output ends = groups() |> map((_, rows) => reduce(zip(rows.0, rows.0), (a, b) => (a.0, b.1)))
"""
SORTED = """input keys: [{type}]
output up = argsort(keys)
output down = sort_by_desc(enumerate(keys), (_, key) => key).0
output counts = run_lengths(sort(keys)).1
output rows = group_by(enumerate(keys), (_, key) => key) |> flat_map((_, rows) => rows.0)
"""


@pytest.fixture(scope="module", params=["cpu", "sim"] + ["gpu"] * has_gpu())
def compiled(request):
    return functools.cache(functools.partial(pipec.compile, device=request.param))


def unmix(word):
    """The key whose hash is that word."""
    for _ in range(2):
        word = word * pow(0xD6E8FEB86659FD93, -1, 2**64) % 2**64
        word ^= word >> 32
    return word


def drawn(choices, count=COUNT):
    return [choices[i] for i in RANDOM.integers(len(choices), size=count)]


def scattered(count):
    return RANDOM.integers(2**64, size=count, dtype="u8").tolist()


def text(count, prefix=""):
    return [prefix + "".join(drawn("ab\0", length)) for length in RANDOM.integers(20, size=count)]


def hidden_from_the_sample():
    """The sample sees one key, and the rest need a table of 16 times the size."""
    seen = pipec.compile("input n: i64; output at = range(1024) |> map(i => mul_high(hash(i), u64(n)))", device="cpu")
    keys = np.array(drawn(scattered(5000), 2 * COUNT), "u8")
    keys[seen(n=len(keys))["at"]] = 7
    return keys.tolist()


NUMBERS = {
    "none": lambda: [],
    "few": lambda: drawn(scattered(50), 100),
    "one key": lambda: [2**63] * COUNT,
    "narrow": lambda: drawn(range(2**40, 2**40 + 3000, 3)),
    "ascending": lambda: sorted(set(drawn(range(2**63 - COUNT, 2**63 + 40 * COUNT)))),
    "ascending with no gap": lambda: list(range(5, COUNT)),
    "ascending with repeats": lambda: sorted(drawn(range(COUNT))),
    "shuffled with no gap": lambda: (RANDOM.permutation(COUNT) + 9).tolist(),
    "narrow but for one": lambda: [*drawn(range(1000)), 2**64 - 1],
    "scattered": lambda: drawn([0, 2**64 - 1, *scattered(900)]),
    "too many for shared memory": lambda: drawn(scattered(3000)),
    "all different": lambda: scattered(COUNT),
    "mostly different": lambda: drawn(scattered(2 * COUNT)),
    "skewed": lambda: [int(4000**x) << 32 for x in RANDOM.random(COUNT)],
    "hashes that differ in the top bit": lambda: drawn([unmix(h | top << 63) for h in (0, 1, 5) for top in (0, 1)]),
    "hashes with one start and one tag": lambda: drawn([unmix(h << 24) for h in range(100)]),
    "hashes that all collide": lambda: drawn([unmix(h << 24) for h in range(700)]),
    "hidden from the sample": hidden_from_the_sample,
}
TEXTS = {
    "none": lambda: [],
    "few": lambda: text(100),
    "repeated": lambda: drawn(text(300)),
    "long prefix": lambda: drawn(text(3000, "warehouse/north/aisle/")),
    "all different": lambda: [f"shelf/{word}{i}" for i, word in enumerate(text(COUNT))],
    "mostly different": lambda: [str(number) for number in drawn(range(2 * COUNT))],
}


def as_list(column):
    if isinstance(column, tuple):
        return list(zip(*map(as_list, column), strict=True))
    return column.tolist() if isinstance(column, np.ndarray) else list(column)


def rows_by_key(keys):
    rows = {}
    for position, key in enumerate(keys):
        rows.setdefault(key, []).append(position)
    return dict(sorted(rows.items()))


def check_keyed(program, keys, strangers, given=list):
    wanted = keys[::7] + strangers
    got = program(keys=given(keys), wanted=given(wanted))
    rows = rows_by_key(keys)
    codes, values = map(as_list, got["encoded"])
    assert as_list(got["different"]) == values == list(rows)
    assert [values[code] for code in codes] == keys
    assert as_list(got["places"]) == [rows.get(key, [-1])[0] for key in wanted]
    assert as_list(got["present"]) == [key in rows for key in wanted]
    assert as_list(got["totals"]) == [(key, len(row), sum(row)) for key, row in rows.items()]
    assert as_list(got["ends"]) == [(row[0], row[-1]) for row in rows.values()]


def test_the_hash_is_the_one_that_the_keys_are_made_for():
    library = (Path(__file__).parents[2] / "stdlib" / "keys.pipe").read_text()
    stir, key_hash = (re.search(f"^fn {name}.*", library, re.MULTILINE)[0] for name in ("_stir", "_key_hash"))
    script = f"{stir}; fn _absorb(_, key) = key; {key_hash}; input x: u64; output h = _key_hash(x)"
    assert pipec.compile(script, device="cpu")(x=unmix(5))["h"] == 5


@pytest.mark.parametrize("make", NUMBERS.values(), ids=NUMBERS)
def test_numbers(compiled, make):
    keys = make()
    strangers = [0, 2**64 - 1, unmix(800 << 24)] + [(key + step) % 2**64 for key in keys[:500] for step in (-1, 1)]
    check_keyed(compiled(KEYED.format(type="u64")), keys, strangers, lambda keys: np.array(keys, "u8"))


@pytest.mark.parametrize("make", TEXTS.values(), ids=TEXTS)
def test_text(compiled, make):
    keys = make()
    check_keyed(compiled(KEYED.format(type="str")), keys, ["", *(key + "\0" for key in keys[:500])])


@pytest.mark.parametrize("make", TEXTS.values(), ids=TEXTS)
def test_sorts_of_text_are_stable(compiled, make):
    keys = make()
    got = {name: as_list(column) for name, column in compiled(SORTED.format(type="str"))(keys=keys).items()}
    rows = rows_by_key(keys).values()
    assert got["up"] == got["rows"] == [position for row in rows for position in row]
    assert got["down"] == [position for row in reversed(rows) for position in row]
    assert got["counts"] == [len(row) for row in rows]


@pytest.mark.parametrize("longest", [7, 8, 20, 200])
def test_many_long_keys_whose_first_words_tie(program, longest):
    words = [*text(300), "a" * longest]
    keys = [
        (a[:longest], n, b[:longest])
        for a, n, b in zip(*(drawn(x, 70_000) for x in (words[:9], range(-99, 99), words)), strict=True)
    ]
    got = program(SORTED.format(type="(str, i16, str)"))(keys=keys)
    rows = rows_by_key(keys).values()
    assert as_list(got["up"]) == [position for row in rows for position in row]
    assert as_list(got["down"]) == [position for row in reversed(rows) for position in row]


IN_ROWS = """input texts: [str]; input offsets: [i64]
let rows = segments(texts, offsets)
output different = rows |> flat_map(distinct)
output codes = rows |> map(row => encode(row).0)
output order = rows |> map(argsort)
output counts = rows |> map(row => group_by(row, key => key) |> map((_, same) => len(same)))
# One thread runs these, and has no table.
output twice = rows |> map(row => range(2) |> map(n => len(distinct(drop(row, n)))))
"""


def colliding_texts(count):
    """Of eight bytes, whose hashes start in one place."""
    before = int(pipec.compile("output h = (u64(8) ^ u64(8) >> 32) * 0xd6e8feb86659fd93", device="cpu")()["h"])
    return [(unmix(h << 24) ^ before).to_bytes(8, "little").decode(errors="surrogateescape") for h in range(count)]


def test_text_in_rows(compiled):
    rows = [drawn(text(40), 1700), [], text(30), drawn(colliding_texts(300), 4000), text(1500), drawn(["", "a"], 1025)]
    as_bytes = functools.partial(str.encode, errors="surrogateescape")
    got = compiled(IN_ROWS)(texts=[key for row in rows for key in row], offsets=np.cumsum([0, *map(len, rows)]))
    different = map(as_bytes, got["different"])
    for i, row in enumerate(rows):
        keys = rows_by_key(map(as_bytes, row))
        assert [next(different) for _ in keys] == list(keys)
        assert [list(keys)[code] for code in got["codes"][i]] == list(map(as_bytes, row))
        assert as_list(got["order"][i]) == [position for same in keys.values() for position in same]
        assert as_list(got["counts"][i]) == list(map(len, keys.values()))
        assert as_list(got["twice"][i]) == [len(set(row[n:])) for n in range(2)]


def test_tuples_that_hold_text(program):
    keys = drawn(list(zip(drawn([-1, 0, 2**40], 500), text(500), strict=True)))
    check_keyed(program(KEYED.format(type="(i64, str)")), keys, [(1, keys[0][1]), (keys[0][0], "c")])


def test_floats_keep_the_bits_of_the_first_with_each_key(program):
    keys = np.array([-0.0, -math.nan, *drawn([0.0, math.nan, 1.5, -math.inf])])
    got = program(KEYED.format(type="f64"))(keys=keys, wanted=np.array([math.nan, 0.0, 2.0]))
    firsts = np.array([-math.inf, -0.0, 1.5, -math.nan]).tobytes()
    assert got["different"].tobytes() == got["encoded"][1].tobytes() == got["totals"][0].tobytes() == firsts
    assert as_list(got["places"]) == [1, 0, -1]


def test_lookups_compare_other_types_by_exact_value(program):
    got = program("""input keys: [i32]; input wide: [i64]; input reals: [f32]
        output by_wide = index_in(keys, wide); output by_real = reals |> map(x => contains(keys, x))""")(
        keys=np.array([5, 2**24 + 1, -1], "i4"), wide=np.array([2**32 + 5, -1]), reals=np.array([2**24, 5, 5.5], "f4")
    )
    assert as_list(got["by_wide"]) == [-1, 2] and as_list(got["by_real"]) == [False, True, False]
