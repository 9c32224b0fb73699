"""A global backward pre-hook runs before a module's own, even a prepended one, and feeds it.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.nn.modules.module.register_module_full_backward_pre_hook.html
Needs: torch.nn.modules.module.register_module_full_backward_pre_hook
"""

import torch
from torch import nn
from torch.nn.modules.module import register_module_full_backward_pre_hook


def scenario(device):
    model = nn.Tanh()
    seen = []
    model.register_full_backward_pre_hook(
        lambda module, grad_output: seen.append(grad_output[0].item()), prepend=True
    )

    with register_module_full_backward_pre_hook(lambda module, grad_output: (grad_output[0] * 10,)):
        model(torch.ones(1, device=device, requires_grad=True)).backward()

    assert seen == [10], f"the module's pre-hook saw {seen}, expected [10]"
