"""A buffer registration hook sees each new or reassigned buffer, and may replace it.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.modules.module.register_module_buffer_registration_hook.html
Needs: torch.nn.modules.module.register_module_buffer_registration_hook
"""

import torch
from torch import nn
from torch.nn.modules.module import register_module_buffer_registration_hook


def scenario(device):
    model = nn.Module()
    seen = []

    def hook(module, name, buffer):
        seen.append((module is model, name, buffer.item()))
        return buffer * 10

    with register_module_buffer_registration_hook(hook):
        model.register_buffer("mean", torch.tensor([1.0], device=device))
        model.mean = torch.tensor([2.0], device=device)
    model.register_buffer("later", torch.tensor([3.0], device=device))

    expected = [(True, "mean", 1), (True, "mean", 2)]
    assert seen == expected, f"the hook saw {seen}, expected {expected}"
    got = [buffer.item() for buffer in model.buffers()]
    assert got == [20, 3], f"the buffers are {got}, expected [20, 3]"
