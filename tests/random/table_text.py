"""Cutting, searching and parsing text."""

from __future__ import annotations

import re
from collections.abc import Callable
from random import Random

from datatypes import BOOL, F64, I64, Array, Scalar, Text, Type, Value
from outcomes import assume, check
from scope import Scope
from signatures import FEW, WHOLE_NUMBERS, Arguments, always
from syntax import Call, Expression, Function, Kind, Literal, Parameter

TEXT, TEXTS = Text(), Array(Text())
PIECES = ["a", "a", "b", "ab", "A", "Zz", ",", ",", " ", "\t", "\n", "\n", "\r\n", "\r", "%", "_", "@[`{", "7", "-"]
ODD_NUMERALS = ["", "+", ".", "1e", "1 2", "1_0", "-0", "nan", "-Inf", "infinity", str(2**63), str(-(2**63)), "1e999"]
LONGEST_MATCHED = 200  # A regular expression backtracks for too long in a longer text.


def _word(rng: Random) -> str:
    return "".join(rng.choices(PIECES, k=rng.randint(0, 4)))


def _integer(rng: Random) -> str:
    return rng.choice(["", "", "-", "+", " ", "00"]) + str(rng.getrandbits(rng.choice([3, 20, 63])))


def _decimal(rng: Random) -> str:
    fraction = rng.choice(["", ".", f".{rng.getrandbits(rng.choice([3, 50, 120]))}"])
    return _integer(rng) + fraction + rng.choice(["", "", f"e{rng.randint(-30, 30)}", f"E{rng.randint(-350, 320):+}"])


def _palette(*makers: Callable[[Random], str]) -> Parameter:
    def make(scope: Scope, _: Arguments) -> Expression:
        maker = scope.rng.choice(makers)
        texts = [maker(scope.rng) for _ in range(scope.rng.randint(2, 12))]
        texts += scope.rng.sample(ODD_NUMERALS, 3 if scope.slips(0.3) else 0)
        return scope.input(Literal(TEXTS, [list(text.encode()) for text in texts]))

    return make


def _part(pieces: list[str], fewest: int, most: int) -> Parameter:
    def make(scope: Scope, _: Arguments) -> Expression:
        count = 0 if scope.slips(0.02) else scope.rng.randint(fewest, most)
        literal = Literal(TEXT, list("".join(scope.rng.choices(pieces, k=count)).encode()))
        return scope.input(literal) if scope.chance(0.3) else literal

    return make


def _separator(scope: Scope, arguments: Arguments) -> Expression:
    return _part(["a", "a", ",", " ", "\n", "b"], 1, scope.rng.choice([1, 1, 2, 3]))(scope, arguments)


def _split(s: bytes, separator: bytes) -> list[bytes]:
    check(separator != b"", "an empty separator")
    return s.split(separator)


def _lines(s: bytes) -> list[bytes]:
    *ended, rest = re.split(rb"\r?\n", s)
    return [*ended, rest] if rest else ended


def _field(s: bytes, separator: bytes, n: int) -> bytes:
    check(n >= 0, "a negative count")
    return b"".join(_split(s, separator)[n : n + 1])


def _like(s: bytes, pattern: bytes) -> bool:
    assume(len(s) <= LONGEST_MATCHED or pattern.count(b"%") <= 1)
    return bool(re.fullmatch(re.escape(pattern).replace(b"%", b".*").replace(b"_", b"."), s, re.DOTALL))


def _parser(kind: Scalar) -> Callable[..., Value]:
    def parse(s: bytes, *default: Value) -> Value:
        assume(len(s) < 4000)  # Python refuses longer integers.
        try:
            value = (int if kind is I64 else float)(s.replace(b"_", b"?"))
        except ValueError:
            value = None
        is_valid = value is not None and (kind is F64 or I64.least <= value <= I64.most)
        check(is_valid or bool(default), "no number")
        return value if is_valid else default[0]

    return parse


def _as_lists(value: Value) -> Value:
    return list(map(_as_lists, value)) if isinstance(value, list | bytes) else value


def _on_bytes(f: Callable[..., Value]) -> Callable[..., Value]:
    return lambda _, *arguments: _as_lists(f(*(bytes(x) if isinstance(x, list) else x for x in arguments)))


def _on_text(name: str, parameters: list[Parameter], result: Type, f: Callable[..., Value]) -> list[Function]:
    """For one text, and for an array of them."""
    one = _on_bytes(f)

    def each(call: Call, texts: list[Value], *others: Value) -> Value:
        assume(len(texts) > 0)  # Otherwise nothing need read the other arguments, or find them at fault.
        return [one(call, s, *others) for s in texts]

    return [
        Function(name, lambda kind: kind == TEXT, parameters, always(result), one, weight=0.5),
        Function(name, lambda kind: kind == TEXTS, parameters, always(Array(result)), each, weight=4),
    ]


def _spelt(_: Call, xs: list[int], palette: list[Value]) -> list[Value]:
    assume(len(palette) > 0)
    return [palette[x % 256 % len(palette)] for x in xs]


def _default(kind: Scalar) -> Parameter:
    return lambda scope, _: scope.literal(kind)


_PART = _part(PIECES, 1, 2)

FUNCTIONS = [
    Function(
        "spelt",
        WHOLE_NUMBERS,
        [_palette(_word, _word, _integer, _decimal)],
        always(TEXTS),
        _spelt,
        weight=2,
        definition="fn spelt(xs, palette) = palette[u8(xs) % len(palette)]",
    ),
    Function(
        "prose",
        WHOLE_NUMBERS,
        [_palette(_word)],
        always(TEXT),
        lambda call, xs, palette: [byte for text in _spelt(call, xs, palette) for byte in text],
        Kind.STORING,
        definition="fn prose(xs, palette) = str(flatten(palette[u8(xs) % len(palette)]))",
    ),
    Function("lines", lambda kind: kind == TEXT, [], always(TEXTS), _on_bytes(_lines), Kind.STORING, 4),
    Function("split", lambda kind: kind == TEXT, [_separator], always(TEXTS), _on_bytes(_split), Kind.STORING, 5),
    *_on_text("field", [_separator, FEW], TEXT, _field),
    *_on_text("starts_with", [_PART], BOOL, bytes.startswith),
    *_on_text("ends_with", [_PART], BOOL, bytes.endswith),
    *_on_text("find_text", [_PART], I64, bytes.find),
    *_on_text("like", [_part(["%", "%", "%", "_", "a", "b", ",", "1"], 1, 4)], BOOL, _like),
    *_on_text("lower", [], TEXT, bytes.lower),
    *_on_text("upper", [], TEXT, bytes.upper),
    *_on_text("trim", [], TEXT, bytes.strip),
    *_on_text("parse_int", [], I64, _parser(I64)),
    *_on_text("parse_int", [_default(I64)], I64, _parser(I64)),
    *_on_text("parse_float", [], F64, _parser(F64)),
    *_on_text("parse_float", [_default(F64)], F64, _parser(F64)),
]
