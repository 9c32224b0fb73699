"""A full backward hook's grad_output is what the backward pre-hooks returned, chained in order.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_full_backward_pre_hook
"""

import torch
from torch import nn


class Triple(nn.Module):
    def forward(self, x):
        return x * 3


def scenario(device):
    model = Triple()
    seen = []
    model.register_full_backward_hook(
        lambda module, _, grad_output: seen.append(grad_output[0].item())
    )
    model.register_full_backward_pre_hook(lambda module, grad_output: (grad_output[0] + 1,))
    model.register_full_backward_pre_hook(lambda module, grad_output: (grad_output[0] * 10,))

    model(torch.ones(1, device=device, requires_grad=True)).backward()

    assert seen == [20], f"the full hook saw {seen}, expected [20]"
