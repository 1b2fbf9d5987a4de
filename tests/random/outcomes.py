"""What the reference gives where the language promises no single value."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NoReturn


class RunError(Exception):
    """The language calls for an error during the run."""


class Unspecified(Exception):
    """The language allows several answers, or the answer takes too long to find. Such programs are not run."""


def check(condition: bool, error: str) -> None:
    if not condition:
        raise RunError(error)


def assume(condition: bool) -> None:
    if not condition:
        raise Unspecified


@dataclass(frozen=True, eq=False)
class Near:
    """A finite float that may be anywhere within `error` of `value`.

    It can be moved about, printed, and used in sums and `+ - * /`. Whatever else looks at it is unspecified.
    """

    value: float
    error: float
    # Of a running total of items that are not negative: the total before it, and whether the item between is a zero.
    previous: float | Near | None = field(default=None, repr=False)
    stays: bool = False

    def refuse(self, *_: object) -> NoReturn:
        raise Unspecified

    __float__ = __bool__ = __abs__ = __neg__ = __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = refuse


def near(x: float | Near) -> Near:
    return x if isinstance(x, Near) else Near(x, 0.0)
