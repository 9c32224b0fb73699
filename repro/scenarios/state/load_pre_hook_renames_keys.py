"""A load_state_dict pre-hook may rename keys before loading, in a copy of the caller's dict.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_load_state_dict_pre_hook
"""

import torch
from torch import nn


def scenario(device):
    def hook(module, state_dict, prefix, metadata, strict, missing, unexpected, errors):
        state_dict[prefix + "weight"] = state_dict.pop(prefix + "kernel")

    model = nn.Sequential(nn.Linear(1, 1, bias=False)).to(device)
    model[0].register_load_state_dict_pre_hook(hook)
    state = {"0.kernel": torch.tensor([[7.0]], device=device)}

    model.load_state_dict(state)

    got = model[0].weight.item()
    assert got == 7, f"the weight is {got}, expected 7"
    got = list(state)
    expected = ["0.kernel"]
    assert got == expected, f"the caller's keys are {got}, expected {expected}"
