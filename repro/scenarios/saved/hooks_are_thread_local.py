"""saved_tensors_hooks applies only to the thread that entered it.

Docs: https://pytorch.org/docs/stable/notes/autograd.html
Needs: torch.autograd.graph.saved_tensors_hooks
"""

import threading

import torch
from torch.autograd.graph import saved_tensors_hooks


def scenario(device):
    here = torch.tensor([1.0], device=device, requires_grad=True)
    elsewhere = torch.tensor([2.0], device=device, requires_grad=True)
    packed = []

    def pack(tensor):
        packed.append(tensor.item())
        return tensor.detach()

    with saved_tensors_hooks(pack, lambda tensor: tensor):
        thread = threading.Thread(target=elsewhere.sin)
        thread.start()
        thread.join()
        here.sin()

    assert packed == [1], f"the hook packed {packed}, expected [1]"
