"""With create_graph=True, what a tensor hook computes is part of the gradient's graph.

The hook turns the gradient 2x into (2x)**2, whose derivative is 8x.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
"""

import torch


def scenario(device):
    x = torch.tensor([3.0], device=device, requires_grad=True)
    hidden = x.clone()
    handle = hidden.register_hook(lambda grad: grad**2)

    (first,) = torch.autograd.grad(hidden**2, x, create_graph=True)
    handle.remove()  # The second pass goes through hidden too.
    (second,) = torch.autograd.grad(first, x)

    got = first.item(), second.item()
    assert got == (36, 24), f"the derivatives are {got}, expected (36, 24)"
