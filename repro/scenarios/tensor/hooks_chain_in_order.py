"""Tensor hooks run in registration order, and each sees the result of the one before.

A hook that returns None passes the gradient on as it is.

Docs: https://pytorch.org/docs/stable/notes/autograd.html
"""

import torch


def scenario(device):
    x = torch.ones(1, device=device, requires_grad=True)
    seen = []
    x.register_hook(lambda grad: grad + 1)
    x.register_hook(lambda grad: seen.append(grad.item()))
    x.register_hook(lambda grad: grad * 10)

    (x * 3).backward()

    assert seen == [4], f"the middle hook saw {seen}, expected [4]"
    got = x.grad.item()
    assert got == 40, f"the gradient is {got}, expected 40"
