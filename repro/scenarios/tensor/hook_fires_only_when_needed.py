"""A tensor hook fires only in a backward pass that needs that tensor's gradient.

Docs: https://pytorch.org/docs/stable/notes/autograd.html
"""

import torch


def scenario(device):
    a = torch.ones(1, device=device, requires_grad=True)
    b = torch.ones(1, device=device, requires_grad=True)
    left, right = a * 2, b * 3
    fired = []
    left.register_hook(lambda grad: fired.append("left"))
    right.register_hook(lambda grad: fired.append("right"))

    torch.autograd.grad(left + right, a)

    expected = ["left"]
    assert fired == expected, f"the hooks that fired are {fired}, expected {expected}"
