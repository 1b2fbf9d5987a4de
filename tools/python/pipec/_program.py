"""Compiling, loading and pickling programs."""

from __future__ import annotations

import functools
import os
import re
import threading
from collections.abc import Iterable, Mapping, MutableMapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from . import _native
from ._errors import FileError, InputError
from ._toolkit import offer_toolkit

if TYPE_CHECKING:
    from ._inputs import Adapts

Device = Literal["auto", "gpu", "cpu", "sim"]
Arrays = Literal["numpy", "cupy", "torch", "jax", "pyarrow", "pandas", "polars", "dlpack"]
Stage = Literal["ir", "fused", "plan", "llvm", "ptx", "explain", "dot"]

_CURRENT_GPU = -1


class _Recipe(NamedTuple):
    """All that another process, or another GPU, needs to make the same program."""

    text: bytes
    path: bytes
    #: `None` for a compiled file.
    options: str | None
    #: Tells this program from a later one of the same text, whose imports may have changed.
    identity: bytes
    #: In bytes, or 0 for none.
    memory_limit: int = 0
    #: Of a split script.
    part: str | None = None

    @property
    def adapts(self) -> Adapts:
        """The parts of a script must agree on their state, which would change with any layout but codes."""
        from ._inputs import Adapts

        if self.options is None or self.part not in (None, "chunk"):
            return Adapts.TO_NONE
        return Adapts.TO_CODES if self.part else Adapts.TO_ALL

    def make(self, gpu: int) -> _native.Program:
        if self.options is None:
            return _native.load(self.text, gpu)
        from ._variants import FIRST_GUESS

        offer_toolkit()
        return _native.compile(self.text, self.path, f"{self.options} --gpu={gpu} {FIRST_GUESS * (not self.part)}")

    def script_options(self) -> str:
        if self.options is None:
            raise InputError("a compiled file cannot be split; that needs the script")
        return self.options

    def parts(self, large: Iterable[str]) -> list[_Recipe]:
        """Chunk, combine and finish, for those inputs in chunks."""
        options = " ".join([self.script_options(), *(f"--split={name}" for name in large), "--part="])
        parts = "chunk", "combine", "finish"
        return [self._replace(options=options + part, memory_limit=0, part=part) for part in parts]

    def emit(self, stage: Stage) -> str:
        """Of a script. It takes no GPU, whichever device the program is for."""
        flags = [flag for flag in (self.options or "").split(" ") if not flag.startswith(("--device=", "--seed="))]
        return _native.emit(self.text, self.path, " ".join([*flags, f"--emit={stage}"])).decode(errors="replace")


class Program:
    """A compiled script. Any number of threads may call it at once, and it can be pickled."""

    def __init__(self, recipe: _Recipe) -> None:
        # The `pipec` command imports this module too, and should not wait for NumPy.
        from ._runner import Runner
        from ._types import declared

        program = recipe.make(_CURRENT_GPU)
        device, _, inputs, outputs = _native.describe(program)
        #: "gpu", "cpu" or "sim".
        self.device: str = device
        #: The type of each input, as a script spells it.
        self.inputs: Mapping[str, str] = MappingProxyType({name: declared(spelling) for name, spelling, _ in inputs})
        #: The type of each output.
        self.outputs: Mapping[str, str] = MappingProxyType(
            {name: declared(type_) for name, type_, _ in outputs if name}
        )
        self._recipe = recipe
        self._runner = Runner(program, recipe.make, recipe.adapts)

    def __call__(self, /, **inputs: Any) -> dict[str, Any]:
        """Runs the script to its end, and gives its outputs by name, in the inputs' kind of array."""
        return self._runner.run(inputs, None, self._recipe.memory_limit)

    def run(
        self,
        inputs: Mapping[str, Any],
        *,
        out: Mapping[str, Any] | None = None,
        wait: bool = True,
        arrays: Arrays | None = None,
        memory_limit: int | str | None = None,
        stats: MutableMapping[str, Any] | None = None,
    ) -> dict[str, Any]:
        """Like a call, with a choice of the library whose arrays come back, and of a limit for this run alone.

        `out` has arrays for outputs to be written into. Without `wait`, the run is only queued on the current stream,
        and a failure is raised by the program's next wait. `stats` is filled with the run's statistics.
        """
        limit = self._recipe.memory_limit if memory_limit is None else _bytes(memory_limit)
        return self._runner.run(inputs, arrays, limit, stats, out, wait)

    def wait(self) -> None:
        """Waits for the runs that did not, and for the graphs that hold any, and raises their first failure."""
        self._runner.wait()

    def explain(self, *, dot: bool = False) -> str:
        """What `pipec explain` prints: the script's passes on a GPU, and what each reads and writes."""
        if self._recipe.options is None:
            raise InputError("a compiled file cannot be explained; that needs the script")
        return self._recipe.emit("dot" if dot else "explain")

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._recipe,)

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(map(": ".join, ports.items())) for ports in (self.inputs, self.outputs))
        return f"<pipec.Program ({inputs}) -> ({outputs}) on the {self.device}>"


class _Restored:
    """Threads that ask while another compiles wait for its program."""

    def __init__(self, recipe: _Recipe) -> None:
        self._recipe = recipe
        self._compiling = threading.Lock()
        self._program: Program | None = None

    def get(self) -> Program:
        with self._compiling:
            self._program = self._program or Program(self._recipe)
            return self._program


_recently_restored = functools.lru_cache(maxsize=64)(_Restored)
_looking_up = threading.Lock()


def _unlock_in_child() -> None:
    """The threads that held the locks are not in a forked child."""
    global _looking_up
    _looking_up = threading.Lock()
    _recently_restored.cache_clear()


os.register_at_fork(after_in_child=_unlock_in_child)


def _restore(recipe: _Recipe) -> Program:
    """A worker that is sent a program with each task compiles it once."""
    with _looking_up:
        restored = _recently_restored(recipe)
    return restored.get()


def _flags(
    fuse: bool, fast_math: bool, debug: bool, tune: Mapping[str, int] | None, cache: bool, **values: object
) -> str:
    """As the command line and the C API spell them."""
    switches = {"--no-fuse": not fuse, "--fast-math": fast_math, "--debug": debug, "--no-cache": not cache}
    flags = [flag for flag, is_set in switches.items() if is_set]
    flags += [f"--tune={name}={value}" for name, value in (tune or {}).items()]
    flags += [f"--{name}={value}" for name, value in values.items() if value is not None]
    for flag in flags:
        if len(flag.split()) > 1:
            raise InputError(f"an option cannot have a space in it: `{flag}`")
    return " ".join(flags)


def _spelled(value: Any) -> str:
    """As a script would write it. A dtype of NumPy's or PyTorch's stands for its scalar type."""
    from ._types import BY_DTYPE

    if isinstance(value, list | tuple):
        return ("[{}]" if isinstance(value, list) else "({})").format(", ".join(map(_spelled, value)))
    if isinstance(value, str) or type(value).__name__ == "datetime64":
        return str(value)
    name = value.__name__ if isinstance(value, type) else str(value).removeprefix("torch.")
    if name in BY_DTYPE:
        return BY_DTYPE[name].name
    if hasattr(value, "tolist") and not isinstance(value, type):
        return _spelled(value.tolist())
    return name.lower() if isinstance(value, bool) else name


def _param_flags(params: Mapping[str, Any] | None) -> str:
    settings = (f"{name}={_spelled(value)}" for name, value in sorted((params or {}).items()))
    return "".join(" -D " + re.sub(r"(\W)", r"\\\1", setting) for setting in settings)


def _bytes(memory_limit: int | str | None) -> int:
    if memory_limit is None:
        return 0
    if size := _native.parse_size(str(memory_limit).encode(errors="replace")):
        return size
    raise InputError(f"memory_limit: expected a size like 4096, '64M' or '1.5G', found {memory_limit!r}")


def _encode(source: str | bytes) -> bytes:
    if not isinstance(source, str | bytes):
        raise InputError(f"expected a script's text, found a {type(source).__name__}; `pipec.load` takes a path")
    return source.encode(errors="surrogatepass") if isinstance(source, str) else source


def compile(
    source: str | bytes,
    *,
    path: str | os.PathLike[str] = "<source>",
    params: Mapping[str, Any] | None = None,
    device: Device = "auto",
    fuse: bool = True,
    fast_math: bool = False,
    debug: bool = False,
    tune: Mapping[str, int] | None = None,
    seed: int = 0,
    cache: bool = True,
    memory_limit: int | str | None = None,
) -> Program:
    """Compiles a script's text. Messages show `path`, and imports are found relative to it."""
    options = _flags(fuse, fast_math, debug, tune, cache, device=device, seed=seed) + _param_flags(params)
    return Program(_Recipe(_encode(source), os.fsencode(path), options, os.urandom(16), _bytes(memory_limit)))


def load(path: str | os.PathLike[str], **options: Any) -> Program:
    """Compiles the script in a file, with the options of `compile`, or loads a compiled .ptx file."""
    try:
        with open(path, "rb") as file:
            text = file.read()
    except OSError as error:
        raise FileError(f"cannot read {os.fspath(path)}: {error.strerror}") from error
    if not os.fspath(path).endswith(".ptx"):
        return compile(text, path=os.path.abspath(path), **options)
    memory_limit = _bytes(options.pop("memory_limit", None))
    if options not in ({}, {"device": "auto"}, {"device": "gpu"}):
        raise InputError(f"{os.fspath(path)} is compiled for a GPU; other options and devices need the script")
    return Program(_Recipe(text, os.fsencode(path), None, os.urandom(16), memory_limit))


def emit(
    source: str | bytes,
    stage: Stage = "ptx",
    *,
    path: str | os.PathLike[str] = "<source>",
    params: Mapping[str, Any] | None = None,
    arch: str | None = None,
    fuse: bool = True,
    fast_math: bool = False,
    debug: bool = False,
    tune: Mapping[str, int] | None = None,
    cache: bool = True,
) -> str:
    """Gives what `pipec compile --emit STAGE` prints, with no need of a GPU."""
    offer_toolkit()
    options = _flags(fuse, fast_math, debug, tune, cache, emit=stage, arch=arch) + _param_flags(params)
    return _native.emit(_encode(source), os.fsencode(path), options).decode()
