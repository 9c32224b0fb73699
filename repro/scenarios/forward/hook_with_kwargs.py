"""A forward hook registered with_kwargs gets the keyword arguments, and may replace the output.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_forward_hook(with_kwargs)
"""

import torch
from torch import nn


class Scale(nn.Module):
    def forward(self, x, factor=1):
        return x * factor


def scenario(device):
    def hook(module, args, kwargs, output):
        return output + 100 * kwargs["factor"]

    model = Scale()
    model.register_forward_hook(hook, with_kwargs=True)

    y = model(torch.tensor([2.0], device=device), factor=3)

    got = y.item()
    assert got == 306, f"the output is {got}, expected 306"
