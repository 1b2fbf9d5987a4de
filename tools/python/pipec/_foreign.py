"""DLPack and the CUDA array interface, in both directions."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _native
from ._stream import Stream, gpu_holding
from ._types import BF16, SCALARS, Scalar
from ._view import HOST, Misfit, View, dense_strides, item_of

_CPU, _CUDA, _CUDA_HOST, _CUDA_MANAGED = 1, 2, 3, 13
#: Both protocols forbid 0.
_LEGACY_STREAM = 1


def _export(array: Any, request: dict[str, int]) -> object:
    try:
        try:
            return array.__dlpack__(max_version=(1, 0), **request)
        except TypeError:
            return array.__dlpack__(**request)
    except (BufferError, RuntimeError, TypeError) as error:
        raise Misfit(f"its library cannot share it: {error}") from None


def view_of_dlpack(array: Any, stream: Stream) -> View:
    device, gpu = array.__dlpack_device__()
    if device in (_CUDA, _CUDA_MANAGED):
        stream.follow(gpu, None)
        request = {"stream": stream.handle or _LEGACY_STREAM}
    elif device in (_CPU, _CUDA_HOST):
        gpu, request = HOST, {}
    else:
        raise Misfit(f"it is neither on the CPU nor on a CUDA GPU, but on DLPack's device type {int(device)}")
    capsule = _export(array, request)
    # The capsule is never marked as used, so it frees the tensor itself once the view is gone.
    address, size, name, shape, steps = _native.read_dlpack(capsule)
    strides = dense_strides(shape, size) if steps is None else tuple(size * step for step in steps)
    return View(capsule, address, SCALARS.get(name, name), shape, strides, gpu)


def view_of_cuda_interface(array: Any, stream: Stream) -> View:
    interface = array.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise Misfit("it has a mask, and Pipe has no value for a missing item")
    dtype = np.dtype(interface["typestr"])
    if dtype.kind == "V" and "descr" in interface:
        dtype = np.dtype(interface["descr"])
    address, shape = interface["data"][0], tuple(interface["shape"])
    # An empty array has no address to ask about.
    gpu = gpu_holding(address) if address else HOST
    if address:
        stream.follow(gpu, interface.get("stream"))
    strides = tuple(interface.get("strides") or dense_strides(shape, dtype.itemsize))
    return View(array, address, item_of(dtype), shape, strides, gpu)


@dataclass(frozen=True, eq=False)
class DeviceArray:
    """A result on a GPU, for any library to take without a copy. It is complete, so no stream need wait for it."""

    _owner: object
    _address: int
    shape: tuple[int, ...]
    _scalar: Scalar
    _gpu: int
    #: Whether the library that takes it drops it only once all work on it is done.
    _is_dropped_when_idle: bool = False

    def __repr__(self) -> str:
        return f"<{' x '.join(map(str, self.shape))} items of {self._scalar} on GPU {self._gpu}>"

    def __len__(self) -> int:
        return self.shape[0]

    def reshape(self, shape: tuple[int, ...]) -> "DeviceArray":
        if min(shape) < 0 or math.prod(shape) != math.prod(self.shape):
            raise ValueError(f"an array of shape {self.shape} cannot take the shape {shape}")
        return replace(self, shape=tuple(shape))

    def _shared_address(self) -> int:
        if not self._is_dropped_when_idle:
            _native.note_shared(self._owner)
        return self._address

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CUDA, self._gpu

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("a result can be shared on its GPU, but not copied")
        return _native.make_dlpack(self._owner, self._shared_address(), self.shape, self._scalar.name, self._gpu)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self._scalar is BF16:
            raise AttributeError("the CUDA array interface has no bf16")
        data = (self._shared_address() if all(self.shape) else 0, False)
        return {"version": 3, "typestr": self._scalar.storage.str, "shape": self.shape, "data": data}
