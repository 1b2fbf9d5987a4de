"""What differs from one library of arrays to the next. None is imported until one of its arrays is met or asked for."""

import contextlib
import functools
import importlib
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np

from ._errors import InputError
from ._foreign import DeviceArray, view_of_cuda_interface, view_of_dlpack
from ._importer import of_numpy
from ._outline import Outline
from ._rows import Even, Rows, even_rows
from ._stream import Stream
from ._texts import Texts, decode
from ._types import BF16, BY_DTYPE, SCALARS, Scalar
from ._view import HOST, Misfit, View, item_of

_LAYOUT = attrgetter("dtype", "shape", "strides")


def _address_of(array: Any) -> Any:
    return array.__array_interface__["data"][0]


class Library:
    """Takes and gives plain NumPy arrays, where a library has no way of its own."""

    has_host_arrays = True
    has_gpu_arrays = False
    #: Given a size and a GPU, gives a block from the library's own pool and its address, on the current stream.
    allocate: Callable[[int, int], tuple[Any, int]] | None = None
    #: Whether `texts` takes columns on the results' device, and not NumPy's.
    keeps_texts = False
    #: Whether its arrays on the host can hold dates and timestamps, which otherwise come as their integers.
    has_times = True

    def check(self, array: Any) -> None:
        """Refuses an array, of any shape, that means more than the numbers that can be read from it."""

    def check_results(self, wide: str) -> None:
        """Refuses a run whose results would go wrong in this library. `wide` is an output that has 64-bit columns."""

    def note_write(self, array: Any) -> None:
        """A run is about to write into the array."""
        raise Misfit(f"a {type(array).__name__} cannot be written into")

    def unwrap(self, array: Any) -> Any:
        """Gives the array itself if `view` takes it, or else a simpler value that stands for it."""
        return array

    def view(self, array: Any, stream: Stream) -> View:
        """Also has the stream wait until the array is ready."""
        return View(array, _address_of(array), item_of(array.dtype), array.shape, array.strides, HOST)

    def outline(self, array: int, outline: Outline) -> int | None:
        """Matches all but the type that `view` depends on, and gets the address, if that is quicker than binding."""
        return None

    def outline_write(self, array: int, outline: Outline) -> None:
        """Does what `note_write` does, for an array that has passed that and has been outlined."""
        outline.get(self.note_write, array)

    def current_stream(self, gpu: int) -> int:
        return 0

    def multiples(self, count: int, step: int, gpu: int) -> Any:
        """`[0, step, 2 * step, ...]` as int64, on that GPU if the library has arrays there."""
        return np.arange(count, dtype=np.int64) * step

    def host_column(self, column: "np.ndarray[Any, Any]", scalar: Scalar) -> Any:
        if scalar.unit and self.has_times:
            return column.astype(np.int64, copy=False).view(f"M8[{scalar.unit}]")
        if scalar is not BF16:
            return column
        try:
            return column.view(importlib.import_module("ml_dtypes").bfloat16)
        except ImportError:
            return widen_bf16(column)

    def gpu_column(self, owner: Any, place: int, count: int, scalar: Scalar, gpu: int) -> Any:
        """`place` is an offset into a block from `allocate`, or an address if there is no such function."""
        return DeviceArray(owner, place, (count,), scalar, gpu)

    def array(self, items: Any) -> Any:
        """For the items of an array that is in no other."""
        return items

    def fields(self, columns: list[Any], names: tuple[str, ...] | None, outermost: bool) -> Any:
        return tuple(columns) if names is None else dict(zip(names, columns, strict=True))

    def rows(self, values: Any, offsets: Any) -> Any:
        return Rows(values, offsets)

    def even_rows(self, values: Any, rows: int, width: int, gpu: int) -> Any:
        """For rows whose type has no length."""
        return even_rows(values, Even(rows, width, lambda: self.multiples(rows + 1, width, gpu)))

    def matrix(self, values: Any, rows: int, width: int, gpu: int) -> Any:
        """For rows whose type has a length."""
        if isinstance(values, dict):
            return {name: self.matrix(column, rows, width, gpu) for name, column in values.items()}
        if isinstance(values, tuple):
            return tuple(self.matrix(column, rows, width, gpu) for column in values)
        if isinstance(values, Rows | list):
            return self.even_rows(values, rows, width, gpu)
        return values.reshape((rows, width, *values.shape[1:]))

    def texts(self, values: Any, offsets: Any) -> Any:
        return decode(values, offsets)


class NumPy(Library):
    def check(self, array: Any) -> None:
        if _has_masked_items(array):
            raise Misfit("it has masked items, which only a column can have")

    def note_write(self, array: Any) -> None:
        if type(array) not in (np.ndarray, np.memmap) or not array.dtype.isnative:
            super().note_write(array)
        if not array.flags.writeable:
            raise Misfit("it is read-only")

    def outline(self, array: int, outline: Outline) -> int | None:
        if outline.answer(type, array) is not np.ndarray:
            return None
        outline.match(_LAYOUT, array)
        return outline.get(_address_of, array)

    def unwrap(self, array: Any) -> Any:
        if type(array) is not np.ndarray:
            return _unmasked(array) if _has_masked_items(array) else np.asarray(array)
        dtype = array.dtype
        if dtype.kind in "OSTU":
            return array.tolist()
        if dtype.names is not None and array.ndim == 1:
            return {name: array[name] for name in dtype.names}
        return array if dtype.isnative else array.astype(dtype.newbyteorder("="))


def _has_masked_items(array: Any) -> bool:
    return isinstance(array, np.ma.MaskedArray) and bool(array.mask.tobytes().strip(b"\0"))


def _unmasked(array: Any) -> Any:
    if array.dtype.kind in "fM":
        return array.filled(np.nan if array.dtype.kind == "f" else np.datetime64("NaT"))
    if array.ndim != 1:
        library_named("numpy").check(array)
    if array.dtype.names is not None:
        return {name: array[name] for name in array.dtype.names}
    return of_numpy(array.data, array.mask) if array.dtype.kind in "biu" else array.tolist()


class Foreign(Library):
    """Any library that speaks DLPack or the CUDA array interface."""

    has_gpu_arrays = True
    has_times = False

    def view(self, array: Any, stream: Stream) -> View:
        return view_of_dlpack(array, stream) if hasattr(array, "__dlpack__") else view_of_cuda_interface(array, stream)

    def multiples(self, count: int, step: int, gpu: int) -> Any:
        if gpu == HOST:
            return super().multiples(count, step, gpu)
        return _multiplier().run({"count": count, "step": step}, arrays="dlpack")["multiples"]


FOREIGN = Foreign()


class DLPack(Foreign):
    """For a caller who asks for such results by name."""

    keeps_texts = True

    def texts(self, values: Any, offsets: Any) -> Any:
        return Texts(values, offsets)


@functools.cache
def _multiplier() -> Any:
    """With no library to ask, a program makes them."""
    from ._program import compile

    return compile("input count: i64; input step: i64; output multiples = range(count) * step", device="gpu")


class CuPy(Library):
    has_host_arrays = False
    has_gpu_arrays = True

    def __init__(self) -> None:
        self._cupy = importlib.import_module("cupy")
        self._cuda = self._cupy.cuda
        self._gpu_of = attrgetter("data.device_id")
        self.allocate = self._allocate

    def view(self, array: Any, stream: Stream) -> View:
        memory = array.data
        gpu = memory.device_id
        stream.follow(gpu, self._cuda.get_current_stream(gpu).ptr)
        return View(array, memory.ptr, item_of(array.dtype), array.shape, array.strides, gpu)

    def note_write(self, array: Any) -> None:
        pass

    def outline(self, array: int, outline: Outline) -> int | None:
        outline.match(_LAYOUT, array)
        outline.match(self.current_stream, outline.match(self._gpu_of, array))
        return outline.get(attrgetter("data.ptr"), array)

    def current_stream(self, gpu: int) -> int:
        return int(self._cuda.get_current_stream(gpu).ptr)

    def multiples(self, count: int, step: int, gpu: int) -> Any:
        with self._cuda.Device(gpu):
            return self._cupy.arange(count, dtype=np.int64) * step

    def _allocate(self, size: int, gpu: int) -> tuple[Any, int]:
        if self._cuda.runtime.getDevice() != gpu:
            with self._cuda.Device(gpu):
                return self._allocate(size, gpu)
        block = self._cuda.alloc(size)
        return block, block.ptr

    def gpu_column(self, owner: Any, place: int, count: int, scalar: Scalar, gpu: int) -> Any:
        dtype = importlib.import_module("ml_dtypes").bfloat16 if scalar is BF16 else scalar.dtype
        return self._cupy.ndarray((count,), dtype, owner + place if place else owner)


class Torch(Library):
    has_gpu_arrays = True

    def __init__(self) -> None:
        self._torch = torch = importlib.import_module("torch")
        self._dtypes = {name: getattr(torch, scalar.dtype, None) for name, scalar in SCALARS.items()}
        self._scalars = {getattr(torch, name, None): scalar for name, scalar in BY_DTYPE.items()}
        # The public way builds a Python object, which takes as long as a launch.
        self._stream_of = getattr(torch._C, "_cuda_getCurrentRawStream", self.current_stream)
        # A mode, such as a default device, would otherwise run Python code for each attribute of a tensor.
        self._without_modes = torch._C.DisableTorchFunction
        self._plain_types = (torch.Tensor, torch.nn.Parameter)
        self.allocate = self._allocate

    def check(self, array: Any) -> None:
        torch = self._torch
        if torch._C._is_tracing() or torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY):
            raise Misfit("it is being traced, and the trace would keep this call's results as constants")
        if torch._C._functorch.is_functorch_wrapped_tensor(array):
            raise Misfit("it is a PyTorch tracer: a program cannot be called under `vmap`, `grad` or `functionalize`")
        if array.layout is not torch.strided or array.is_nested or not (array.is_cuda or array.is_cpu):
            layout = "nested" if array.is_nested else array.layout
            raise Misfit(f"expected a dense tensor on the CPU or a GPU, found a {layout} one on {array.device}")
        # The address of a wrapper's slice is null plus an offset.
        if array.data_ptr() in (0, array.storage_offset() * array.element_size()) and array.numel() > 0:
            raise Misfit(f"this {type(array).__name__} has no memory of its own; pass the plain tensor that it wraps")

    def view(self, array: Any, stream: Stream) -> View:
        with self._without_modes():
            self.check(array)
            if array.is_neg():
                array = array.resolve_neg()
            gpu = array.get_device()
            if gpu != HOST:
                stream.follow(gpu, self._stream_of(gpu))
            dtype = array.dtype
            strides = _in_bytes(array.stride(), dtype.itemsize)
            return View(array, array.data_ptr(), self._scalars.get(dtype, dtype), array.shape, strides, gpu)

    def note_write(self, array: Any) -> None:
        if array.is_neg() or (array.requires_grad and self._torch.is_grad_enabled()):
            raise Misfit("it is a negated view" if array.is_neg() else "it requires a gradient; use `torch.no_grad()`")
        # A backward pass that has saved its old items must fail.
        self._torch.autograd.graph.increment_version(array)

    def outline(self, array: int, outline: Outline) -> int | None:
        """A tensor that is sparse, nested or a tracer has no strides or no address, so it matches no other."""
        inner, tensor = self._torch._C, self._torch.Tensor
        if outline.answer(type, array) not in self._plain_types or outline.answer(tensor.is_neg, array):
            return None
        for is_watched in inner._is_tracing, inner._len_torch_dispatch_stack, inner._functorch.maybe_current_level:
            if outline.answer(is_watched):
                return None
        gpu = outline.match(tensor.get_device, array)
        on_host = outline.values[gpu] == HOST
        for name in "dtype", "shape", "is_cpu" if on_host else "is_cuda":
            outline.match(attrgetter(name), array)
        if not outline.answer(tensor.is_contiguous, array):
            outline.match(tensor.stride, array)
        if not on_host:
            outline.match(self._stream_of, gpu)
        return outline.get(tensor.data_ptr, array)

    def outline_write(self, array: int, outline: Outline) -> None:
        if outline.answer(attrgetter("requires_grad"), array):
            outline.match(self._torch.is_grad_enabled)
        outline.get(self._torch.autograd.graph.increment_version, array)

    def current_stream(self, gpu: int) -> int:
        return int(self._torch.cuda.current_stream(gpu).cuda_stream)

    def multiples(self, count: int, step: int, gpu: int) -> Any:
        return self._torch.arange(count, device="cpu" if gpu == HOST else gpu) * step

    def _allocate(self, size: int, gpu: int) -> tuple[Any, int]:
        with self._without_modes():
            block = self._torch.empty(size, dtype=self._torch.uint8, device=gpu)
            return block, block.data_ptr()

    def host_column(self, column: "np.ndarray[Any, Any]", scalar: Scalar) -> Any:
        if scalar is BF16:
            return self._torch.from_numpy(column.view(np.int16)).view(self._torch.bfloat16)
        return self._torch.from_numpy(column)

    def gpu_column(self, owner: Any, place: int, count: int, scalar: Scalar, gpu: int) -> Any:
        with self._without_modes():
            if count == 0:
                return owner.new_empty(0, dtype=self._dtypes[scalar.name])
            size = count * scalar.size
            exact = owner if size == owner.numel() else owner.as_strided((size,), (1,), place)
            return exact.view(self._dtypes[scalar.name])


class Jax(Foreign):
    def __init__(self) -> None:
        self._jax = importlib.import_module("jax")

    def check(self, array: Any) -> None:
        jax = self._jax
        if isinstance(array, jax.core.Tracer):
            raise Misfit("it is a JAX tracer: a program cannot be called under `jit`, `grad` or `vmap`")
        if not isinstance(array, jax.Array) or not isinstance(array.dtype, np.dtype):
            raise Misfit(f"expected a dense array of numbers, found a {type(array).__name__}")
        if array.is_deleted():
            raise Misfit("it has been deleted or donated")
        if not array.is_fully_addressable:
            raise Misfit("some of its shards belong to other processes")

    def check_results(self, wide: str) -> None:
        if not self._jax.config.jax_enable_x64:
            raise InputError(
                f"output `{wide}` has 64-bit items, which JAX would cut to 32 bits at their first use; turn on "
                '`jax_enable_x64`, convert them in the script, or use `run(inputs, arrays="numpy")`'
            )

    def unwrap(self, array: Any) -> Any:
        """Gathers shards on one device."""
        self.check(array)
        devices = array.devices()
        if len(devices) == 1:
            return array
        with self._keeping_64_bits():
            return self._jax.device_put(array, min(devices, key=lambda device: device.id))

    def _keeping_64_bits(self) -> contextlib.AbstractContextManager[Any]:
        """Also for the offsets of rows, which are not checked as results are."""
        home = self._jax if hasattr(self._jax, "enable_x64") else importlib.import_module("jax.experimental")
        context: contextlib.AbstractContextManager[Any] = home.enable_x64(True)
        return context

    def host_column(self, column: "np.ndarray[Any, Any]", scalar: Scalar) -> Any:
        with self._keeping_64_bits():
            return self._jax.device_put(super().host_column(column, scalar), self._jax.devices("cpu")[0])

    def multiples(self, count: int, step: int, gpu: int) -> Any:
        device = self._jax.devices("cpu")[0] if gpu == HOST else self._jax.local_devices(backend="gpu")[gpu]
        with self._keeping_64_bits():
            return self._jax.device_put(Library.multiples(self, count, step, gpu), device)

    def gpu_column(self, owner: Any, place: int, count: int, scalar: Scalar, gpu: int) -> Any:
        with self._keeping_64_bits():
            return self._jax.numpy.from_dlpack(
                DeviceArray(owner, place, (count,), scalar, gpu, _is_dropped_when_idle=True)
            )


@functools.lru_cache(maxsize=256)
def _in_bytes(steps: tuple[int, ...], item_bytes: int) -> tuple[int, ...]:
    return tuple(step * item_bytes for step in steps)


def widen_bf16(bits: "np.ndarray[Any, Any]") -> "np.ndarray[Any, Any]":
    return (bits.astype(np.uint32) << 16).view(np.float32)


@functools.cache
def library_named(name: str) -> Library:
    if name == "pyarrow":
        from ._arrow import Arrow

        return Arrow()
    if name in ("pandas", "polars"):
        from ._frames import PandasFrames, PolarsFrames

        return PandasFrames() if name == "pandas" else PolarsFrames()
    kinds = {"numpy": NumPy, "cupy": CuPy, "torch": Torch, "jax": Jax, "dlpack": DLPack}
    if name not in kinds:
        raise InputError(f"there are no arrays called `{name}`, only {', '.join(kinds)}, pandas, polars and pyarrow")
    return kinds[name]()


def _find_library(kind: type) -> Library | None:
    """Nothing if objects of this class are not arrays."""
    if issubclass(kind, Rows):
        return None
    classes = {(base.__module__.partition(".")[0], base.__name__) for base in kind.__mro__}
    packages = {package for package, _ in classes}
    for known in (("numpy", "ndarray"), ("cupy", "ndarray"), ("torch", "Tensor")):
        if known in classes:
            return library_named(known[0])
    if packages & {"jax", "jaxlib"}:
        return library_named("jax")
    if "pyarrow" in packages:
        return library_named("pyarrow")
    if hasattr(kind, "__dlpack__") or hasattr(kind, "__cuda_array_interface__"):
        return FOREIGN
    return _find_reader(kind, packages)


def _find_reader(kind: type, packages: set[str]) -> Library | None:
    from ._tables import ARROW_EXPORTER, DASK, PANDAS

    is_column = hasattr(kind, "__array__") and not hasattr(kind, "columns")
    if "dask" in packages:
        return DASK
    if is_column and "pandas" in packages:
        return PANDAS
    # A table that has `keys` is read by them, which leaves alone the columns that the script does not name.
    if (hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__")) and not hasattr(kind, "keys"):
        return ARROW_EXPORTER
    return library_named("numpy") if is_column else None


library_of: Callable[[type], Library | None] = functools.lru_cache(maxsize=256)(_find_library)
