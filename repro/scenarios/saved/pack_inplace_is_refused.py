"""A pack hook that changes its input in place gets an error.

Docs: https://pytorch.org/docs/stable/notes/autograd.html
Needs: torch.autograd.graph.saved_tensors_hooks
"""

import torch
from torch.autograd.graph import saved_tensors_hooks


def scenario(device):
    hidden = torch.ones(1, device=device, requires_grad=True).clone()

    try:
        with saved_tensors_hooks(lambda tensor: tensor.detach().mul_(2), lambda tensor: tensor):
            hidden.sin()
    except RuntimeError as error:
        assert "pack hook is modifying its input in place" in str(error), (
            f"raised {error!r}, expected 'pack hook is modifying its input in place'"
        )
    else:
        raise AssertionError("the change was accepted, expected a RuntimeError")
