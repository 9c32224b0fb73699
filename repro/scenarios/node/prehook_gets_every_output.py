"""A node's pre-hook gets one entry for each output of the op, with None for an unused one.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.autograd.graph.Node.register_prehook.html
Needs: grad_fn.register_prehook
"""

import torch


def scenario(device):
    first, _, third = torch.ones(3, device=device, requires_grad=True).unbind()
    seen = []

    def hook(grad_outputs):
        seen.append([None if grad is None else grad.item() for grad in grad_outputs])

    first.grad_fn.register_prehook(hook)

    (first * 2 + third * 5).backward()

    assert seen == [[2, None, 5]], f"the pre-hook saw {seen}, expected [[2, None, 5]]"
