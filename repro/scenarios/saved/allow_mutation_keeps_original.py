"""Under allow_mutation_on_saved_tensors, backward uses a changed tensor's original value.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.allow_mutation_on_saved_tensors
"""

import torch
from torch.autograd.graph import allow_mutation_on_saved_tensors


def scenario(device):
    x = torch.tensor([3.0], device=device, requires_grad=True)

    with allow_mutation_on_saved_tensors():
        hidden = x.clone()
        y = hidden**2
        hidden.add_(100)
        y.backward()

    got = hidden.item(), x.grad.item()
    assert got == (103, 6), f"the changed tensor and the gradient are {got}, expected (103, 6)"
