"""A global forward hook runs before a module's own, and its result replaces the output.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.nn.modules.module.register_module_forward_hook.html
Needs: torch.nn.modules.module.register_module_forward_hook
"""

import torch
from torch import nn
from torch.nn.modules.module import register_module_forward_hook


class Triple(nn.Module):
    def forward(self, x):
        return x * 3


def scenario(device):
    model = Triple()
    model.register_forward_hook(lambda module, args, output: output * 10)

    with register_module_forward_hook(lambda module, args, output: output + 1):
        y = model(torch.tensor([1.0], device=device))

    got = y.item()
    assert got == 40, f"the output is {got}, expected 40"
