"""With prepend=True, a full backward hook or pre-hook runs before those already registered.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_full_backward_hook(prepend)
Needs: torch.nn.Module.register_full_backward_pre_hook(prepend)
"""

import torch
from torch import nn


def scenario(device):
    model = nn.Tanh()
    log = []
    model.register_full_backward_hook(lambda *args: log.append("post"))
    model.register_full_backward_hook(lambda *args: log.append("prepended post"), prepend=True)
    model.register_full_backward_pre_hook(lambda *args: log.append("pre"))
    model.register_full_backward_pre_hook(lambda *args: log.append("prepended pre"), prepend=True)

    model(torch.ones(1, device=device, requires_grad=True)).backward()

    expected = ["prepended pre", "pre", "prepended post", "post"]
    assert log == expected, f"the order is {log}, expected {expected}"
