"""checkpoint without a function returns a decorator, which checkpoints what it wraps.

Docs: https://docs.pytorch.org/docs/2.14/checkpoint.html
"""

import inspect
import sys

import torch
from torch.utils.checkpoint import checkpoint


def scenario(device):
    if inspect.signature(checkpoint).parameters["function"].default is not None:
        print("checkpoint has no decorator form")
        sys.exit(77)

    x = torch.tensor([2.0], device=device, requires_grad=True)
    runs = []

    @checkpoint(use_reentrant=False)
    def power(x, exponent):
        runs.append(exponent)
        return x**exponent

    power(x, exponent=3).backward()

    got = runs, x.grad.item()
    assert got == ([3, 3], 12), f"the runs and the gradient are {got}, expected ([3, 3], 12)"
