"""Global forward hooks fire for every module, until their handles are removed.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.nn.modules.module.register_module_forward_hook.html
Needs: torch.nn.modules.module.register_module_forward_hook
"""

import torch
from torch import nn
from torch.nn.modules.module import register_module_forward_hook, register_module_forward_pre_hook


def scenario(device):
    model = nn.Sequential(nn.ReLU()).to(device)
    x = torch.tensor([1.0], device=device)
    log = []
    pre = register_module_forward_pre_hook(lambda m, args: log.append(f"enter {type(m).__name__}"))
    post = register_module_forward_hook(
        lambda m, args, out: log.append(f"leave {type(m).__name__}")
    )

    model(x)
    pre.remove()
    post.remove()
    model(x)

    expected = ["enter Sequential", "enter ReLU", "leave ReLU", "leave Sequential"]
    assert log == expected, f"the order is {log}, expected {expected}"
