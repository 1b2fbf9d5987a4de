"""Columns of numbers that are not just those that the script declares: narrower, with gaps, times or decimals."""

import functools
from typing import Any

import numpy as np

from ._importer import Unconverted, of_numpy
from ._libraries import widen_bf16
from ._plain import describe
from ._types import BF16, Scalar
from ._view import Misfit, View, host_array


def _widens(item: Any, scalar: Scalar) -> bool:
    """Whether the scalar has every value of the item's type."""
    if not isinstance(item, Scalar) or scalar.unit:
        return item is scalar.plain
    loses_signs = item.name[0] == "i" and scalar.name[0] == "u"
    return item.digits <= scalar.digits and (scalar.is_float or not item.is_float) and not loses_signs


def _may_serve(item: Any, scalar: Scalar) -> bool:
    if isinstance(item, np.dtype):
        return item.kind == "M" and bool(scalar.unit)
    # To make room for NaN, pandas turns integers with gaps into floats.
    may_be_whole = isinstance(item, Scalar) and item.is_float and not scalar.is_float and scalar.filler is not None
    return item is None or may_be_whole or _widens(item, scalar)


def _refusal(scalar: Scalar, found: str) -> Misfit:
    expected = f"datetime64 or {scalar.dtype}" if scalar.unit else scalar.dtype
    return Misfit(f"expected items of {expected}, found {found}; convert it, or declare that type")


def converted(scalar: Scalar, column: View | Unconverted) -> Any:
    """Of one dimension, on the host."""
    if not _may_serve(column.item, scalar):
        kind = getattr(column.item, "dtype", column.item)
        raise _refusal(scalar, describe(column) if isinstance(column, View) else f"an array of {kind}")
    if isinstance(column, View):
        dtype = column.item.storage if isinstance(column.item, Scalar) else column.item
        shape, strides = zip(*(column.axes or [(column.shape[0], column.strides[0])]), strict=True)
        items = (
            host_array(column.owner, column.address, dtype.str, shape, strides) if all(shape) else np.empty(0, dtype)
        )
        items = (widen_bf16(items) if column.item is BF16 else items).reshape(-1)
        if _widens(column.item, scalar) and scalar.plain is not BF16:
            return items.astype(scalar.dtype)
        column = of_numpy(items)
    return column.as_columns(scalar)


@functools.cache
def _widener(narrow: str, wide: str) -> Any:
    from ._program import compile

    return compile(f"input narrow: [{narrow}]; output wide = {wide}(narrow)", device="gpu")


def widened_on_gpu(scalar: Scalar, array: Any, view: View) -> Any:
    """The array is the caller's own, of which that is the view."""
    if isinstance(array, View) or not _widens(view.item, scalar):
        raise _refusal(scalar, describe(view))
    return _widener(view.item.name, scalar.name).run({"narrow": array}, arrays="dlpack")["wide"]
