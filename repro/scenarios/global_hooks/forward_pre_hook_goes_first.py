"""A global forward pre-hook runs before a module's own, and its result replaces the input.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.nn.modules.module.register_module_forward_pre_hook.html
Needs: torch.nn.modules.module.register_module_forward_pre_hook
"""

import torch
from torch import nn
from torch.nn.modules.module import register_module_forward_pre_hook


class Triple(nn.Module):
    def forward(self, x):
        return x * 3


def scenario(device):
    model = Triple()
    model.register_forward_pre_hook(lambda module, args: args[0] * 10)

    with register_module_forward_pre_hook(lambda module, args: args[0] + 1):
        y = model(torch.tensor([1.0], device=device))

    got = y.item()
    assert got == 60, f"the output is {got}, expected 60"
