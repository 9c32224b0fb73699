"""A pre-hook registered with_kwargs that returns only the arguments gets an error.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_forward_pre_hook(with_kwargs)
"""

import torch
from torch import nn


def scenario(device):
    model = nn.Identity()
    model.register_forward_pre_hook(lambda module, args, kwargs: args, with_kwargs=True)

    try:
        model(torch.tensor([1.0], device=device))
    except RuntimeError as error:
        assert "must return None or a tuple" in str(error), (
            f"raised {error!r}, expected 'must return None or a tuple'"
        )
    else:
        raise AssertionError("the result was accepted, expected a RuntimeError")
