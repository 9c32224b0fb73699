"""Entries whose gradient a hook zeroes stay fixed under SGD, until the hook is removed.

The other entries train as usual. The masks are given a __name__ of None, which
is enough to run on the releases that fail on nameless hooks.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
"""

import torch
from torch import nn


def scenario(device, grad_mask):
    layer = nn.Linear(2, 2).to(device)
    handles = []
    for param, mask in [(layer.weight, grad_mask([0], [1])), (layer.bias, grad_mask([0]))]:
        nn.init.zeros_(param)
        mask.__name__ = None
        handles.append(param.register_hook(mask))
    optimizer = torch.optim.SGD(layer.parameters(), lr=1)

    def step():  # unmasked, each row of the weight's gradient is [1, 2], and the bias's is 1
        optimizer.zero_grad()
        layer(torch.tensor([[1.0, 2.0]], device=device)).sum().backward()
        optimizer.step()
        return layer.weight.tolist(), layer.bias.tolist()

    step()
    got, expected = step(), ([[0, 0], [-2, 0]], [0, -2])
    assert got == expected, f"two masked steps give {got}, expected {expected}"

    for handle in handles:
        handle.remove()
    got, expected = step(), ([[-1, -2], [-3, -2]], [-1, -3])
    assert got == expected, f"a step after remove() gives {got}, expected {expected}"
