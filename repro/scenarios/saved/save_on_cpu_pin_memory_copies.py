"""save_on_cpu(pin_memory=True) keeps its own copy of a saved tensor, even with no GPU.

Without an accelerator of the given device_type, the copy is made but not pinned.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.save_on_cpu
Needs: [device_type=given] torch.autograd.graph.save_on_cpu(device_type)
Variants: device_type = default | given
"""

import torch
from torch.autograd.graph import save_on_cpu


def scenario(device, device_type):
    x = torch.tensor([3.0], device=device, requires_grad=True)
    options = {"device_type": "cuda"} if device_type == "given" else {}

    with save_on_cpu(pin_memory=True, **options):
        y = x**2
    shared = y.grad_fn._saved_self.data_ptr() == x.data_ptr()
    y.backward()

    assert not shared, "the saved tensor shares the input's memory, expected a copy"
    got = x.grad.item()
    assert got == 6, f"the gradient is {got}, expected 6"
