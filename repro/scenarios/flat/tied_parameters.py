"""Tied layers share one view of the flat parameter, and its hook sees the sum of both uses.

The tied weight is stored once. The same view object is bound in both layers, so
their gradients meet at its node before the hook runs.

Docs: https://docs.pytorch.org/docs/stable/tensor_view.html
Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
"""

import torch
from torch import nn


def scenario(device, flat_module):
    tied = nn.Sequential(nn.Linear(1, 1, bias=False), nn.Linear(1, 1, bias=False)).to(device)
    tied[1].weight = tied[0].weight
    net, seen = flat_module(tied), []
    flat = torch.tensor([3.0], device=device, requires_grad=True)

    with net.unflattened_param(flat):
        tied[0].weight.register_hook(lambda grad: seen.append(grad.item()))
        output = tied(torch.tensor([5.0], device=device))  # 5 * w * w
    output.backward()

    assert net.flat.numel() == 1, f"the flat parameter has {net.flat.numel()} entries, expected 1"
    assert seen == [30], f"hook saw {seen}, expected [30]"
    got = output.item(), flat.grad.item()
    assert got == (45, 30), f"output and gradient are {got}, expected (45, 30)"
