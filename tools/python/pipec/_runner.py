"""Runs a program on the caller's values."""

from __future__ import annotations

import functools
import math
import os
import sys
import threading
import time
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any

from . import _native
from ._destinations import add_destination, arrays_in, filler, note_writes, places_of, port_of_output
from ._errors import InputError
from ._inputs import Adapts, Arguments, Binder, Port, input_binder, state_binder
from ._libraries import Library, library_named
from ._outputs import Builders, show
from ._plain import scalar_reader
from ._shortcuts import Shortcuts
from ._types import Scalar, Type, declared, has_wide_columns, leaves_of, parse
from ._unfinished import Unfinished
from ._variants import Variants
from ._view import HOST, Misfit, View

#: Each keeps the memory of its last run, unless that came from the caller's library.
_MOST_LANES = 16
#: The bytes of a memory limit for each text of a dictionary that stays coded.
_ROOM_PER_TEXT = 1024

#: The ports for a split script's state. It is given and taken as the bytes of each leaf, so that no bit of it depends
#: on a library of arrays, on a device, or on Python's numbers.
_STATES = ("$state", "$before", "$left", "$right")

#: The results' library and GPU, the run's GPU and stream, the inputs' layouts, the outputs that have arrays, and
#: whether the run waits.
_Key = tuple[Library, int, int, int, str, tuple[str, ...], bool]

#: Asking `threading` for it would add a thirtieth to a small call.
_main_thread = threading.main_thread().ident
os.register_at_fork(after_in_child=lambda: globals().update(_main_thread=threading.get_ident()))


class _Lane:
    """What runs have in common when they use the same code and stream, and give the same kind of arrays."""

    def __init__(self, program: _native.Program, key: _Key) -> None:
        library, gpu, _, self._stream, _, given, waits = key
        self.program = program
        self.library = library
        self._allocate = None if gpu == HOST else library.allocate
        _, self.gpu, _, outputs = _native.describe(program)
        self.outputs = [(name, parse(spelling)) for name, spelling, _ in outputs]
        builders = Builders(library, gpu)
        #: An output that has an array has a filler in place of a builder.
        self.builders: list[tuple[str, Any]] = []
        for name, type_ in self.outputs:
            if name in given:
                builders.places += bytes(places_of(type_, waits))
                self.builders.append((name, filler(type_)))
            elif name:
                self.builders.append((name, builders.state(type_) if name in _STATES else builders.value(type_)))
        self.places = bytes(builders.places)
        #: As many as there have been threads at once.
        self.idle_calls: list[_native.Call] = []
        #: Where a call goes after a run.
        self.calls = self.idle_calls

    def build(self, out: Mapping[str, Any], leaves: list[Any]) -> dict[str, Any]:
        rest, results = iter(leaves), {}
        for name, build in self.builders:
            try:
                results[name] = build(out[name], rest, ()) if name in out else build(rest)
            except Misfit as misfit:
                raise InputError(f"output `{name}`: {misfit}") from None
        return results

    def add_destinations(self, out: Mapping[str, Any], arguments: Arguments) -> None:
        for name, type_ in self.outputs:
            try:
                if name in out:
                    arguments.starts[port_of_output(name)] = len(arguments.leaves)
                    add_destination(type_, out[name], arguments, self.gpu != HOST)
                else:
                    arguments.leaves += [None] * len(leaves_of(type_))
            except Misfit as misfit:
                raise InputError(f"output `{name}`: {misfit}") from None

    def create_call(self, keeps_blocks: bool) -> _native.Call:
        outputs = self.outputs
        return _native.create_call(
            self.program, self._stream, self._allocate, keeps_blocks, lambda i, leaves: show(outputs[i][1], leaves)
        )


def _input(name: str, type_: Type, has_default: bool, adapts: Adapts) -> tuple[str, Binder, list[None] | None]:
    """With the leaves that leave it unset, if it may be."""
    bind = state_binder(type_) if name in _STATES else input_binder(type_, Port(name, adapts))
    return name, bind, [None] * len(leaves_of(type_)) if has_default else None


def _takes_steps(gpu: int, matrix: View, span: View) -> bool:
    """Not if the span would be copied to the GPU, with more gaps than items."""
    return gpu == HOST or matrix.gpu != HOST or span.shape[0] <= 2 * math.prod(matrix.shape)


class Runner:
    def __init__(self, program: _native.Program, load_on: Callable[[int], _native.Program], adapts: Adapts) -> None:
        self._device, self._gpu, inputs, outputs = _native.describe(program)
        self.first_variant = program
        self._variants = Variants(program, load_on, adapts)
        self._output_names = [name for name, _, _ in outputs if name]
        self._keeps_blocks = True
        self._unfinished: Unfinished | None = None
        self._takes_steps = functools.partial(_takes_steps, self._gpu) if adapts is Adapts.TO_ALL else None
        self._spellings = {name: declared(spelling) for name, spelling, _ in inputs}
        self._inputs = [_input(name, parse(self._spellings[name]), optional, adapts) for name, _, optional in inputs]
        arrays = {name: parse(spelling) for name, spelling, _ in outputs if name and name not in _STATES}
        self._wide = next((name for name, type_ in arrays.items() if has_wide_columns(type_)), None)
        self._lanes: dict[_Key, _Lane] = {}
        types = {name: parse(spelling) for name, spelling in self._spellings.items() if name not in _STATES}
        scalars = {name: type_ for name, type_ in types.items() if isinstance(type_, Scalar)}
        self._shortcuts = Shortcuts({name: scalar_reader(scalar) for name, scalar in scalars.items()})

    def run(
        self,
        inputs: Mapping[str, Any],
        arrays: str | None,
        memory_limit: int,
        stats: MutableMapping[str, Any] | None = None,
        out: Mapping[str, Any] | None = None,
        waits: bool = True,
    ) -> dict[str, Any]:
        out = out or {}
        settings = arrays, memory_limit, waits
        known = _native.follow_shortcuts(self._shortcuts.tree, settings, inputs, out)
        # What holds the inputs' memory must outlive the run.
        lane, leaves, _holder = known or self._prepare(settings, inputs, out)
        if self._wide:
            lane.library.check_results(self._wide)
        if waits and self._unfinished:
            self._unfinished.wait()
        try:
            call = (lane.calls or lane.idle_calls).pop()
        except IndexError:
            call = lane.create_call(self._keeps_blocks)
        build = functools.partial(lane.build, out)
        # No other thread gets a KeyboardInterrupt.
        is_main = threading.get_ident() == _main_thread
        start = 0.0 if stats is None else time.perf_counter()
        try:
            results: dict[str, Any] = _native.run(call, leaves, lane.places, build, is_main, memory_limit, waits)
            if stats is not None:
                stats.update(_native.stats(call), device=self._device, run_ms=1000 * (time.perf_counter() - start))
        finally:
            if not waits and _native.is_recorded(call):
                self._unfinished_runs().capture(call, lane.gpu)
            else:
                lane.calls.append(call)
        return results

    def keep_no_blocks(self) -> None:
        """From now on holds none of a library's memory between runs, not even for a graph."""
        self._keeps_blocks, self._lanes = False, {}
        self._shortcuts.clear()

    def wait(self) -> None:
        if self._unfinished:
            self._unfinished.wait()

    def _unfinished_runs(self) -> Unfinished:
        if not self._unfinished:
            # Another thread may be making one too.
            self._unfinished = vars(self).setdefault("_first_unfinished", Unfinished(self))
        return self._unfinished

    def _prepare(
        self, settings: tuple[str | None, int, bool], inputs: Mapping[str, Any], out: Mapping[str, Any]
    ) -> tuple[_Lane, list[Any], Arguments]:
        arrays, memory_limit, waits = settings
        if memory_limit:
            # Only a dense array can be cut into chunks, and a dictionary never is.
            arguments = self.bind(inputs, Arguments(None, memory_limit // _ROOM_PER_TEXT))
        else:
            arguments = self.bind(inputs, Arguments(self._takes_steps, sys.maxsize))
        if out:
            self._follow(out, arguments)
        library, gpu = arguments.library, arguments.gpu
        if arrays is not None or library is None:
            library, gpu = self._choose(arrays or "numpy", arguments)
        key = (library, gpu, arguments.gpu, arguments.handle, arguments.layouts, tuple(out), waits)
        lane = self._lanes.get(key) or self._add_lane(key)
        if out:
            lane.add_destinations(out, arguments)
            try:
                note_writes(out.values())
            except Misfit as misfit:
                raise InputError(f"an array in `out`: {misfit}") from None
        if library.allocate is None or (library is arguments.library and arrays is None):
            self._shortcuts.add((settings, inputs, out), arguments, lane)
        return lane, arguments.leaves, arguments

    def bind(self, inputs: Mapping[str, Any], arguments: Arguments) -> Arguments:
        for name in inputs:
            if name not in self._spellings:
                others = ", ".join(f"`{other}`" for other in self._spellings)
                raise InputError(f"the script has no input `{name}`, {f'only {others}' if others else 'nor any other'}")
        for name, bind, unset in self._inputs:
            if name in inputs:
                arguments.starts[name] = len(arguments.leaves)
                try:
                    bind(inputs[name], arguments)
                except Misfit as misfit:
                    raise InputError(f"input `{name}{misfit.path}`: {misfit}") from None
            elif unset is not None:
                arguments.leaves += unset
            else:
                raise InputError(f"input `{name}` is missing: give a `{self._spellings[name]}` as {name}=VALUE")
            if self._gpu == HOST != arguments.gpu:
                raise InputError(f"input `{name}` is on a GPU, and the program was compiled for the {self._device}")
        return arguments

    def _follow(self, out: Mapping[str, Any], arguments: Arguments) -> None:
        """These arrays have their say in the run's stream and library too."""
        for name, value in out.items():
            if name not in self._output_names:
                raise InputError(f"the script has no output `{name}`, only `{'`, `'.join(self._output_names)}`")
            try:
                for array in arrays_in(value):
                    arguments.open(array)
            except Misfit as misfit:
                raise InputError(f"output `{name}`: {misfit}") from None
            if self._gpu == HOST != arguments.gpu:
                raise InputError(f"output `{name}` is on a GPU, and the program was compiled for the {self._device}")

    def _choose(self, arrays: str, arguments: Arguments) -> tuple[Library, int]:
        """The library that was asked for, and where its results go: where the program runs, if it has arrays there."""
        library = library_named(arrays)
        if library.has_gpu_arrays and self._gpu != HOST:
            gpu = self._gpu if arguments.gpu == HOST else arguments.gpu
            if library.allocate is not None:
                # The library's memory is for use on its own current stream.
                arguments.move_to(gpu, library.current_stream(gpu))
            return library, gpu
        if not library.has_host_arrays:
            raise InputError(f"{arrays} has arrays only on a GPU, and the program was compiled for the {self._device}")
        return library, HOST

    def _add_lane(self, key: _Key) -> _Lane:
        _, _, inputs_gpu, _, layouts, _, waits = key
        lane = _Lane(self._variants.get(self._gpu if inputs_gpu == HOST else inputs_gpu, layouts), key)
        if not waits:
            lane.calls = self._unfinished_runs().started_from(lane.idle_calls, lane.gpu)
        # They may hold the lane that is dropped.
        self._shortcuts.clear()
        # A new table, since other threads may be reading this one.
        self._lanes = dict([*self._lanes.copy().items(), (key, lane)][-_MOST_LANES:])
        return lane
