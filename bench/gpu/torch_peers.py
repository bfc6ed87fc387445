"""What PyTorch measures: cuBLAS's rate in float64, and the forecaster's tutorial recipe.

Usage: DEVICE dgemm, or DEVICE train BATCH. It prints one JSON object.
"""

import json
import math
import sys
import time
from collections.abc import Callable

import torch
from torch import nn

CONTEXT, HORIZON, HIDDEN = 336, 24, (96, 48)


def rate(work: Callable[[], object], count: int) -> float:
    def seconds(count: int) -> float:
        began = time.perf_counter()
        for _ in range(count):
            work()
        if torch.get_default_device().type == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter() - began

    seconds(3)
    return count / seconds(count)


def dgemm(size: int) -> dict[str, float]:
    matrix = torch.randn(size, size, dtype=torch.float64)
    return {"flops": 2 * size**3 * rate(lambda: matrix @ matrix, 10)}


def student_t_loss(
    y: torch.Tensor, nu: torch.Tensor, mu: torch.Tensor, sigma: torch.Tensor
) -> torch.Tensor:
    """torch.distributions.StudentT waits for the card as it is made, so no graph can hold it."""
    constant = torch.lgamma(nu / 2) - torch.lgamma((nu + 1) / 2) + torch.log(nu * math.pi) / 2
    return constant + torch.log(sigma) + (nu + 1) / 2 * torch.log1p(((y - mu) / sigma) ** 2 / nu)


def train(batch: int, has_graphs: bool) -> dict[str, float]:
    """Steps a second, with one gather a batch, no checks and the fused Adam."""
    body = nn.Sequential(
        nn.Linear(CONTEXT, HIDDEN[0]), nn.ReLU(), nn.Linear(HIDDEN[0], HORIZON * HIDDEN[1])
    )
    head = nn.Linear(HIDDEN[1], 3)
    weights = [*body.parameters(), *head.parameters()]
    optimiser = torch.optim.Adam(weights, fused=True, capturable=has_graphs)
    windows = (1 + torch.rand(321, 2000)).unfold(1, CONTEXT + HORIZON, 1)

    def step() -> None:
        chosen = windows[tuple(torch.randint(size, (batch,)) for size in windows.shape[:2])]
        past, future = chosen[:, :CONTEXT], chosen[:, CONTEXT:]
        scale = past.abs().mean(1, keepdim=True)
        nu, mu, sigma = head(body(past / scale).view(batch, HORIZON, -1)).unbind(2)
        nu, sigma = 2 + nn.functional.softplus(nu), nn.functional.softplus(sigma)
        optimiser.zero_grad()
        student_t_loss(future, nu, mu * scale, sigma * scale).mean().backward()
        optimiser.step()

    if not has_graphs:
        return {"eager": rate(step, 50)}
    torch.cuda.synchronize()  # Another stream will not wait for the weights.
    with torch.cuda.stream(torch.cuda.Stream()):  # A capture must be warmed up off the main stream.
        eager = rate(step, 500)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return {"eager": eager, "graphs": rate(graph.replay, 2000)}


def main() -> None:
    device, _, *batch = sys.argv[1:]
    torch.set_default_device(device)
    is_gpu = device == "cuda"
    print(json.dumps(train(int(batch[0]), is_gpu) if batch else dgemm(8192 if is_gpu else 256)))


if __name__ == "__main__":
    main()
