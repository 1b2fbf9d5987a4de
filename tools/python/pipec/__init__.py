"""Compiles Pipe scripts, and runs them on NumPy, CuPy, PyTorch, JAX and Arrow data.

>>> f = pipec.compile("input xs: [f32]; output total = sum(xs)")
>>> f(xs=[1.5, 2.5])["total"]
4.0
"""

import importlib
from types import ModuleType

from . import _native
from ._errors import CompileError, DeviceError, Error, FileError, InputError, InternalError, OutOfMemoryError, RunError
from ._program import Program, compile, emit, load
from ._rows import Rows

__all__ = [
    "CompileError",
    "DeviceError",
    "Error",
    "FileError",
    "InputError",
    "InternalError",
    "OutOfMemoryError",
    "Program",
    "Rows",
    "RunError",
    "compile",
    "emit",
    "load",
]
__version__: str = _native.version()


def __getattr__(name: str) -> ModuleType:
    # Dask is optional, and slow to import.
    if name == "dask":
        return importlib.import_module(".dask", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
