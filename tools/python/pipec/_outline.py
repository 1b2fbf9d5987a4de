"""Questions about the values of a call, with their answers."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

Question = Callable[..., Any]
_NOTHING = -1


class Step(NamedTuple):
    question: Question
    #: The number of the value that it is asked about, or `_NOTHING`.
    subject: int
    must_match: bool
    answer: Any


class Outline:
    """A value is known by its number: first those that were given, and then the answer of each step.

    Which question comes next may depend only on the answers that must match.
    """

    def __init__(self, *given: Any) -> None:
        self.values = list(given)
        self.steps: list[Step] = []
        self._asked: dict[tuple[Question, int], int] = {}
        self._matched: dict[tuple[Question, Hashable], int] = {}

    def get(self, question: Question, subject: int) -> int:
        """The answer may differ from call to call."""
        return self._ask(question, subject, must_match=False)

    def match(self, question: Question, subject: int = _NOTHING) -> int:
        """Equal answers to one question have one number, so that what depends on them is asked only once."""
        if (question, subject) not in self._asked:
            number = self._ask(question, subject, must_match=True)
            self._asked[question, subject] = self._matched.setdefault((question, self.values[number]), number)
        return self._asked[question, subject]

    def answer(self, question: Question, subject: int = _NOTHING) -> Any:
        """One that must match."""
        return self.values[self.match(question, subject)]

    def _ask(self, question: Question, subject: int, must_match: bool) -> int:
        answer = question() if subject == _NOTHING else question(self.values[subject])
        self.steps.append(Step(question, subject, must_match, answer))
        self.values.append(answer)
        return len(self.values) - 1
