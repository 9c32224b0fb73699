"""A full backward hook fires for each call of the module, in each pass, last call first.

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
    seen = []

    def hook(module, grad_input, grad_output):
        seen.append((grad_output[0].item(), grad_input[0].item()))

    model.register_full_backward_hook(hook)
    y = model(model(torch.ones(1, device=device, requires_grad=True)))

    y.backward(retain_graph=True)
    y.backward(torch.tensor([10.0], device=device))

    expected = [(1, 3), (3, 9), (10, 30), (30, 90)]
    assert seen == expected, f"the hook saw {seen}, expected {expected}"
