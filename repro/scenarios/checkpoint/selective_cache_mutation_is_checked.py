"""Changing a tensor that a selective checkpoint cached is an error, unless that is allowed.

Docs: https://docs.pytorch.org/docs/2.14/checkpoint.html
Needs: torch.utils.checkpoint.create_selective_checkpoint_contexts(allow_cache_entry_mutation)
"""

from functools import partial

import torch
from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts


def block(x):
    return x.sin().mul_(2).cos()


def scenario(device):
    def backward(**options):
        x = torch.ones(1, device=device, requires_grad=True)
        saved_ops = [torch.ops.aten.sin.default]
        contexts = partial(create_selective_checkpoint_contexts, saved_ops, **options)
        checkpoint(block, x, use_reentrant=False, context_fn=contexts).backward()

    backward(allow_cache_entry_mutation=True)

    try:
        backward()
    except RuntimeError as error:
        assert "has been mutated" in str(error), f"raised {error!r}, expected 'has been mutated'"
    else:
        raise AssertionError("the change was accepted, expected a RuntimeError")
