"""With mode="any", a multi-grad hook fires once per pass, with the first gradient computed.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.register_multi_grad_hook(mode)
"""

import torch
from torch.autograd.graph import register_multi_grad_hook


def scenario(device):
    x = torch.ones(1, device=device, requires_grad=True)
    hidden = x * 2
    y = hidden * 3
    seen = []
    register_multi_grad_hook((x, hidden), lambda grad: seen.append(grad.item()), mode="any")

    y.backward(retain_graph=True)
    y.backward(torch.tensor([10.0], device=device))

    assert seen == [3, 30], f"the hook saw {seen}, expected [3, 30]"
