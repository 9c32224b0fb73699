"""When forward and then an always_call hook both raise, the caller gets forward's exception.

The hook's own exception becomes a warning.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_forward_hook(always_call)
"""

import warnings

import torch
from torch import nn


class Failing(nn.Module):
    def forward(self, x):
        raise KeyError("from forward")


def failing_hook(module, args, output):
    raise ValueError("from the hook")


def scenario(device):
    model = Failing()
    model.register_forward_hook(failing_hook, always_call=True)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            model(torch.tensor([1.0], device=device))
        except KeyError as error:
            assert "from forward" in str(error), f"raised {error!r}, expected 'from forward'"
        else:
            raise AssertionError("the call returned, expected a KeyError")

    messages = " ".join(str(warning.message) for warning in caught)
    assert "from the hook" in messages, f"warned {messages!r}, expected the hook's error"
