"""A full backward hook that returns the wrong number of gradients gets an error.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_full_backward_hook
"""

import torch
from torch import nn


class Triple(nn.Module):
    def forward(self, x):
        return x * 3


def scenario(device):
    model = Triple()
    model.register_full_backward_hook(lambda module, grad_input, _: (grad_input[0], grad_input[0]))
    y = model(torch.ones(1, device=device, requires_grad=True))

    try:
        y.backward()
    except RuntimeError as error:
        assert "invalid number of grad_input" in str(error), (
            f"raised {error!r}, expected 'invalid number of grad_input'"
        )
    else:
        raise AssertionError("two gradients were accepted, expected a RuntimeError")
