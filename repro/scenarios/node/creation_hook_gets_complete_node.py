"""node_creation_hook gets a node with its edges and saved tensors set, ready to take hooks.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.node_creation_hook
"""

import torch
from torch.autograd.graph import node_creation_hook


def scenario(device):
    x = torch.tensor([3.0], device=device, requires_grad=True)
    hidden = x.clone()
    seen = []

    def hook(node):
        seen.append((node.next_functions[0][0] is hidden.grad_fn, node._saved_self.item()))
        node.register_prehook(lambda grads: (grads[0] * 10,))

    with node_creation_hook(hook):
        y = hidden**2
    y.backward()

    assert seen == [(True, 3)], f"the hook saw {seen}, expected [(True, 3)]"
    got = x.grad.item()
    assert got == 60, f"the gradient is {got}, expected 60"
