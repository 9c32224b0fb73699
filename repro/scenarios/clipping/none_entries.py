"""A clipping hook gets None for the arguments that are not tensors, and may hand None back.

grad_input has one entry per positional argument. Here a Python number and an
absent mask follow the tensor that is clipped.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_full_backward_hook
"""

import torch
from torch import nn


class Gate(nn.Module):
    def forward(self, x, scale, mask):
        return x * scale if mask is None else x * scale * mask


def scenario(device):
    gate, seen = Gate(), []

    def clip(module, grad_input, grad_output):
        seen.extend(g if g is None else g.tolist() for g in grad_input)
        return tuple(g if g is None else g / g.norm().clamp(min=1) for g in grad_input)

    gate.register_full_backward_hook(clip)
    x = torch.ones(2, device=device, requires_grad=True)

    gate(x, 8, None)[0].backward()

    assert seen == [[8, 0], None, None], f"hook saw {seen}, expected [[8, 0], None, None]"
    assert x.grad.tolist() == [1, 0], f"gradient is {x.grad.tolist()}, expected [1, 0]"
