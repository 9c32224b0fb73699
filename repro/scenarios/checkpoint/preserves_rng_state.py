"""A recomputation draws the same random numbers, unless preserve_rng_state is False.

Docs: https://docs.pytorch.org/docs/2.14/checkpoint.html
Variants: preserve = yes | no
"""

import torch
from torch.utils.checkpoint import checkpoint


def scenario(device, preserve):
    torch.manual_seed(0)
    draws = []

    def noisy(x):
        noise = torch.rand(1, device=device)
        draws.append(noise.item())
        return x * noise

    x = torch.ones(1, device=device, requires_grad=True)
    checkpoint(noisy, x, preserve_rng_state=preserve == "yes").backward()

    expected = (2, 1 if preserve == "yes" else 2)
    got = len(draws), len(set(draws))
    assert got == expected, f"the runs and distinct draws are {got}, expected {expected}"
