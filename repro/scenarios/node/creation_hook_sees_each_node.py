"""node_creation_hook is called once for each node made inside it, and for no other.

A leaf's accumulator counts when it is created, not when it is reused.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.node_creation_hook
"""

import torch
from torch.autograd.graph import node_creation_hook


def scenario(device):
    x = torch.ones(1, device=device, requires_grad=True)
    names = []

    with node_creation_hook(lambda node: names.append(type(node).__name__)):
        y = x.sin()
        z = x.cos()
        x.detach().tan()
    (y + z).exp()

    expected = ["AccumulateGrad", "SinBackward0", "CosBackward0"]
    assert names == expected, f"the hook saw {names}, expected {expected}"
