"""Jobs in which an item needs others: those of a window, those around it in a grid, or all those of a table."""

import itertools
from typing import Any

import torch
from job import COMPILED, EAGER, Job, Tensor, both, compiled, cuda_kernel, in_batches
from torch.nn import functional

Points = dict[str, Tensor]

TILED = "A tiled CUDA kernel"
TILE = 256
n_body_kernel = cuda_kernel("n_body", TILE)


def slide(xs: Tensor, taps: Tensor, axis: int) -> Tensor:
    """A sum of shifted views, of which `torch.compile` makes one kernel."""
    count = xs.shape[axis] - len(taps) + 1
    return sum(xs.narrow(axis, start, count) * taps[start] for start in range(len(taps)))


def slide_both_ways(img: Tensor, weights: Tensor) -> Tensor:
    k = len(weights)
    height, width = (length - k + 1 for length in img.shape)
    return sum(img[i : i + height, j : j + width] * weights[i, j] for i, j in itertools.product(range(k), repeat=2))


compiled_slide = compiled(slide)


def convolve(img: Tensor, weights: Tensor) -> Tensor:
    return functional.conv2d(img[None, None], weights[None, None])


def window_sums(xs: Tensor, width: int) -> Tensor:
    totals = functional.pad(xs.cumsum(0, dtype=torch.float64), (1, 0))
    return totals[width:] - totals[:-width]


def rolling_variance(xs: Tensor, width: int) -> Tensor:
    means, mean_squares = (window_sums(terms, width) / width for terms in (xs, xs.double().square()))
    return (mean_squares - means.square()).float()


def rolling_max(xs: Tensor, width: int) -> Tensor:
    """A window is the end of one block of `width` items and the start of the next."""
    blocks = xs.view(-1, width)
    starts, ends = blocks.cummax(1).values, blocks.flip(1).cummax(1).values.flip(1)
    return torch.maximum(ends.flatten()[: len(xs) - width + 1], starts.flatten()[width - 1 :])


def points_of(count: int) -> Points:
    return {axis: torch.rand(count) for axis in "xyz"}


def stacked(points: Points) -> Tensor:
    return torch.stack(list(points.values()), 1)


def squared_distances(rows: Points, columns: Points) -> Tensor:
    return sum((columns[axis] - rows[axis][:, None]) ** 2 for axis in "xyz")


def against_all(reduce: Any, rows: Points, columns: Points) -> Tensor:
    """Eagerly. `cdist` would be quicker, but its matrix product loses the digits that tell near points apart."""

    def batch(part: Tensor) -> Tensor:
        return reduce(squared_distances(dict(zip("xyz", part.T, strict=True)), columns))

    return in_batches(batch, stacked(rows), len(columns["x"]))


def totals_by(labels: Tensor, points: Points, centres: Points) -> list[Tensor]:
    return [torch.bincount(labels, weights, len(centres["x"])).float() for weights in (*points.values(), None)]


def k_means(points: Points, centres: Points) -> list[Tensor]:
    return totals_by(against_all(lambda distances: distances.argmin(1), points, centres), points, centres)


nearest_centres = compiled(lambda points, centres: squared_distances(points, centres).argmin(1))
nearness = compiled(lambda points, queries: -squared_distances(queries, points))


def n_body(bodies: Points) -> Tensor:
    everyone = torch.stack(list(bodies.values()))

    def pull(batch: Tensor) -> Tensor:
        gaps = everyone - batch[:, :, None]
        return (gaps * (gaps.square().sum(1, keepdim=True) + 0.01).rsqrt() ** 3).sum(2)

    return in_batches(pull, everyone.T, everyone.numel()).unbind(1)


def n_body_tiled(bodies: Points) -> Tensor:
    count = len(bodies["x"])
    pull = bodies["x"].new_empty(3, count)
    n_body_kernel(count, count, *bodies.values(), pull)
    return pull.unbind()


JOBS = [
    Job(
        "stencil_2d",
        "Five-point stencil, rows of 16,384",
        lambda size: {"u": torch.randn(size(14) + 2, 16384)},
        both(lambda u: (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4),
        (1.05, COMPILED),
    ),
    Job(
        "convolve_31_taps",
        "Convolution, 31 taps",
        lambda size: {"xs": torch.rand(size(27)), "taps": torch.rand(31)},
        {
            EAGER: lambda xs, taps: convolve(xs[None], taps[None]),
            COMPILED: lambda xs, taps: compiled_slide(xs, taps, 0),
        },
        (2, COMPILED),
    ),
    Job(
        "convolve_5_by_5",
        "Convolution, 5 by 5, rows of 6,000",
        lambda size: {"img": torch.rand(size(13) + 4, 6000), "weights": torch.rand(5, 5)},
        {EAGER: convolve, COMPILED: compiled(slide_both_ways)},
    ),
    Job(
        "blur_both_ways",
        "Blur both ways, 15 taps",
        lambda size: {"img": torch.rand(size(12) + 14, 8192), "taps": torch.rand(15)},
        {
            EAGER: lambda img, taps: convolve(convolve(img, taps[None])[0, 0], taps[:, None]),
            # Compiled apart, so that the first blur is stored and not computed again for each tap of the second.
            COMPILED: lambda img, taps: compiled_slide(compiled_slide(img, taps, 1), taps, 0),
        },
        (2, COMPILED),
    ),
    Job(
        "rolling_mean",
        "Rolling mean of 256",
        lambda size: {"xs": torch.rand(size(26))},
        both(lambda xs: (window_sums(xs, 256) / 256).float()),
        (7, EAGER),
    ),
    Job(
        "rolling_variance",
        "Rolling variance of 60",
        lambda size: {"xs": torch.randn(size(26)), "width": 60},
        both(rolling_variance),
    ),
    Job(
        "rolling_max",
        "Rolling maximum of 1,024",
        lambda size: {"xs": torch.rand(size(26)), "width": 1024},
        {EAGER: rolling_max},
        (6, EAGER),
    ),
    Job(
        "k_means_round",
        "A round of k-means, 256 centres",
        lambda size: {"points": points_of(size(24)), "centres": points_of(256)},
        {
            EAGER: k_means,
            COMPILED: lambda points, centres: totals_by(nearest_centres(points, centres), points, centres),
        },
        (2.5, COMPILED),
        1e-3,
    ),
    Job(
        "n_body",
        "Pull among 131,072 bodies",
        lambda size: {"bodies": points_of(max(size(17), TILE))},
        {EAGER: n_body, TILED: n_body_tiled},
        (1, TILED),
        1e-3,
    ),
    Job(
        "nearest_neighbours",
        "The 10 nearest of 131,072 points",
        lambda size: {"points": points_of(1 << 17), "queries": points_of(size(11))},
        {
            EAGER: lambda points, queries: -against_all(lambda d: d.topk(10, largest=False).values, queries, points),
            COMPILED: lambda points, queries: nearness(points, queries).topk(10).values,
        },
        (6, COMPILED),
    ),
]
