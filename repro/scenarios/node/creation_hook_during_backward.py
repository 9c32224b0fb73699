"""node_creation_hook also sees the nodes that backward makes under create_graph=True.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.node_creation_hook
"""

import torch
from torch.autograd.graph import node_creation_hook


def scenario(device):
    x = torch.ones(1, device=device, requires_grad=True)
    y = x.sin()
    names = []

    with node_creation_hook(lambda node: names.append(node.name())):
        torch.autograd.grad(y, x, create_graph=True)

    assert "CosBackward0" in names, f"the hook saw {names}, expected CosBackward0 among them"
