"""A multi-grad hook takes its turn among the hooks of the last tensor to get its gradient.

So it sees the result of a tensor hook registered before it, and not of one registered
after.

Docs: https://pytorch.org/docs/stable/notes/autograd.html
Needs: torch.autograd.graph.register_multi_grad_hook
"""

import torch
from torch.autograd.graph import register_multi_grad_hook


def scenario(device):
    x = torch.ones(1, device=device, requires_grad=True)
    hidden = x * 2
    seen = []
    x.register_hook(lambda grad: grad + 1)
    register_multi_grad_hook((x, hidden), lambda grads: seen.append([g.item() for g in grads]))
    x.register_hook(lambda grad: grad * 10)

    (hidden * 3).backward()

    assert seen == [[7, 3]], f"the hook saw {seen}, expected [[7, 3]]"
    got = x.grad.item()
    assert got == 70, f"the gradient is {got}, expected 70"
