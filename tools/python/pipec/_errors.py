"""What the package raises."""


class Error(Exception):
    """The base of the others. Its text is the whole diagnostic."""


class CompileError(Error):
    """The compiler refuses the script."""


class InputError(Error, TypeError, ValueError):
    """A wrong option, or an input that is missing, undeclared or does not fit its type."""


class FileError(Error):
    """A file that is unreadable or damaged, or needs a newer runtime, driver or GPU."""


class DeviceError(Error):
    """There is no GPU to use, or a driver call failed."""


class OutOfMemoryError(Error, MemoryError):
    """The run needs more memory than the device has."""


class RunError(Error):
    """One of the script's checks failed."""


class InternalError(Error):
    """A fault in Pipe itself."""


def from_status(status: int, message: bytes) -> Error:
    """For the native module, which has a `pipec_status`."""
    kinds = {1: CompileError, 2: InputError, 3: FileError, 4: DeviceError, 5: OutOfMemoryError, 6: RunError}
    kinds[7] = InputError  # An array in `out` is too small.
    return kinds.get(status, InternalError)(message.decode(errors="replace"))
