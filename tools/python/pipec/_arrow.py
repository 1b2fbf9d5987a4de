"""Arrow's tables and arrays."""

import importlib
from typing import Any

import numpy as np

from ._libraries import Library, widen_bf16
from ._rows import Rows
from ._types import BF16, Scalar
from ._view import Misfit

pa = importlib.import_module("pyarrow")


class Arrow(Library):
    def unwrap(self, array: Any) -> Any:
        """Goes one level down, so that a column which the script does not name is never looked at."""
        if isinstance(array, pa.Table | pa.RecordBatch):
            return dict(zip(array.schema.names, array.columns, strict=True))
        if not isinstance(array, pa.Array | pa.ChunkedArray):
            raise Misfit(f"expected an Arrow table or array, found {type(array).__name__}")
        array = _plain(array)
        if array.null_count:
            nulls = f"{array.null_count} null{'s' * (array.null_count > 1)}"
            raise Misfit(f"it has {nulls}, which Pipe has no value for; use `fill_null` or `drop_null` first")
        kind = array.type
        if pa.types.is_struct(kind):
            return {field.name: column for field, column in zip(kind, array.flatten(), strict=True)}
        if pa.types.is_fixed_size_list(kind):
            return Rows(array.flatten(), np.arange(len(array) + 1, dtype=np.int64) * kind.list_size)
        if pa.types.is_list(kind) or pa.types.is_large_list(kind):
            offsets = _offsets(array, large=pa.types.is_large_list(kind))
            return Rows(array.flatten(), offsets - offsets[0] if offsets[0] else offsets)
        if kind in (pa.string(), pa.binary(), pa.large_string(), pa.large_binary()):
            offsets = _offsets(array, large=kind in (pa.large_string(), pa.large_binary()))
            return Rows(np.frombuffer(array.buffers()[2] or b"", np.uint8), offsets)
        if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
            return array.to_numpy(zero_copy_only=False)
        raise Misfit(f"Pipe has no type like Arrow's {kind}; use `cast` first")

    def host_column(self, column: "np.ndarray[Any, Any]", scalar: Scalar) -> Any:
        return pa.array(widen_bf16(column) if scalar is BF16 else column)

    def fields(self, columns: list[Any], names: tuple[str, ...] | None, outermost: bool) -> Any:
        kind = pa.Table if outermost else pa.StructArray
        return kind.from_arrays(columns, names=list(names or map(str, range(len(columns)))))

    def rows(self, values: Any, offsets: Any) -> Any:
        return pa.LargeListArray.from_arrays(offsets, values)

    def texts(self, values: "np.ndarray[Any, Any]", offsets: "np.ndarray[Any, Any]") -> Any:
        binary = pa.Array.from_buffers(
            pa.large_binary(), len(offsets) - 1, [None, *map(pa.py_buffer, (offsets, values))]
        )
        try:
            return binary.cast(pa.large_string())
        except pa.ArrowInvalid:
            return binary


def _plain(array: Any) -> Any:
    """In one piece, and without an encoding."""
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    chunks = array.num_chunks if isinstance(array, pa.ChunkedArray) else 1
    # Chunks together may be too long for 32-bit offsets.
    if str(array.type) in ("string_view", "binary_view") or (chunks > 1 and array.type in (pa.string(), pa.binary())):
        array = array.cast(pa.large_binary())
    if not isinstance(array, pa.ChunkedArray):
        return array
    return array.chunk(0) if array.num_chunks == 1 else pa.concat_arrays(array.chunks or [pa.array([], array.type)])


def _offsets(array: Any, large: bool) -> "np.ndarray[Any, Any]":
    dtype = np.dtype(np.int64 if large else np.int32)
    # An empty array may lack even its first offset.
    if len(array) == 0:
        return np.zeros(1, dtype)
    return np.frombuffer(array.buffers()[1], dtype, len(array) + 1, array.offset * dtype.itemsize)
