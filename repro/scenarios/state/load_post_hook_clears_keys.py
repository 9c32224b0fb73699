"""A load_state_dict post-hook runs after loading; clearing its key lists avoids the strict error.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_load_state_dict_post_hook
"""

import torch
from torch import nn


def scenario(device):
    model = nn.Linear(1, 1).to(device)
    seen = []

    def hook(module, keys):
        seen.append((module.weight.item(), keys.missing_keys[:], keys.unexpected_keys[:]))
        keys.missing_keys.clear()
        keys.unexpected_keys.clear()

    model.register_load_state_dict_post_hook(hook)
    value = torch.tensor([[7.0]], device=device)

    model.load_state_dict({"weight": value, "extra": value}, strict=True)

    expected = [(7, ["bias"], ["extra"])]
    assert seen == expected, f"the hook saw {seen}, expected {expected}"
