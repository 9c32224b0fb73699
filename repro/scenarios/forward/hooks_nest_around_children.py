"""A parent's pre-hook and forward hook bracket those of its children.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
"""

import torch
from torch import nn


def scenario(device):
    model = nn.Sequential(nn.ReLU(), nn.Tanh()).to(device)
    log = []
    for each in model.modules():
        each.register_forward_hook(lambda m, args, out: log.append(f"leave {type(m).__name__}"))
        each.register_forward_pre_hook(lambda m, args: log.append(f"enter {type(m).__name__}"))

    model(torch.tensor([1.0], device=device))

    children = ["enter ReLU", "leave ReLU", "enter Tanh", "leave Tanh"]
    expected = ["enter Sequential", *children, "leave Sequential"]
    assert log == expected, f"the order is {log}, expected {expected}"
