"""Jobs that work on each row or each column of a matrix, or of a table."""

from collections.abc import Callable
from typing import Any

import pipec
import torch
from job import COMPILED, EAGER, Job, Size, Tensor, both
from torch.nn import functional


def matrix(height: int, width: int, dtype: Any = torch.float32) -> Callable[[Size], dict[str, Any]]:
    """An input `m` of 2^height rows."""
    return lambda size: {"m": torch.randn(size(height), width, dtype=dtype)}


def softmax(name: str, height: int, width: int, target: tuple[float, str] = (0, EAGER)) -> Job:
    title = f"Softmax, rows of {width:,}"
    return Job(name, title, matrix(height, width), both(lambda m: m.softmax(1)), target, script="softmax")


def rms_norm(x: Tensor, residual: Tensor, gain: Tensor) -> tuple[Tensor, Tensor]:
    hidden = x + residual
    return hidden, functional.rms_norm(hidden, gain.shape, gain, 1e-6)


def rms_norm_inputs(size: Size) -> dict[str, Any]:
    x, residual = (torch.randn(size(15), 5120, dtype=torch.bfloat16) for _ in range(2))
    return {"x": x, "residual": residual, "gain": torch.rand(5120, dtype=torch.bfloat16)}


def ragged_rows(size: Size) -> dict[str, Any]:
    offsets = functional.pad(torch.randint(1, 400, (size(19),)).cumsum(0), (1, 0))
    return {"rows": pipec.Rows(torch.randn(int(offsets[-1])), offsets)}


def unit_vectors(rows: Any) -> Tensor:
    squares = torch.segment_reduce(rows.values.square(), "sum", offsets=rows.offsets, unsafe=True)
    return rows.values / squares.sqrt().repeat_interleave(rows.offsets.diff(), output_size=len(rows.values))


def three_layers_inputs(size: Size) -> dict[str, Any]:
    return {"points": torch.randn(size(20), 16)} | {name: torch.randn(16, 16) for name in "abc"}


def option_prices(s: Tensor, k: Tensor, t: Tensor) -> Tensor:
    spread = 0.3 * t.sqrt()
    d = (torch.log(s / k) + 0.065 * t) / spread
    return s * torch.special.ndtr(d) - k * torch.exp(-0.02 * t) * torch.special.ndtr(d - spread)


def options(size: Size) -> dict[str, Any]:
    ranges = {"s": (5, 30), "k": (1, 100), "t": (0.25, 9.25)}
    return {name: torch.empty(size(27)).uniform_(*bounds) for name, bounds in ranges.items()}


JOBS = [
    softmax("softmax_1024_wide", 18, 1024, (0.98, EAGER)),
    softmax("softmax_32768_wide", 13, 32768, (1.15, COMPILED)),
    softmax("softmax_5_wide", 25, 5),
    Job(
        "softmax_197_wide_f16",
        "Softmax, rows of 197 `f16`",
        matrix(20, 197, torch.float16),
        both(lambda m: m.softmax(1)),
        tolerance=2e-3,
        script="softmax_f16",
    ),
    Job(
        "log_softmax_262144_wide", "Log-softmax, rows of 262,144", matrix(10, 262144), both(lambda m: m.log_softmax(1))
    ),
    Job(
        "layer_norm",
        "Layer norm, rows of 4,096",
        lambda size: {"m": torch.randn(size(16), 4096), "gain": torch.rand(4096)},
        both(lambda m, gain: functional.layer_norm(m, gain.shape, gain)),
        (1.4, EAGER),
    ),
    Job(
        "rms_norm_bf16", "Residual and RMS norm, rows of 5,120 `bf16`", rms_norm_inputs, both(rms_norm), tolerance=1e-2
    ),
    Job(
        "cross_entropy",
        "Cross entropy, rows of 50,257",
        lambda size: {"m": torch.randn(size(12), 50257), "labels": torch.randint(50257, (size(12),))},
        both(lambda m, labels: functional.cross_entropy(m, labels, reduction="none")),
        (1.3, COMPILED),
    ),
    Job("ragged_unit_vectors", "Unit vectors, rows of 1 to 399", ragged_rows, {EAGER: unit_vectors}),
    Job("row_argmax", "Argmax, rows of 1,000", matrix(18, 1000), both(lambda m: m.argmax(1)), (1.1, EAGER)),
    Job(
        "row_cumsum",
        "Cumsum, rows of 4,096",
        lambda size: {"m": torch.rand(size(16), 4096)},
        both(lambda m: m.cumsum(1)),
        (1.5, EAGER),
    ),
    Job(
        "top_50_of_logits", "Top 50, rows of 131,072", matrix(10, 131072), {EAGER: lambda m: m.topk(50)[0]}, (5, EAGER)
    ),
    Job(
        "top_8_of_256_experts",
        "Positions of the top 8, rows of 256",
        matrix(19, 256),
        {EAGER: lambda m: m.topk(8).indices},
        (10, EAGER),
        ties=1e-3,
    ),
    Job("row_median", "Median, rows of 101", matrix(19, 101), {EAGER: lambda m: m.median(1).values}),
    Job("row_quantile", "Quantile, rows of 2,000", matrix(15, 2000), {EAGER: lambda m: m.quantile(0.9, 1)}),
    Job(
        "row_sort",
        "Sort, rows of 300 `i32`",
        lambda size: {"m": torch.randint(1 << 30, (size(18), 300), dtype=torch.int32)},
        {EAGER: lambda m: m.sort(1).values},
    ),
    Job("column_sums", "Sums of 256 columns", matrix(20, 256), both(lambda m: m.sum(0)), (1.1, COMPILED), 1e-3),
    Job(
        "column_variance",
        "Variances of 48 `f64` columns",
        matrix(21, 48, torch.float64),
        both(lambda m: m.var(0, correction=0)),
        tolerance=1e-9,
    ),
    Job(
        "transpose", "Transpose, rows of 16,384", matrix(14, 16384), both(lambda m: m.T.contiguous()), (1.05, COMPILED)
    ),
    Job(
        "matrix_times_vector",
        "Matrix times vector, rows of 8,192",
        lambda size: {"m": torch.randn(size(15), 8192), "v": torch.randn(8192)},
        {EAGER: lambda m, v: m @ v},
        (1, EAGER),
    ),
    Job(
        "small_matrix_product",
        "Rows of 32 times a 32 by 24 matrix",
        lambda size: {"a": torch.randn(size(21), 32), "b": torch.randn(32, 24)},
        {EAGER: lambda a, b: a @ b},
    ),
    Job(
        "three_small_layers",
        "Three layers of 16 by 16",
        three_layers_inputs,
        both(lambda points, a, b, c: (((points @ a.T).relu() @ b.T).relu() @ c.T).relu()),
        (2, EAGER),
    ),
    Job(
        "attention_weights",
        "Attention's weights, 384 keys of 64",
        lambda size: {"queries": torch.randn(size(17), 64), "keys": torch.randn(384, 64)},
        both(lambda queries, keys: (queries @ keys.T / 8).softmax(1)),
    ),
    Job("option_prices", "Black-Scholes prices", options, both(option_prices), (0.95, COMPILED)),
]
