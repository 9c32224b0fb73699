"""A post-accumulate hook runs in no_grad mode, unless create_graph is True.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_post_accumulate_grad_hook.html
Needs: torch.Tensor.register_post_accumulate_grad_hook
"""

import torch


def scenario(device):
    weight = torch.ones(1, device=device, requires_grad=True)
    modes = []
    weight.register_post_accumulate_grad_hook(lambda p: modes.append(torch.is_grad_enabled()))

    (weight * 3).backward()
    (weight * 3).backward(create_graph=True)

    assert modes == [False, True], f"grad mode was {modes}, expected [False, True]"
