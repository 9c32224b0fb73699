"""A global full backward hook runs before a module's own, and its result replaces grad_input.

Docs: https://pytorch.org/docs/2.2/generated/torch.nn.modules.module.register_module_full_backward_hook.html
Needs: torch.nn.modules.module.register_module_full_backward_hook
"""

import torch
from torch import nn
from torch.nn.modules.module import register_module_full_backward_hook


class Triple(nn.Module):
    def forward(self, x):
        return x * 3


def scenario(device):
    model = Triple()
    model.register_full_backward_hook(lambda module, grad_input, _: (grad_input[0] * 10,))
    x = torch.ones(1, device=device, requires_grad=True)

    with register_module_full_backward_hook(lambda module, grad_input, _: (grad_input[0] + 1,)):
        model(x).backward()

    got = x.grad.item()
    assert got == 40, f"the gradient is {got}, expected 40"
