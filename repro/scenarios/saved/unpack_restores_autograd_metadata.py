"""An unpack hook may return a plain tensor: its link to the graph is put back for it.

The second derivative of x**3 depends on the saved x, which here is rebuilt from a list.

Docs: https://pytorch.org/docs/stable/notes/autograd.html
Needs: torch.autograd.graph.saved_tensors_hooks
"""

import torch
from torch.autograd.graph import saved_tensors_hooks


def scenario(device):
    x = torch.tensor([2.0], device=device, requires_grad=True)
    unpacked = []

    def unpack(values):
        unpacked.append(values)
        return torch.tensor(values, device=device)

    with saved_tensors_hooks(lambda tensor: tensor.tolist(), unpack):
        y = x**3
    (first,) = torch.autograd.grad(y, x, create_graph=True)
    (second,) = torch.autograd.grad(first * 5, x)

    assert unpacked == [[2]], f"the unpack hook got {unpacked}, expected [[2]]"
    got = first.item(), second.item()
    assert got == (12, 60), f"the derivatives are {got}, expected (12, 60)"
