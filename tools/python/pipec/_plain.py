"""Python's own numbers, strings and lists as inputs."""

import datetime
import decimal
import itertools
import operator
import reprlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _native
from ._importer import of_numpy
from ._libraries import library_of
from ._rows import Rows
from ._texts import encode
from ._types import BF16, U8, Array, Scalar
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


def is_missing(item: Any) -> bool:
    if isinstance(item, float | np.floating | np.datetime64):
        return bool(np.isnan(item))
    return item is None or type(item).__name__ in ("NAType", "NaTType", "MaskedConstant")


def _filler_of(type_: Scalar | Array) -> Any:
    """What stands for a missing item. The script itself puts a float's own filler in place of NaN."""
    if isinstance(type_, Scalar) and type_.is_float:
        return np.nan
    if type_.filler is None:
        raise Misfit(_native.explain_missing(str(type_)))
    return type_.filler


def _each(read: Callable[[Any], Any], items: Any) -> list[Any]:
    """A misfit names its item's position."""
    done: list[Any] = []
    try:
        done.extend(map(read, items))
    except Misfit as misfit:
        misfit.path = f"[{len(done)}]{misfit.path}"
        raise
    return done


def _datetime64_of(time: datetime.date) -> np.datetime64:
    # That of pandas has nanoseconds.
    if hasattr(time, "to_datetime64"):
        exact: np.datetime64 = time.to_datetime64()
        return exact
    if isinstance(time, datetime.datetime) and (offset := time.utcoffset()) is not None:
        return np.datetime64(time.replace(tzinfo=None)) - np.timedelta64(offset)
    return np.datetime64(time)


def scalar_reader(scalar: Scalar) -> Callable[[Any], float]:
    """Gives a function that checks a number against the type. An array with no dimensions counts as a number."""
    kind = float if scalar.is_float else bool if scalar.name == "bool" else int
    lowest, highest = (0, 0) if scalar.is_float else scalar.limits

    def read(value: Any) -> float:
        if type(value) is not kind:
            if is_missing(value):
                value = _filler_of(scalar)
            else:
                value = convert(_item(value) if getattr(value, "shape", None) == () else value)
        if kind is int and not lowest <= value <= highest:
            raise Misfit(f"{value} does not fit {scalar}")
        number: float = value
        return number

    def convert(value: Any) -> float:
        if scalar.unit and isinstance(value, datetime.date):
            value = _datetime64_of(value)
        if scalar.unit and isinstance(value, np.datetime64 | np.ndarray) and value.dtype.kind == "M" and not value.ndim:
            return int(of_numpy(np.reshape(value, 1)).as_columns(scalar)[0])
        if (
            scalar.unit
            and isinstance(value, str)
            and (ticks := _native.parse_time(scalar.name, text_bytes(value))) is not None
        ):
            return ticks
        try:
            if kind is float and isinstance(value, float | decimal.Decimal):
                return float(value)
            if kind is not bool or isinstance(value, bool):
                return kind(int(value) if isinstance(value, float) and value.is_integer() else operator.index(value))
        except (TypeError, OverflowError):
            pass
        raise Misfit(f"expected a value of type {scalar}, found {describe(value)}")

    return read


def array_of(scalar: Scalar, items: Any) -> "np.ndarray[Any, Any]":
    check_sequence(items, "an array or a list")
    return _stored(scalar, _each(scalar_reader(scalar), items))


def _stored(scalar: Scalar, numbers: Any) -> "np.ndarray[Any, Any]":
    """With a bf16 as its bits."""
    with np.errstate(over="ignore"):
        return (
            _round_to_bf16(np.asarray(numbers, np.float64))
            if scalar.plain is BF16
            else np.asarray(numbers, scalar.dtype)
        )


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
        if row.dtype != filled[0].dtype:
            raise Misfit(f"the rows have different dtypes, {filled[0].dtype} and {row.dtype}")
    if any(type(row).__name__ == "MaskedArray" for row in filled):
        keeping_masks: Any = np.ma.concatenate
        return keeping_masks(filled)
    return np.concatenate([np.asarray(row) for row in filled]) if filled else []


def split_rows(rows: Any, type_: Array) -> Rows:
    is_bytes = type_.item is U8
    check_sequence(rows, "rows: a list, a 2-D array or a pipec.Rows")
    if is_bytes and (texts := encode(rows)) is not None:
        return texts
    rows = _each(lambda row: _filler_of(type_) if is_missing(row) else row, rows)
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
