"""What full backward hooks return replaces grad_input, in registration order.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_full_backward_hook
"""

import torch
from torch import nn


class Triple(nn.Module):
    def forward(self, x):
        return x * 3


def scenario(device):
    model = Triple()
    model.register_full_backward_hook(lambda module, grad_input, _: (grad_input[0] + 1,))
    model.register_full_backward_hook(lambda module, grad_input, _: None)
    model.register_full_backward_hook(lambda module, grad_input, _: (grad_input[0] * 10,))
    x = torch.ones(1, device=device, requires_grad=True)

    model(x).backward()

    got = x.grad.item()
    assert got == 40, f"the gradient is {got}, expected 40"
