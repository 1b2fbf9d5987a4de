"""The GPU and the stream that a run uses."""

import ctypes
import functools

from ._errors import DeviceError
from ._view import HOST, Misfit

_POINTER_DEVICE_ORDINAL = 9


class Stream:
    """Those of the first input that is on a GPU."""

    __slots__ = ("gpu", "handle")

    def __init__(self) -> None:
        self.gpu = HOST
        self.handle = 0

    def follow(self, gpu: int, handle: int | None) -> None:
        """Puts the run after the work so far of an input's stream, which is `None` if there is none to wait for."""
        if self.gpu == HOST:
            self.gpu, self.handle = gpu, handle or 0
        elif gpu != self.gpu:
            raise Misfit(f"it is on GPU {gpu}, and an earlier input is on GPU {self.gpu}")
        elif handle is not None and handle != self.handle:
            _synchronize(gpu, handle)

    def move_to(self, gpu: int, handle: int) -> None:
        """Has the run use another stream, once the inputs are ready."""
        if self.gpu != HOST and handle != self.handle:
            _synchronize(gpu, self.handle)
        self.gpu, self.handle = gpu, handle


@functools.cache
def _driver() -> ctypes.CDLL:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise DeviceError(f"there is no NVIDIA driver ({error})") from None


def _call(function: str, *arguments: object) -> None:
    if status := getattr(_driver(), function)(*arguments):
        raise DeviceError(f"{function} failed (CUDA error {status})")


def gpu_holding(address: int) -> int:
    gpu = ctypes.c_int()
    _call("cuPointerGetAttribute", ctypes.byref(gpu), _POINTER_DEVICE_ORDINAL, ctypes.c_uint64(address))
    return gpu.value


def synchronize_gpu(gpu: int) -> None:
    _call_on(gpu, "cuCtxSynchronize")


def _synchronize(gpu: int, handle: int) -> None:
    _call_on(gpu, "cuStreamSynchronize", ctypes.c_void_p(handle))


def _call_on(gpu: int, function: str, *arguments: object) -> None:
    """Enters the GPU's context, since a default stream is that of whichever context is current."""
    device, context = ctypes.c_int(), ctypes.c_void_p()
    _call("cuDeviceGet", ctypes.byref(device), gpu)
    _call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    _call("cuCtxPushCurrent_v2", context)
    try:
        _call(function, *arguments)
    finally:
        _call("cuCtxPopCurrent_v2", ctypes.byref(context))
        _call("cuDevicePrimaryCtxRelease_v2", device)
