"""A global forward hook registered with_kwargs gets the keyword arguments.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.nn.modules.module.register_module_forward_hook.html
Needs: torch.nn.modules.module.register_module_forward_hook(with_kwargs)
"""

import torch
from torch import nn
from torch.nn.modules.module import register_module_forward_hook


class Scale(nn.Module):
    def forward(self, x, factor=1):
        return x * factor


def scenario(device):
    def hook(module, args, kwargs, output):
        return output + 100 * kwargs["factor"]

    with register_module_forward_hook(hook, with_kwargs=True):
        y = Scale()(torch.tensor([2.0], device=device), factor=3)

    got = y.item()
    assert got == 306, f"the output is {got}, expected 306"
