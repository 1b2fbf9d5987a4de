"""Scripts whose inputs take their types from the caller's values."""

import datetime
import functools
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _native
from ._errors import InputError
from ._importer import Unconverted
from ._inputs import Arguments
from ._plain import describe, is_missing
from ._program import Program, compile
from ._rows import Rows
from ._texts import Coded
from ._types import Scalar
from ._view import Misfit, View

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
#: The output that a script's last value becomes.
RESULT = "the_result"

_PLAIN_TYPES: dict[type | Any, str] = {
    bool: "bool",
    int: "i64",
    float: "f64",
    str | bytes: "str",
    datetime.datetime: "timestamp",
    datetime.date: "date",
}


def type_of(value: Any, mentioned: set[str]) -> str:
    """A record has only the fields that the script mentions, unless that is none of them."""
    if isinstance(value, np.generic) and not isinstance(value, str | bytes):
        value = np.asarray(value)
    for kind, name in _PLAIN_TYPES.items():
        if isinstance(value, kind):
            return name
    opened = Arguments().open(value)
    if isinstance(opened, View):
        if fields := opened.fields():
            return type_of(fields, mentioned)
        return "[" * len(opened.shape) + _item_type(opened.item) + "]" * len(opened.shape)
    if isinstance(opened, Unconverted):
        return f"[{_item_type(opened.item)}]"
    if isinstance(opened, Coded):
        return "[str]"
    if isinstance(opened, Rows):
        items = "[u8]" if isinstance(opened.values, bytes) else type_of(opened.values, mentioned)
        return "[str]" if items == "[u8]" and opened is not value else f"[{items}]"
    if isinstance(opened, range):
        return "[i64]"
    if isinstance(opened, list):
        return f"[{_common_type(opened, mentioned)}]"
    if isinstance(opened, tuple) and not hasattr(opened, "_asdict"):
        return _fields_type("({})", {"": opened}, mentioned)
    if hasattr(opened, "keys") or hasattr(opened, "_asdict"):
        record = opened._asdict() if hasattr(opened, "_asdict") else opened
        names = [name for name in record.keys() if isinstance(name, str) and re.fullmatch(NAME, name)]  # noqa: SIM118
        names = [name for name in names if name in mentioned] or names
        return _fields_type("{{{}}}", {f"{name}: ": (record[name],) for name in names}, mentioned)
    raise Misfit(f"Pipe has no type for {describe(value)}")


def _item_type(item: Any) -> str:
    if isinstance(item, Scalar):
        return item.name
    if isinstance(item, np.dtype) and item.kind == "M":
        return "date" if np.datetime_data(item)[0] == "D" else "timestamp"
    raise Misfit(f"the type of its items{f', {item},' if item else ''} does not say which of Pipe's they are")


def _common_type(items: list[Any], mentioned: set[str]) -> str:
    # One of each class is enough for scalars, and much faster.
    examples = {id(item) if isinstance(item, list | tuple | dict) else type(item): item for item in items}
    types = {type_of(item, mentioned) for item in examples.values() if not _says_nothing(item)}
    if len(types) > 1 and len(widened := {type_.replace("i64", "f64") for type_ in types}) == 1:
        types = widened
    if len(types) != 1:
        raise Misfit(f"its items have the types {', '.join(sorted(types))}" if types else "it has no items to go by")
    return types.pop()


def _says_nothing(item: Any) -> bool:
    return not item if isinstance(item, list) else is_missing(item) and not isinstance(item, float | np.floating)


def _fields_type(brackets: str, fields: Mapping[str, tuple[Any, ...]], mentioned: set[str]) -> str:
    """Fields that are all arrays are the columns of a table."""
    types = [(label, type_of(value, mentioned)) for label, values in fields.items() for value in values]
    if not types:
        raise Misfit("it has no field that a script can name")
    is_table = all(type_.startswith("[") for _, type_ in types)
    spelling = brackets.format(", ".join(label + (type_[1:-1] if is_table else type_) for label, type_ in types))
    return f"[{spelling}]" if is_table else spelling


class Script:
    def __init__(self, source: str, path: str) -> None:
        self._path = path
        text = source.removeprefix("\ufeff").encode(errors="surrogatepass")
        statements = _native.statements(text, path.encode())
        self.declared = {name for kind, name, _ in statements if kind == "input"}
        self.mentioned = set(re.findall(NAME, source))
        if statements and statements[-1][0] == "value" and not re.match(rb"assert\b", text[statements[-1][2] :]):
            start = statements[-1][2]
            text = text[:start] + f"output {RESULT} = ".encode() + text[start:]
        self._text = text

    def run(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """The declarations share the first line, so that every line keeps its number."""
        declarations = "".join(
            self._declaration(name, value) for name, value in inputs.items() if name not in self.declared
        )
        return _compiled(declarations.encode() + self._text, self._path).run(inputs)

    def _declaration(self, name: str, value: Any) -> str:
        try:
            return f"input {name}: {type_of(value, self.mentioned)}; "
        except Misfit as misfit:
            raise InputError(f"input `{name}`: {misfit}; declare it, as in `input {name}: [f32]`") from None


def _compiled(text: bytes, path: str) -> Program:
    # A file that it imports may have changed.
    return (_compile.__wrapped__ if b"import" in text else _compile)(text, path)


@functools.lru_cache(maxsize=32)
def _compile(text: bytes, path: str) -> Program:
    return compile(text, path=path)


_script = functools.lru_cache(maxsize=32)(Script)


def evaluate(source: str, inputs: Mapping[str, Any]) -> Any:
    if not isinstance(source, str):
        raise InputError(f"expected a script's text, found a {type(source).__name__}")
    outputs = _script(source, "<source>").run(inputs)
    return outputs.get(RESULT, outputs)
