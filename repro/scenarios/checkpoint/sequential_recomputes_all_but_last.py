"""checkpoint_sequential recomputes every segment but the last, and gives the plain gradient.

Docs: https://docs.pytorch.org/docs/2.14/checkpoint.html
Variants: variant = reentrant | non_reentrant
Needs: torch.utils.checkpoint.checkpoint_sequential(use_reentrant)
"""

from functools import partial

import torch
from torch.utils.checkpoint import checkpoint_sequential


def scenario(device, variant):
    log = []

    def square(x, index):
        log.append(index)
        return x**2

    layers = [partial(square, index=index) for index in range(3)]
    x = torch.ones(1, device=device, requires_grad=True)
    y = checkpoint_sequential(layers, 3, x, use_reentrant=variant == "reentrant")
    log.append("backward")
    y.backward()

    expected = [0, 1, 2, "backward", 1, 0]
    assert log == expected, f"the order is {log}, expected {expected}"
    got = x.grad.item()
    assert got == 8, f"the gradient is {got}, expected 8"
