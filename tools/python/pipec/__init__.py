"""Compiles Pipe scripts, and runs them on NumPy, CuPy, PyTorch, JAX and Arrow data.

>>> f = pipec.compile("input xs: [f32]; output total = sum(xs)")
>>> f(xs=[1.5, 2.5])["total"]
4.0
"""

import importlib
from types import ModuleType
from typing import Any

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
    "eval",
    "load",
]
__version__: str = _native.version()


def eval(source: str, /, **inputs: Any) -> Any:
    """Runs a script whose inputs need no declarations. Gives its last line's value, or else its outputs by name."""
    from ._eval import evaluate

    return evaluate(source, inputs)


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext pipec` calls this, to add `%%pipe`."""
    from ._magic import register

    register(shell)


def __getattr__(name: str) -> ModuleType:
    # These need packages that are optional, and slow to import.
    if name in ("dask", "torch"):
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
