"""The deprecated global backward hook fires for each module of one op, and may replace grad_input.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.nn.modules.module.register_module_backward_hook.html
Needs: torch.nn.modules.module.register_module_backward_hook
"""

import torch
from torch import nn
from torch.nn.modules.module import register_module_backward_hook


def scenario(device):
    first, second = nn.ReLU(), nn.ReLU()
    x = torch.ones(1, device=device, requires_grad=True)

    with register_module_backward_hook(lambda module, grad_input, _: (grad_input[0] * 10,)):
        second(first(x)).backward()

    got = x.grad.item()
    assert got == 100, f"the gradient is {got}, expected 100"
