"""A state_dict pre-hook gets the module, its prefix and keep_vars, before anything is saved.

So a buffer that the hook adds is in the result.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_state_dict_pre_hook
"""

import torch
from torch import nn


def scenario(device):
    model = nn.Sequential(nn.Identity()).to(device)
    seen = []

    def hook(module, prefix, keep_vars):
        seen.append((module is model[0], prefix, keep_vars))
        module.register_buffer("stamp", torch.tensor([7.0], device=device))

    model[0].register_state_dict_pre_hook(hook)

    state = model.state_dict(keep_vars=True)

    expected = [(True, "0.", True)]
    assert seen == expected, f"the hook saw {seen}, expected {expected}"
    got = list(state)
    expected = ["0.stamp"]
    assert got == expected, f"the keys are {got}, expected {expected}"
