"""Solvers and searches that repeat until they are done, and the irregular primitives that they are made of."""

import functools
from typing import Any

import pipec
import torch
from job import COMPILED, EAGER, Job, Size, Tensor, compiled
from torch.nn import functional

GRAPH = "A CUDA graph that never tests"
RELAXATIONS = 1000


def relax_once(u: Tensor) -> tuple[Tensor, Tensor]:
    new = torch.cat([u[:1], (u[:-2] + u[2:]) / 2, u[-1:]])
    return new, (new - u).abs().max()


fused_relax_once = compiled(relax_once)


def relax(start: Tensor, step: Any = relax_once, tests: bool = True) -> Tensor:
    u = start
    for _ in range(RELAXATIONS):
        u, change = step(u)
        if tests and change < 1e-12:
            break
    return u


@functools.lru_cache(maxsize=1)
def relaxing_graph(start: Tensor) -> Any:
    relax(start, fused_relax_once, tests=False)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        relax(start, fused_relax_once, tests=False)
    return graph


def grid_neighbours(cells: int) -> Tensor:
    """Four for each cell of a square, which at an edge include itself."""
    side = int(cells**0.5)
    numbers = torch.arange(side * side, dtype=torch.float32).view(1, side, side)
    padded = functional.pad(numbers, (1, 1, 1, 1), "replicate")[0].int()
    return torch.stack([padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]], 2).view(-1, 4)


def grid_graph(size: Size) -> dict[str, Any]:
    near = grid_neighbours(size(20))
    return {"neighbours": pipec.Rows(near.flatten(), torch.arange(len(near) + 1) * 4)}


def breadth_first(neighbours: pipec.Rows) -> Tensor:
    near = neighbours.values.view(-1, 4)
    distance, frontier, depth = torch.full_like(near[:, 0], -1), near.new_zeros(1), 0
    distance[0] = 0
    while len(frontier):
        depth += 1
        frontier = near[frontier].flatten()
        frontier = frontier[distance[frontier] < 0].unique()
        distance[frontier] = depth
    return distance


def power_law_rows(rows: int) -> dict[str, Tensor]:
    """About 20 entries each, and a few with very many."""
    lengths = (8 / torch.rand(rows).clamp(min=1e-6) ** 0.6).int().clamp(max=rows)
    offsets = functional.pad(lengths.cumsum(0), (1, 0)).int()
    return {"offsets": offsets, "columns": torch.randint(rows, (int(offsets[-1]),), dtype=torch.int32)}


def sparse_product(size: Size) -> dict[str, Tensor]:
    matrix = power_law_rows(size(22))
    return matrix | {"values": torch.rand(len(matrix["columns"])), "x": torch.rand(size(22))}


@functools.lru_cache(maxsize=1)
def sparse(offsets: Tensor, columns: Tensor, values: Tensor | None = None) -> Tensor:
    values = torch.ones_like(columns, dtype=torch.float32) if values is None else values
    return torch.sparse_csr_tensor(offsets, columns, values, (len(offsets) - 1,) * 2, check_invariants=False)


def diffusion(size: Size) -> dict[str, Tensor]:
    """One implicit step of the flow of heat through a grid."""
    near = grid_neighbours(size(22))
    cells = torch.arange(len(near), dtype=torch.int32)
    return {
        "offsets": torch.arange(len(near) + 1, dtype=torch.int32) * 5,
        "columns": torch.cat([cells[:, None], near], 1).flatten(),
        "values": torch.tensor([4.01, -1, -1, -1, -1]).repeat(len(near)),
        "b": torch.rand(len(near)),
    }


def conjugate_gradients(offsets: Tensor, columns: Tensor, values: Tensor, b: Tensor) -> Tensor:
    matrix, x, r, p = sparse(offsets, columns, values), torch.zeros_like(b), b, b
    error = r @ r
    enough = 1e-10 * error
    while error > enough:
        q = matrix @ p
        step = error / (p @ q)
        x, r = x + step * p, r - step * q
        previous, error = error, r @ r
        p = r + error / previous * p
    return x


def page_rank(offsets: Tensor, columns: Tensor) -> Tensor:
    links, pages = sparse(offsets, columns), len(offsets) - 1
    outgoing = columns.bincount(minlength=pages).clamp(min=1)
    rank = torch.full((pages,), 1 / pages, device=columns.device)
    for _ in range(100):
        previous, rank = rank, 0.15 / pages + 0.85 * (links @ (rank / outgoing))
        if (rank - previous).abs().sum() < 1e-5:
            break
    return rank


def random_edges(size: Size) -> dict[str, Any]:
    ends = torch.randint(size(22), (2, size(22)), dtype=torch.int32)
    return {"nodes": size(22), "left": ends.flatten(), "right": ends.flip(0).flatten()}


def components(nodes: int, left: Tensor, right: Tensor) -> Tensor:
    label, targets = torch.arange(nodes, dtype=torch.int32, device=left.device), left.long()
    while True:
        least = label.scatter_reduce(0, targets, label[right], "amin")
        previous, label = label, least[least]
        if torch.equal(label, previous):
            return label


def random_boxes(size: Size) -> dict[str, Any]:
    corners = torch.rand(2, size(18))
    ends = corners + 0.1 + 0.2 * torch.rand_like(corners)
    names = ("x0", "y0", "x1", "y1", "score")
    return {"boxes": dict(zip(names, [*corners, *ends, torch.randperm(size(18)).float()], strict=True))}


def suppress(boxes: dict[str, Tensor]) -> Tensor:
    rest = torch.stack(list(boxes.values()))[:, boxes["score"].argsort(descending=True)]
    kept = []
    while rest.shape[1] > 0:
        best, rest = rest[:, :1], rest[:, 1:]
        kept.append(best[4])
        shared = (rest[2:4].minimum(best[2:4]) - rest[:2].maximum(best[:2])).clamp(min=0).prod(0)
        either = (best[2:4] - best[:2]).prod(0) + (rest[2:4] - rest[:2]).prod(0) - shared
        rest = rest[:, shared <= 0.25 * either]
    return torch.cat(kept)


def half_of_all(count: int) -> Tensor:
    return (torch.rand(count) < 0.5).nonzero().squeeze(1).int()


JOBS = [
    Job(
        "relax_1000_rounds",
        "1,000 rounds of relaxation, 65,536 items",
        lambda size: {"start": torch.rand(size(16))},
        {
            EAGER: relax,
            COMPILED: functools.partial(relax, step=fused_relax_once),
            GRAPH: lambda start: relaxing_graph(start).replay(),
        },
        (1.3, GRAPH),
        does_less=GRAPH,
    ),
    Job("breadth_first", "Breadth-first search of a grid", grid_graph, {EAGER: breadth_first}, (20, EAGER)),
    Job("conjugate_gradients", "Conjugate gradients", diffusion, {EAGER: conjugate_gradients}, (1, EAGER), 1e-3),
    Job("page_rank", "PageRank", lambda size: power_law_rows(size(22)), {EAGER: page_rank}, (1, EAGER), 1e-3),
    Job("connected_components", "Connected components", random_edges, {EAGER: components}, (1, EAGER)),
    Job("suppress_boxes", "Greedy suppression of boxes", random_boxes, {EAGER: suppress}, (1, EAGER)),
    Job(
        "sparse_matrix_times_vector",
        "Sparse matrix times vector",
        sparse_product,
        {EAGER: lambda offsets, columns, values, x: sparse(offsets, columns, values) @ x},
        (1, EAGER),
    ),
    Job(
        "argsort",
        "Argsort of `f32`",
        lambda size: {"xs": torch.randn(size(27))},
        {EAGER: lambda xs: xs.argsort(stable=True)},
        (1.4, EAGER),
    ),
    Job(
        "scatter",
        "Scatter, where the last write wins",
        lambda size: {
            "dest": torch.zeros(size(26)),
            "at": torch.randperm(size(26), dtype=torch.int32),
            "xs": torch.rand(size(26)),
        },
        {EAGER: lambda dest, at, xs: dest.index_put((at,), xs)},
        (2, EAGER),
    ),
    Job(
        "repeat_by_count",
        "Repeat each item up to 15 times",
        lambda size: {"xs": torch.rand(size(24)), "times": torch.randint(16, (size(24),), dtype=torch.int32)},
        {EAGER: lambda xs, times: xs.repeat_interleave(times)},
        (5, EAGER),
    ),
    Job(
        "intersection",
        "Intersection of sorted sets",
        lambda size: {"a": half_of_all(size(27)), "b": half_of_all(size(27))},
        {EAGER: lambda a, b: a[b[torch.searchsorted(b, a).clamp(max=len(b) - 1)] == a]},
        (5, EAGER),
    ),
]
