"""A tensor hook gets the gradient of the value that the tensor had when it was registered.

The hook stays on the grad_fn of that moment; an in-place op gives the tensor a new one.

Docs: https://pytorch.org/docs/stable/notes/autograd.html
"""

import torch


def scenario(device):
    hidden = torch.ones(1, device=device, requires_grad=True) * 1
    seen = []
    hidden.register_hook(lambda grad: seen.append(grad.item()))
    hidden.mul_(5)

    (hidden * 3).backward()

    assert seen == [15], f"the hook saw {seen}, expected [15]"
