"""Post-accumulate hooks run in order, and may change the leaf and its .grad in place.

This is an optimizer step inside backward. On w**2 at rate 0.25, each step halves w.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_post_accumulate_grad_hook.html
Needs: torch.Tensor.register_post_accumulate_grad_hook
"""

import torch


def step(weight):
    weight.sub_(weight.grad, alpha=0.25)


def clear(weight):
    weight.grad = None


def scenario(device):
    weight = torch.tensor([8.0], device=device, requires_grad=True)
    weight.register_post_accumulate_grad_hook(step)
    weight.register_post_accumulate_grad_hook(clear)

    for _ in range(2):
        (weight**2).backward()

    got = weight.item(), weight.grad
    assert got == (2, None), f"the weight and its gradient are {got}, expected (2, None)"
