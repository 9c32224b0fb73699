"""A step pre-hook may return new args and kwargs for step, here to supply a closure.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.optim.Optimizer.register_step_pre_hook.html
Needs: torch.optim.Optimizer.register_step_pre_hook
Variants: scope = optimizer | global
"""

import torch
from torch.optim.optimizer import register_optimizer_step_pre_hook


def scenario(device, scope):
    weight = torch.tensor([10.0], device=device, requires_grad=True)
    sgd = torch.optim.SGD([weight], lr=1)

    def hook(optimizer, args, kwargs):
        return args, {"closure": lambda: (weight * 3).backward()}

    register = (
        sgd.register_step_pre_hook if scope == "optimizer" else register_optimizer_step_pre_hook
    )
    with register(hook):
        sgd.step()

    got = weight.item()
    assert got == 7, f"the weight is {got}, expected 7"
