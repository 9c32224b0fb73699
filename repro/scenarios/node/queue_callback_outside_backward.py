"""Queueing a callback when no backward pass is running is an error.

A pass that has finished does not count.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.queue_callback
"""

import torch
from torch.autograd.graph import queue_callback


def scenario(device):
    torch.ones(1, device=device, requires_grad=True).sin().backward()

    try:
        queue_callback(lambda: None)
    except RuntimeError as error:
        assert "during backward" in str(error), f"raised {error!r}, expected 'during backward'"
    else:
        raise AssertionError("the callback was accepted, expected a RuntimeError")
