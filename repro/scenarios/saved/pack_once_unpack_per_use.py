"""A tensor is packed once, during forward, and unpacked each time that it is needed.

Only what is saved inside the context is packed; backward may run outside it.

Docs: https://pytorch.org/docs/stable/notes/autograd.html
Needs: torch.autograd.graph.saved_tensors_hooks
"""

import torch
from torch.autograd.graph import saved_tensors_hooks


def scenario(device):
    x = torch.ones(1, device=device, requires_grad=True)
    log = []

    def pack(tensor):
        log.append("pack")
        return tensor.detach()

    def unpack(tensor):
        log.append("unpack")
        return tensor

    with saved_tensors_hooks(pack, unpack):
        hidden = x.sin()
    y = hidden.cos()
    for _ in range(2):
        log.append("backward")
        y.backward(retain_graph=True)

    expected = ["pack", "backward", "unpack", "backward", "unpack"]
    assert log == expected, f"the order is {log}, expected {expected}"
