"""Backward calls under one GraphExecGroup share a single recomputation of a checkpoint.

They must cover separate parts of the graph: here, one output each.

Docs: https://docs.pytorch.org/docs/2.14/checkpoint.html
Needs: torch.utils.checkpoint.GraphExecGroup
"""

import torch
from torch.utils.checkpoint import GraphExecGroup, checkpoint


def scenario(device):
    a = torch.tensor([3.0], device=device, requires_grad=True)
    b = torch.tensor([2.0], device=device, requires_grad=True)
    runs = []

    def block(a, b):
        runs.append("run")
        return a**2, b**3

    square, cube = checkpoint(block, a, b, use_reentrant=False)
    with GraphExecGroup():
        square.backward()
        cube.backward()

    got = len(runs)
    assert got == 2, f"the number of runs is {got}, expected 2"
    got = a.grad.item(), b.grad.item()
    assert got == (6, 12), f"the gradients are {got}, expected (6, 12)"
