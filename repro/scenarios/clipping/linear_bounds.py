"""A clipped Linear's gradient from one sample has norm c_in * c_back, and its bias's c_back.

The weight's gradient is the outer product of the clipped input and the clipped
output gradient, so a sample over both limits meets the bounds exactly. The hook
returns a list, which is accepted in place of a tuple.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_full_backward_hook
"""

import torch
from torch import nn


def scenario(device, dtype, clipped):
    torch.manual_seed(0)
    layer = nn.Linear(5, 3).to(dtype).to(device)
    net = clipped(layer, c_in=2, c_back=0.25)
    x = 100 * torch.randn(1, 5, device=device, dtype=dtype)

    net(x).backward(100 * torch.randn(1, 3, device=device, dtype=dtype))

    for name, bound in [("weight", 0.5), ("bias", 0.25)]:
        got = getattr(layer, name).grad.norm().item()
        error = abs(got - bound)
        assert error < 10 * torch.finfo(dtype).eps, f"{name} norm is {got}, expected {bound}"
