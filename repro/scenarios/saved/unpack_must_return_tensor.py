"""An unpack hook that returns something other than a tensor gets an error.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.saved_tensors_hooks
"""

import torch
from torch.autograd.graph import saved_tensors_hooks


def scenario(device):
    with saved_tensors_hooks(lambda tensor: tensor.tolist(), lambda values: values):
        y = torch.ones(1, device=device, requires_grad=True).sin()

    try:
        y.backward()
    except (RuntimeError, TypeError) as error:
        expected = "expected to be a Tensor"
        assert expected in str(error), f"raised {error!r}, expected {expected!r}"
    else:
        raise AssertionError("a list was accepted, expected an error")
