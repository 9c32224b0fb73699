"""A packed object lives as long as the graph needs it, and is freed by the last backward.

The autograd notes rely on this to delete a temporary file.

Docs: https://pytorch.org/docs/stable/notes/autograd.html
Needs: torch.autograd.graph.saved_tensors_hooks
"""

import weakref

import torch
from torch.autograd.graph import saved_tensors_hooks


class Box:
    def __init__(self, tensor):
        self.tensor = tensor.detach()


def scenario(device):
    boxes = weakref.WeakSet()

    def pack(tensor):
        box = Box(tensor)
        boxes.add(box)
        return box

    with saved_tensors_hooks(pack, lambda box: box.tensor):
        y = torch.ones(1, device=device, requires_grad=True).sin()

    y.backward(retain_graph=True)
    got = len(boxes)
    assert got == 1, f"with the graph retained, live boxes are {got}, expected 1"
    y.backward()
    got = len(boxes)
    assert got == 0, f"with the graph released, live boxes are {got}, expected 0"
