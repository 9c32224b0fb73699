"""Hooks run when the module is called, and not when its forward method is called directly.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
"""

import torch
from torch import nn


class Triple(nn.Module):
    def forward(self, x):
        return x * 3


def scenario(device):
    model = Triple()
    model.register_forward_hook(lambda module, args, output: output + 100)
    x = torch.tensor([1.0], device=device)

    got = model(x).item(), model.forward(x).item()
    assert got == (103, 3), f"the call and forward give {got}, expected (103, 3)"
