"""A multi-grad hook fires once per pass, with every gradient, in the order of its tensors.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.register_multi_grad_hook
"""

import torch
from torch.autograd.graph import register_multi_grad_hook


def scenario(device):
    x = torch.ones(1, device=device, requires_grad=True)
    hidden = x * 2
    y = hidden * 3
    seen = []
    register_multi_grad_hook((x, hidden), lambda grads: seen.append([g.item() for g in grads]))

    y.backward(retain_graph=True)
    y.backward(torch.tensor([10.0], device=device))

    assert seen == [[6, 3], [60, 30]], f"the hook saw {seen}, expected [[6, 3], [60, 30]]"
