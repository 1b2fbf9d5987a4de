"""The functions of text against Python's, on every short text of a few letters and on hard numbers."""

import itertools
import math
import random
import re
import struct
from decimal import Decimal, localcontext

import pipec
import pytest


def every_text(letters, longest):
    return ["".join(own) for n in range(longest + 1) for own in itertools.product(letters, repeat=n)]


def for_each_pair(program, call, firsts, seconds):
    pairs = list(itertools.product(firsts, seconds))
    script = program(f"input pairs: [(str, str)]; output r = map(pairs, (s, t) => {call})")
    return pairs, script(pairs=tuple(map(list, zip(*pairs, strict=True))))["r"]


def test_like_matches_as_a_regular_expression_does(program):
    pairs, got = for_each_pair(program, "like(s, t)", every_text("ab%", 4), every_text("ab%_", 5))
    assert got.tolist() == [bool(re.fullmatch(t.replace("%", ".*").replace("_", "."), s)) for s, t in pairs]


def test_long_texts_are_searched_eight_bytes_at_a_time(program):
    rng = random.Random(3)
    texts = ["".join(rng.choices("aaaab`\0", k=n)) for n in range(40) for _ in range(5)]
    call = '(find_text(s, t), like(s, concat(concat("%", t), "%_b%")))'
    pairs, got = for_each_pair(program, call, texts, every_text("ab\0", 4))
    assert list(zip(*got, strict=True)) == [(s.find(t), bool(re.search(t + ".+b", s))) for s, t in pairs]


def test_searches_agree_with_pythons(program):
    call = "(find_text(s, t), starts_with(s, t), ends_with(s, t))"
    pairs, got = for_each_pair(program, call, every_text("ab", 6), every_text("ab", 4))
    assert list(zip(*got, strict=True)) == [(s.find(t), s.startswith(t), s.endswith(t)) for s, t in pairs]


def test_separators_that_overlap_are_taken_from_the_left(program):
    call = "(len(split(s, t)), last(split(s, t)), field(s, t, 1))"
    pairs, got = for_each_pair(program, call, every_text("ab", 7), every_text("ab", 3)[1:])
    parts = [s.split(t) for s, t in pairs]
    assert list(zip(*got, strict=True)) == [(len(own), own[-1], "".join(own[1:2])) for own in parts]


@pytest.mark.parametrize("separator", ["a", "aa", "aba", "abb", "aaaaa", "c"])
def test_a_long_text_is_split_and_searched(program, separator):
    text = "".join(random.Random(1).choices("aab", k=100_000))
    script = program("input s: str; input t: str; output parts = split(s, t); output at = find_text(s, t)")
    assert script(s=text, t=separator) == {"parts": text.split(separator), "at": text.find(separator)}


def test_lines_end_at_lf_or_crlf(program):
    script = program("input s: str; output r = lines(s)")
    for text in every_text("a\r\n", 5):
        *ended, rest = re.split("\r?\n", text)
        assert script(s=text)["r"] == ended + [rest] * bool(rest)


def parsed(program, name, texts):
    script = program(f"input texts: [str]; output r = {name}(texts, -12345)")
    return script(texts=texts)["r"].tolist()


def as_python_reads(kind, text):
    try:
        value = kind(text.encode().replace(b"_", b"?"))
    except ValueError:
        return kind(-12345)
    return value if kind is float or -(2**63) <= value < 2**63 else -12345


def test_integers_are_read_as_python_reads_them(program):
    edges = [sign * (base + d) for sign in (1, -1) for base in (2**63, 2**64, 10**19, 10**40) for d in range(-11, 12)]
    texts = [*every_text("07+-_ \v/:", 4), *map(str, edges), "0" * 100 + "5"]
    texts += ["1.", "1.0", *(sign + "9876543210"[:n] for sign in ("", "-") for n in range(5, 11))]
    assert parsed(program, "parse_int", texts) == [as_python_reads(int, text) for text in texts]


def near_ties(x):
    """The middle between a float and the next, and decimals just beside it."""
    with localcontext(prec=1200):
        tie = Decimal(x) + Decimal(math.ulp(x)) / 2
        return [str(tie), str(tie.next_plus()), str(tie.next_minus()), *(f"{tie:.{n}e}" for n in range(15, 22))]


def test_floats_are_read_as_python_reads_them(program):
    rng = random.Random(2)
    floats = [struct.unpack("d", struct.pack("Q", rng.randrange(0x7FF << 52)))[0] for _ in range(1500)]
    floats += [rng.random() * 10 ** rng.randint(-5, 22) for _ in range(1500)]
    floats += [0.0, 5e-324, 1e-320, 1.7976931348623157e308]
    floats += [math.nextafter(2.0**k, way) for k in range(-1074, 1024, 7) for way in (0, 2.0**k)]
    texts = [text for x in floats for text in [repr(x), *near_ties(x)]]
    texts += [f"{rng.getrandbits(rng.randint(1, 70))}e{power}" for power in range(-370, 330) for _ in range(20)]
    texts += [
        *every_text("05.e-+ ", 5),
        "0e" + "9" * 30,
        "1e" + "9" * 30,
        "1e-" + "9" * 30,
        "0." + "0" * 999 + "1e1000",
    ]
    texts += ["".join(rng.choices("0123456789" * 3 + "..-/:\0é", k=rng.randint(6, 10))) for _ in range(20_000)]
    texts += ["INF", "-Infinity", "+nAn", "infinit", "inf\0", "nan1", "infinity0", "1_0", "0x10"]
    wanted = [as_python_reads(float, text) for text in texts]
    got = parsed(program, "parse_float", texts)
    assert [text for text, a, b in zip(texts, got, wanted, strict=True) if repr(a) != repr(b)] == []


@pytest.mark.parametrize(
    ("text", "shown"),
    [("", '""'), ("1,5", '"1,5"'), ("{}\x1b", r'"{}\1b"'), ("x" * 24, f'"{"x" * 24}"'), ("x" * 25, f'"{"x" * 24}"...')],
)
def test_an_error_shows_the_text(program, text, shown):
    with pytest.raises(pipec.RunError, match=re.escape(f"in `parse_float`: {shown} is not a number")):
        program("input texts: [str]; output r = parse_float(texts)")(texts=["1", text])
