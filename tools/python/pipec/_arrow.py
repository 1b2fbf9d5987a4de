"""Arrow's tables and arrays."""

import importlib
from typing import Any

import numpy as np

from ._importer import of_arrow
from ._libraries import Library, widen_bf16
from ._rows import Rows
from ._texts import Coded, checked_codes
from ._types import BF16, Scalar
from ._view import HOST, Columns, Misfit, item_of

pa = importlib.import_module("pyarrow")

_TEXTS = ("string", "large_string", "string_view", "binary", "large_binary", "binary_view")


class Arrow(Library):
    def unwrap(self, array: Any) -> Any:
        """Goes one level down, so that a column which the script does not name is never looked at."""
        if isinstance(array, pa.RecordBatchReader):
            return imported(array)
        if isinstance(array, pa.Table | pa.RecordBatch):
            return Columns(array.schema.names, array.columns)
        if not isinstance(array, pa.Array | pa.ChunkedArray):
            raise Misfit(f"expected an Arrow table or array, found {type(array).__name__}")
        if pa.types.is_dictionary(array.type) and (coded := _coded(array)):
            return coded
        if not pa.types.is_struct(array.type):
            array = _plain(array)
        kind = array.type
        # A null struct is null in each of its fields.
        if pa.types.is_struct(kind):
            return Columns([field.name for field in kind], array.flatten())
        if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind):
            item = item_of(np.dtype(kind.to_pandas_dtype()))
            return of_arrow(array, item) if array.null_count else array.to_numpy(zero_copy_only=False)
        if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
            return of_arrow(array, np.dtype("M8[D]" if pa.types.is_date(kind) else "M8"))
        if array.null_count or pa.types.is_decimal(kind) or pa.types.is_null(kind):
            return of_arrow(array, None)
        if pa.types.is_fixed_size_list(kind):
            return Library().even_rows(array.flatten(), len(array), kind.list_size, HOST)
        if pa.types.is_list(kind) or pa.types.is_large_list(kind):
            offsets = _offsets(array, large=pa.types.is_large_list(kind))
            return Rows(array.flatten(), offsets - offsets[0] if offsets[0] else offsets)
        if kind in (pa.string(), pa.binary(), pa.large_string(), pa.large_binary()):
            offsets = _offsets(array, large=kind in (pa.large_string(), pa.large_binary()))
            return Rows(np.frombuffer(array.buffers()[2] or b"", np.uint8), offsets)
        raise Misfit(f"Pipe has no type like Arrow's {kind}; use `cast` first")

    def host_column(self, column: "np.ndarray[Any, Any]", scalar: Scalar) -> Any:
        if scalar.unit:
            return pa.array(column).view(pa.date32() if scalar.unit == "D" else pa.timestamp("ns", "UTC"))
        return pa.array(widen_bf16(column) if scalar is BF16 else column)

    def fields(self, columns: list[Any], names: tuple[str, ...] | None, outermost: bool) -> Any:
        kind = pa.Table if outermost else pa.StructArray
        return kind.from_arrays(columns, names=list(names or map(str, range(len(columns)))))

    def rows(self, values: Any, offsets: Any) -> Any:
        return pa.LargeListArray.from_arrays(offsets, values)

    def even_rows(self, values: Any, rows: int, width: int, gpu: int) -> Any:
        return self.rows(values, pa.array(self.multiples(rows + 1, width, gpu)))

    def matrix(self, values: Any, rows: int, width: int, gpu: int) -> Any:
        return pa.Array.from_buffers(pa.list_(values.type, width), rows, [None], children=[values])

    def texts(self, values: Any, offsets: Any) -> Any:
        binary = pa.Array.from_buffers(
            pa.large_binary(), len(offsets) - 1, [None, *map(pa.py_buffer, (offsets, values))]
        )
        try:
            return binary.cast(pa.large_string())
        except pa.ArrowInvalid:
            return binary


def imported(exporter: Any) -> Any:
    """All that it holds, with a table as an array of structs."""
    try:
        return pa.chunked_array(exporter) if hasattr(exporter, "__arrow_c_stream__") else pa.array(exporter)
    except (pa.ArrowException, OSError) as error:
        raise Misfit(f"Arrow cannot read it: {error}") from None


def _chunks_of(array: Any) -> list[Any]:
    return (array.chunks or [pa.nulls(0, array.type)]) if isinstance(array, pa.ChunkedArray) else [array]


def _coded(array: Any) -> Coded | None:
    """Of a dictionary array, if it has texts and no nulls. The chunks' dictionaries are laid end to end."""
    chunks = _chunks_of(array)
    if str(array.type.value_type) not in _TEXTS:
        return None
    if any(chunk.indices.null_count or chunk.dictionary.null_count for chunk in chunks):
        return None
    dictionaries, codes, start = [chunks[0].dictionary], [], 0
    for chunk in chunks:
        if len(chunks) > 1 and not chunk.dictionary.equals(dictionaries[-1]):
            start += len(dictionaries[-1])
            dictionaries.append(chunk.dictionary)
        own = checked_codes(chunk.indices.to_numpy(), len(chunk.dictionary))
        codes.append(own.astype(np.int64) + start if start else own)
    joined = codes[0] if len(codes) == 1 else np.concatenate(codes, dtype=np.int64 if start else None)
    return Coded(joined, pa.chunked_array(dictionaries), lambda: _plain(array))


def _plain(array: Any) -> Any:
    """In one piece, and without an encoding."""
    chunks = _chunks_of(array)
    try:
        plain = [_decoded(chunk, is_alone=len(chunks) == 1) for chunk in chunks]
        return plain[0] if len(plain) == 1 else pa.concat_arrays(plain)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise Misfit(f"Arrow cannot make one plain array of it: {error}") from None


def _decoded(chunk: Any, is_alone: bool) -> Any:
    if pa.types.is_dictionary(chunk.type):
        return _decoded(chunk.dictionary, is_alone=False).take(chunk.indices)
    # Several chunks, or a dictionary's repeats, may be too long for 32-bit offsets.
    may_overflow = not is_alone and chunk.type in (pa.string(), pa.binary())
    return chunk.cast(pa.large_binary()) if may_overflow or str(chunk.type) in ("string_view", "binary_view") else chunk


def _offsets(array: Any, large: bool) -> "np.ndarray[Any, Any]":
    dtype = np.dtype(np.int64 if large else np.int32)
    # An empty array may lack even its first offset.
    if len(array) == 0:
        return np.zeros(1, dtype)
    return np.frombuffer(array.buffers()[1], dtype, len(array) + 1, array.offset * dtype.itemsize)
