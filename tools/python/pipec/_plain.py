"""Python's own numbers, strings and lists as inputs."""

import itertools
import operator
import reprlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._libraries import library_named, library_of
from ._rows import Rows
from ._texts import encode
from ._types import BF16, Scalar
from ._view import Misfit, View


def describe(value: Any) -> str:
    if not isinstance(value, View):
        return reprlib.repr(value) if isinstance(value, int | float | str | None) else f"a {type(value).__name__}"
    item = value.item.dtype if isinstance(value.item, Scalar) else value.item
    return f"an array of {item} with shape {tuple(value.shape)}"


def check_sequence(value: Any, expected: str) -> None:
    if isinstance(value, str) or not isinstance(value, Sequence | np.ndarray) or getattr(value, "ndim", 1) == 0:
        raise Misfit(f"expected {expected}, found {describe(value)}")


def _item(array: Any) -> Any:
    """Of an array with no dimensions."""
    if library := library_of(type(array)):
        library.check(array)
    # Some dates would come out as numbers.
    return array if getattr(getattr(array, "dtype", None), "kind", "") in ("m", "M") else array.item()


def scalar_reader(scalar: Scalar) -> Callable[[Any], float]:
    """Gives a function that checks a number against the type. An array with no dimensions counts as a number."""
    kind = float if scalar.is_float else bool if scalar.name == "bool" else int
    lowest, highest = (0, 0) if scalar.is_float else scalar.limits

    def read(value: Any) -> float:
        if type(value) is not kind:
            value = convert(_item(value) if getattr(value, "shape", None) == () else value)
        if kind is int and not lowest <= value <= highest:
            raise Misfit(f"{value} does not fit {scalar}")
        number: float = value
        return number

    def convert(value: Any) -> float:
        try:
            if kind is float and isinstance(value, float):
                return float(value)
            if kind is not bool or isinstance(value, bool):
                return kind(int(value) if isinstance(value, float) and value.is_integer() else operator.index(value))
        except (TypeError, OverflowError):
            pass
        raise Misfit(f"expected a value of type {scalar}, found {describe(value)}")

    return read


def array_of(scalar: Scalar, items: Any) -> "np.ndarray[Any, Any]":
    """With a bf16 as its bits."""
    check_sequence(items, "an array or a list")
    numbers = list(map(scalar_reader(scalar), items))
    with np.errstate(over="ignore"):
        return _round_to_bf16(np.array(numbers, np.float64)) if scalar is BF16 else np.array(numbers, scalar.dtype)


def _round_to_bf16(numbers: "np.ndarray[Any, Any]") -> "np.ndarray[Any, Any]":
    """Rounds once, to 8 significant bits or to the least subnormal, after which an f32 holds the number exactly."""
    last_place = np.maximum(np.frexp(numbers)[1] - 8, -133)
    rounded = np.ldexp(np.rint(np.ldexp(numbers, -last_place)), last_place)
    bits: np.ndarray[Any, Any] = (rounded.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    return bits


def text_bytes(text: str | bytes | bytearray) -> bytes:
    try:
        return text.encode(errors="surrogateescape") if isinstance(text, str) else bytes(text)
    except UnicodeEncodeError as error:
        raise Misfit(str(error)) from None


def _join_arrays(rows: "list[np.ndarray[Any, Any]]") -> Any:
    """Left to itself, NumPy would drop masks and convert dtypes."""
    filled = [row for row in rows if len(row) > 0]
    for row in filled:
        library_named("numpy").check(row)
        if row.dtype != filled[0].dtype:
            raise Misfit(f"the rows have different dtypes, {filled[0].dtype} and {row.dtype}")
    return np.concatenate([np.asarray(row) for row in filled]) if filled else []


def split_rows(rows: Any, is_bytes: bool) -> Rows:
    check_sequence(rows, "rows: a list, a 2-D array or a pipec.Rows")
    if is_bytes and (texts := encode(rows)) is not None:
        return texts
    if is_bytes:
        rows = [text_bytes(row) if isinstance(row, str) else row for row in rows]
    for row in rows:
        check_sequence(row, "each row to be a list, a string or a NumPy array")
    offsets = np.array([0, *itertools.accumulate(map(len, rows))], np.int64)
    if is_bytes and all(isinstance(row, bytes) for row in rows):
        return Rows(b"".join(rows), offsets)
    if len(rows) > 0 and all(isinstance(row, np.ndarray) and row.ndim == 1 for row in rows):
        return Rows(_join_arrays(rows), offsets)
    return Rows(list(itertools.chain.from_iterable(rows)), offsets)
