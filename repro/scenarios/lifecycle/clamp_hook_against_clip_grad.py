"""A clamping hook equals clip_grad_value_, but a norm-clipping hook is not clip_grad_norm_.

A hook sees one parameter, and clip_grad_norm_ takes the norm over all of them. The
utilities edit .grad after backward, so they run no hook and see what hooks returned.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
"""

import torch
from torch.nn.utils import clip_grad_norm_, clip_grad_value_


def scenario(device):
    def gradients(hook=None, utility=None):
        a, b = (torch.ones(1, device=device, requires_grad=True) for _ in range(2))
        if hook:
            a.register_hook(hook)
            b.register_hook(hook)
        (6 * a - 8 * b).backward()
        if utility:
            utility([a, b], 5)
        return round(a.grad.item(), 3), round(b.grad.item(), 3)

    got = gradients(hook=lambda grad: grad.clamp(-5, 5)), gradients(utility=clip_grad_value_)
    assert got == ((5, -5), (5, -5)), f"by value, hook and utility give {got}, expected (5, -5)"

    got = gradients(hook=lambda grad: 5 * grad / grad.norm()), gradients(utility=clip_grad_norm_)
    assert got == ((5, -5), (3, -4)), f"by norm they give {got}, expected (5, -5) and (3, -4)"

    got = gradients(hook=lambda grad: grad.clamp(min=0), utility=clip_grad_norm_)
    assert got == (5, 0), f"a hook, then clip_grad_norm_, give {got}, expected (5, 0)"
