"""autograd.grad gives the same gradient for a tensor's gradient edge as for the tensor.

The edge names one output of a node, and keeps its meaning after the tensor is gone.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.get_gradient_edge
"""

import torch
from torch.autograd.graph import get_gradient_edge


def scenario(device):
    first, second = torch.ones(2, device=device, requires_grad=True).unbind()
    loss = first * 2 + second * 5
    edge = get_gradient_edge(second)
    del first, second

    (grad,) = torch.autograd.grad(loss, [edge])

    got = grad.item()
    assert got == 5, f"the gradient is {got}, expected 5"
