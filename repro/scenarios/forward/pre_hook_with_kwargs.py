"""A pre-hook registered with_kwargs gets the keyword arguments, and may replace both kinds.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_forward_pre_hook(with_kwargs)
"""

import torch
from torch import nn


class Scale(nn.Module):
    def forward(self, x, factor=1):
        return x * factor


def scenario(device):
    def hook(module, args, kwargs):
        return (args[0] + 1,), {"factor": kwargs["factor"] * 10}

    model = Scale()
    model.register_forward_pre_hook(hook, with_kwargs=True)

    y = model(torch.tensor([1.0], device=device), factor=3)

    got = y.item()
    assert got == 60, f"the output is {got}, expected 60"
