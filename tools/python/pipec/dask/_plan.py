"""What the client learns from a part's plan (docs/plan-format.md), which takes neither a GPU nor machine code."""

import functools
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from .. import _native
from .._program import _Recipe
from .._types import Type, parse

_PORT = re.compile(r'(input|output) (?:(o\d+) )?"([^"]+)" "([^"]+)"(.*)')

#: What lengths are made with. Any other instruction leaves its result unknown.
_ARITHMETIC: dict[str, Callable[..., int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": lambda a, b: a // b if b else 0,
    "min": min,
    "max": max,
}


class Plan:
    def __init__(self, recipe: _Recipe) -> None:
        self.recipe = recipe
        self.inputs: dict[str, Type] = {}
        self.outputs: dict[str, Type] = {}
        self._lines = recipe.emit("plan").splitlines()
        #: The registers and buffers of each input's leaves, and the places of each output's.
        self._given: dict[str, list[str]] = {}
        self._delivered: dict[str, list[str]] = {}

        instructions = [line.split() for line in self._lines]
        certain = [words for line in self._lines if not line.startswith(" ") and len(words := line.split()) > 1]
        assignments = Counter(words[0] for words in instructions if words[1:2] == ["="])
        self._changed = set(assignments)
        self._definitions = {words[0]: words[2:] for words in certain if words[1] == "=" and assignments[words[0]] == 1}
        deliveries = {words[1]: words[2:] for words in certain if words[0] == "deliver"}
        for port in filter(None, map(_PORT.fullmatch, self._lines)):
            kind, number, name, spelling, leaves = port.groups()
            if kind == "input":
                self.inputs[name], self._given[name] = parse(spelling), leaves.split()
            else:
                self.outputs[name], self._delivered[name] = parse(spelling), deliveries.get(number, [])

    def word(self, output: str, leaf: int, inputs: Mapping[str, Sequence[int]]) -> int | None:
        """A length in an output, if it follows from the first leaves of these inputs alone."""
        known = {
            register: word
            for name in inputs.keys() & self.inputs.keys()
            for register, word in zip(self._given[name], inputs[name], strict=False)
            if register not in self._changed
        }
        for register, (operation, *operands) in self._arithmetic(output, leaf):
            words = [_value(operand, known) for operand in operands]
            if None not in words:
                known[register] = (_ARITHMETIC[operation](*words) + 2**63) % 2**64 - 2**63
        return _value(self._place(output, leaf), known)

    def inputs_as_long(self, output: str, leaf: int, arrays: Iterable[str]) -> set[str]:
        """Those of the input arrays among whose lengths that length is chosen, if it always is one of them."""
        known = {self._given[name][0]: {name} for name in arrays if self._given[name][0] not in self._changed}
        for register, (operation, *operands) in self._definitions.items():
            choices = operands[operation == "select" :]
            if operation in ("min", "max", "select") and all(choice in known for choice in choices):
                known[register] = set().union(*(known[choice] for choice in choices))
        return known.get(self._place(output, leaf), set())

    def footprint(self, extents: Mapping[str, tuple[int, int]]) -> int:
        """The bytes that a run takes on a GPU, given the length of each input and of its rows."""
        file = "".join(f"// {line}\n" for line in ["pipe-plan 2", *self._lines, "end"])
        return _native.footprint(file.encode(), [extents.get(name) for name in self.inputs])

    def _place(self, output: str, leaf: int) -> str:
        places = self._delivered[output]
        return places[leaf] if places else "nowhere"

    def _arithmetic(self, output: str, leaf: int) -> list[tuple[str, list[str]]]:
        """The instructions that lead to a leaf, in their order."""
        needed, found = {self._place(output, leaf)}, []
        for register, words in reversed(self._definitions.items()):
            if register in needed and words[0] in _ARITHMETIC:
                needed.update(words[1:])
                found.append((register, words))
        return found[::-1]


def _value(operand: str, known: Mapping[str, int]) -> int | None:
    return known.get(operand) if operand[0].isalpha() else int(operand)


plan_of: Callable[[_Recipe], Plan] = functools.lru_cache(maxsize=64)(Plan)
