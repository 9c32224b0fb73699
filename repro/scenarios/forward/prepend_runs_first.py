"""With prepend=True, a forward hook or pre-hook runs before those already registered.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_forward_hook(prepend)
Needs: torch.nn.Module.register_forward_pre_hook(prepend)
"""

import torch
from torch import nn


def scenario(device):
    model = nn.Identity()
    log = []
    model.register_forward_hook(lambda *args: log.append("post"))
    model.register_forward_hook(lambda *args: log.append("prepended post"), prepend=True)
    model.register_forward_pre_hook(lambda *args: log.append("pre"))
    model.register_forward_pre_hook(lambda *args: log.append("prepended pre"), prepend=True)

    model(torch.tensor([1.0], device=device))

    expected = ["prepended pre", "pre", "prepended post", "post"]
    assert log == expected, f"the order is {log}, expected {expected}"
