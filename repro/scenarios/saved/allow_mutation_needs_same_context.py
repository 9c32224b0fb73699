"""A graph recorded under allow_mutation_on_saved_tensors refuses a backward outside it.

The context's copies are cleared on exit.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.allow_mutation_on_saved_tensors
"""

import torch
from torch.autograd.graph import allow_mutation_on_saved_tensors


def scenario(device):
    with allow_mutation_on_saved_tensors():
        y = torch.ones(1, device=device, requires_grad=True) ** 2

    try:
        y.backward()
    except (AssertionError, RuntimeError) as error:
        expected = "outside of the 'allow_mutation_on_saved_tensors' context"
        assert expected in str(error), f"raised {error!r}, expected {expected!r}"
    else:
        raise AssertionError("backward ran, expected an error")
