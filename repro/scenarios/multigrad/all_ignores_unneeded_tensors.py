"""A multi-grad hook does not wait for a tensor that the pass does not need, and gets None for it.

One tensor here is outside the graph, and `inputs` leaves out another.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.register_multi_grad_hook
"""

import torch
from torch.autograd.graph import register_multi_grad_hook


def scenario(device):
    wanted = torch.ones(1, device=device, requires_grad=True)
    left_out = torch.ones(1, device=device, requires_grad=True)
    outside = torch.ones(1, device=device, requires_grad=True)
    seen = []

    def hook(grads):
        seen.append([None if grad is None else grad.item() for grad in grads])

    register_multi_grad_hook((wanted, left_out, outside), hook)

    (wanted * 2 + left_out * 3).backward(inputs=[wanted])

    assert seen == [[2, None, None]], f"the hook saw {seen}, expected [[2, None, None]]"
