"""Registering a post-accumulate hook on a tensor that is not a leaf is an error.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_post_accumulate_grad_hook.html
Needs: torch.Tensor.register_post_accumulate_grad_hook
"""

import torch


def scenario(device):
    hidden = torch.ones(1, device=device, requires_grad=True) * 2

    try:
        hidden.register_post_accumulate_grad_hook(lambda p: None)
    except RuntimeError as error:
        assert "non-leaf" in str(error), f"raised {error!r}, expected 'non-leaf'"
    else:
        raise AssertionError("the hook was accepted, expected a RuntimeError")
