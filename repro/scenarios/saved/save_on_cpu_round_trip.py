"""Under save_on_cpu a saved tensor comes back on its device, and is not copied if on the CPU.

As under any saved-tensor hooks, it comes back as a new tensor object.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.save_on_cpu
"""

import torch
from torch.autograd.graph import save_on_cpu


def scenario(device):
    x = torch.tensor([3.0], device=device, requires_grad=True)

    with save_on_cpu():
        y = x**2
    saved = y.grad_fn._saved_self
    y.backward()

    assert saved is not x, "the saved tensor is the input itself, expected an unpacked one"
    got = saved.device, x.grad.item()
    expected = (x.device, 6)
    assert got == expected, f"the device and the gradient are {got}, expected {expected}"
    shared, expected = saved.data_ptr() == x.data_ptr(), device == "cpu"
    assert shared == expected, f"memory is shared: {shared}, expected {expected}"
