"""A handle used in a with statement removes its hook on exit, even after an exception.

Removing it again does nothing.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
APIs: RemovableHandle
"""

from contextlib import suppress

import torch
from torch import nn


def scenario(device):
    model = nn.Identity()
    x = torch.tensor([1.0], device=device)
    outputs = []

    with suppress(KeyError):
        with model.register_forward_hook(lambda module, args, output: output * 10) as handle:
            outputs.append(model(x).item())
            raise KeyError("leave early")
    outputs.append(model(x).item())
    handle.remove()

    assert outputs == [10, 1], f"the outputs are {outputs}, expected [10, 1]"
