"""Programs as PyTorch's custom operators, which `torch.compile` and CUDA graphs can hold."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch

from . import _native
from ._errors import InputError
from ._program import Program
from ._rows import Rows, matrix_of
from ._types import Array, Scalar, parse

__all__ = ["op"]

_numbers = itertools.count()


class _Port(NamedTuple):
    """A scalar, or a tensor with so many dimensions."""

    name: str
    scalar: Scalar
    dimensions: int

    @staticmethod
    def of(name: str, spelling: str) -> "_Port":
        type_, dimensions = parse(spelling), 0
        while isinstance(type_, Array) and not type_.is_text and (dimensions == 0 or type_.length is not None):
            type_, dimensions = type_.item, dimensions + 1
        if not isinstance(type_, Scalar):
            raise InputError(f"an operator takes and gives only numbers and tensors, and `{name}` is a `{spelling}`")
        return _Port(name, type_, dimensions)

    def parameter(self, has_default: bool) -> str:
        number = "float" if self.scalar.is_float else "bool" if self.scalar.name == "bool" else "SymInt"
        kind = "Tensor" if self.dimensions else number
        return f"{kind}? {self.name}=None" if has_default else f"{kind} {self.name}"

    def empty(self, shape: list[Any], device: Any) -> Any:
        return torch.empty(shape, dtype=getattr(torch, self.scalar.dtype), device=device)


class _Operator:
    def __init__(self, program: Program) -> None:
        self._program = program
        # The graphs of `torch.compile` refuse a pool that holds anything but tensors that they know.
        program._runner.keep_no_blocks()
        native = program._runner.first_variant
        _, _, inputs, outputs = _native.describe(native)
        self._inputs = [_Port.of(name, spelling) for name, spelling, _ in inputs]
        self._outputs = [_Port.of(name, spelling) for name, spelling, _ in outputs if name]
        self._extents = dict(_native.extents(native))
        if not self._outputs or not any(port.dimensions for port in self._inputs):
            raise InputError("an operator needs an input that is an array, and an output")
        # Only the last parameters can have defaults.
        last_needed = max((i for i, (_, _, has_default) in enumerate(inputs) if not has_default), default=-1)
        parameters = (port.parameter(i > last_needed) for i, port in enumerate(self._inputs))
        results = ", ".join(["Tensor"] * len(self._outputs))
        self.schema = f"({', '.join(parameters)}) -> {results if len(self._outputs) == 1 else f'({results})'}"

    def _named(self, values: tuple[Any, ...]) -> dict[str, Any]:
        return {port.name: value for port, value in zip(self._inputs, values, strict=False) if value is not None}

    def run(self, *values: Any) -> Any:
        device = _device_of(values)
        waits = device.type != "cuda" or not torch.cuda.is_current_stream_capturing()
        out = None if waits else {port.name: port.empty([], device) for port in self._outputs if not port.dimensions}
        results = self._program.run(self._named(values), out=out, wait=waits)
        return _one_or_all([_tensor_of(port, results[port.name], device) for port in self._outputs])

    def foresee(self, *values: Any) -> Any:
        """Empty results. A length that is not plainly an input's is left for the run to find."""
        leaves = list(self._leaves_of(self._named(values)))

        def size(leaf: int | None, constant: int | None) -> Any:
            known = constant if leaf is None else leaves[leaf]
            return torch.library.get_ctx().new_dynamic_size() if known is None else known

        shapes = ([size(*extent) for extent in self._extents[port.name][:-1]] for port in self._outputs)
        return _one_or_all(
            [port.empty(shape, _device_of(values)) for port, shape in zip(self._outputs, shapes, strict=True)]
        )

    def _leaves_of(self, inputs: dict[str, Any]) -> Iterator[Any]:
        for port in self._inputs:
            value = inputs.get(port.name)
            if port.dimensions and value is not None and value.dim() != port.dimensions:
                raise InputError(f"input `{port.name}`: expected {port.dimensions} dimensions, found {value.dim()}")
            yield from value.shape if port.dimensions and value is not None else [None] * port.dimensions
            yield None


def _device_of(values: tuple[Any, ...]) -> Any:
    """As for any run: that of the first tensor on a GPU, or else the CPU."""
    devices = [value.device for value in values if isinstance(value, torch.Tensor)]
    return next((device for device in devices if device.type != "cpu"), torch.device("cpu"))


def _tensor_of(port: _Port, result: Any, device: Any) -> Any:
    if isinstance(result, Rows):
        return matrix_of(result)
    if isinstance(result, torch.Tensor):
        return result
    return port.empty([], device).fill_(int(result.astype("int64")) if port.scalar.unit else result)


def _one_or_all(tensors: list[Any]) -> Any:
    return tensors[0] if len(tensors) == 1 else tuple(tensors)


def op(program: Program, name: str | None = None) -> Callable[..., Any]:
    """Registers `torch.ops.pipec.NAME`, which takes the inputs in order or by name, and gives the outputs in order."""
    operator = _Operator(program)
    registered = torch.library.custom_op(
        f"pipec::{name or f'program_{next(_numbers)}'}", operator.run, mutates_args=(), schema=operator.schema
    )
    registered.register_fake(operator.foresee)
    custom: Callable[..., Any] = registered
    return custom
