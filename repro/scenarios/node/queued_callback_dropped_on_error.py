"""A queued callback does not run if its backward pass raises, not even in the next pass.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.queue_callback
"""

from contextlib import suppress

import torch
from torch.autograd.graph import queue_callback


def scenario(device):
    x = torch.ones(1, device=device, requires_grad=True)
    log = []

    def backward(label, fail):
        def hook(grad):
            queue_callback(lambda: log.append(label))
            if fail:
                raise KeyError(label)

        y = x * 3
        y.register_hook(hook)
        y.backward()

    with suppress(KeyError):
        backward("failed pass", fail=True)
    backward("good pass", fail=False)

    expected = ["good pass"]
    assert log == expected, f"the callbacks that ran are {log}, expected {expected}"
