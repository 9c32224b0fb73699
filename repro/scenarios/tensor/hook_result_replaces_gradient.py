"""What a tensor hook returns is used in place of the gradient from there on.

Operations nearer the loss have already run, so their gradients do not change.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
"""

import torch


def scenario(device):
    before = torch.ones(1, device=device, requires_grad=True)
    after = torch.tensor([5.0], device=device, requires_grad=True)
    hidden = before * 3
    hidden.register_hook(lambda grad: grad + 100)

    (hidden * after).backward()

    got = before.grad.item(), after.grad.item()
    assert got == (315, 3), f"the gradients are {got}, expected (315, 3)"
