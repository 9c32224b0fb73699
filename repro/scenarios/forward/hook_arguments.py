"""A forward hook gets the module, the positional arguments and the output, on every call.

Keyword arguments go to forward only.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
"""

import torch
from torch import nn


class Scale(nn.Module):
    def forward(self, x, factor=1):
        return x * factor


def scenario(device):
    model = Scale()
    seen = []

    def hook(module, args, output):
        seen.append((module is model, [arg.item() for arg in args], output.item()))

    model.register_forward_hook(hook)

    model(torch.tensor([2.0], device=device), factor=3)
    model(torch.tensor([5.0], device=device))

    expected = [(True, [2], 6), (True, [5], 5)]
    assert seen == expected, f"the hook saw {seen}, expected {expected}"
