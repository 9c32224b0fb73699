"""The hook of a weight that two layers share runs once, on the sum of both gradients.

The engine waits for every use of a tensor before it calls the tensor's hooks. So a
clamp applies to the total: the shares here, 15 each, are under its limit.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
"""

import torch
from torch import nn


def scenario(device):
    net = nn.Sequential(nn.Linear(1, 1, bias=False), nn.Linear(1, 1, bias=False)).to(device)
    net[1].weight = nn.init.constant_(net[0].weight, 3)
    seen = []

    def clamp(grad):
        seen.append(grad.item())
        return grad.clamp(max=20)

    net[0].weight.register_hook(clamp)

    net(torch.tensor([5.0], device=device)).backward()  # 5 * w * w

    assert seen == [30], f"hook saw {seen}, expected [30]"
    got = net[1].weight.grad.item()
    assert got == 20, f"gradient is {got}, expected 20"
