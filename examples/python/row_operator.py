"""A model with a row-wise Pipe operator, which `torch.compile` compiles whole and, on a GPU, captures in a graph."""

import pipec
import pipec.torch
import torch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
SOURCE = """
input rows: [[f32; w]; h]
output centred: [[f32; w]; h] = rows |> map(row => (row - mean(row)) / (max(row) - min(row)) |> f32)
"""

centre = pipec.torch.op(pipec.compile(SOURCE, device="gpu" if DEVICE == "cuda" else "cpu"))
layer = torch.nn.Linear(64, 256, device=DEVICE)


def forward(batch: torch.Tensor) -> torch.Tensor:
    return torch.relu(centre(layer(batch)))


model = torch.compile(forward, fullgraph=True, mode="reduce-overhead")
with torch.no_grad():
    # The third call replays the graph.
    for _ in range(3):
        batch = torch.randn(32, 64, device=DEVICE)
        rows = layer(batch)
        expected = torch.relu((rows - rows.mean(1, True)) / (rows.amax(1, True) - rows.amin(1, True)))
        torch.testing.assert_close(model(batch), expected)
print("the model agrees with PyTorch")
