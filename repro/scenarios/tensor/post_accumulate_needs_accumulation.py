"""A post-accumulate hook fires under backward() but not under autograd.grad().

autograd.grad() returns the gradient and leaves .grad alone, so nothing accumulates.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_post_accumulate_grad_hook.html
Needs: torch.Tensor.register_post_accumulate_grad_hook
"""

import torch


def scenario(device):
    weight = torch.ones(1, device=device, requires_grad=True)
    seen = []
    weight.register_post_accumulate_grad_hook(lambda p: seen.append(p.grad.item()))

    torch.autograd.grad(weight * 3, weight)
    (weight * 5).backward(inputs=[weight])

    assert seen == [5], f"the hook saw {seen}, expected [5]"
