"""retains_grad is True only for an intermediate on which retain_grad was called.

On a leaf, retain_grad does nothing.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.retains_grad.html
Needs: torch.Tensor.retains_grad
"""

import torch


def scenario(device):
    leaf = torch.ones(1, device=device, requires_grad=True)
    retained, plain = leaf * 2, leaf * 3
    leaf.retain_grad()
    retained.retain_grad()

    got = leaf.retains_grad, retained.retains_grad, plain.retains_grad
    assert got == (False, True, False), f"retains_grad is {got}, expected (False, True, False)"
