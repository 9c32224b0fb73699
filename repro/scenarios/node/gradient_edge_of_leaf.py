"""A leaf's gradient edge holds its accumulator node, whose hook runs after .grad is updated.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.get_gradient_edge
"""

import torch
from torch.autograd.graph import get_gradient_edge


def scenario(device):
    weight = torch.ones(1, device=device, requires_grad=True)
    edge = get_gradient_edge(weight)  # The leaf holds its node only weakly.
    seen = []
    edge.node.register_hook(lambda grad_inputs, grad_outputs: seen.append(weight.grad.item()))

    for _ in range(2):
        (weight * 3).backward()

    assert seen == [3, 6], f"the hook saw {seen}, expected [3, 6]"
