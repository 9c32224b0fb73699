"""A backward pre-hook gets the module and one gradient per output, before the module's backward.

An output that is not a tensor gets None.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_full_backward_pre_hook
"""

import torch
from torch import nn


class Weighted(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(1))  # on the CPU

    def forward(self, x):
        return "label", x * self.weight


def scenario(device):
    model = Weighted().to(device)
    seen = []

    def hook(module, grad_output):
        seen.append((grad_output[0], grad_output[1].item(), module.weight.grad))

    model.register_full_backward_pre_hook(hook)

    _, y = model(torch.ones(1, device=device, requires_grad=True))
    (y * 5).backward()

    assert seen == [(None, 5, None)], f"the hook saw {seen}, expected [(None, 5, None)]"
