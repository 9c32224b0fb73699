"""On a module of one op, the deprecated backward hook gets its gradients and may replace them.

The hook is put on the last node that forward made, which here is the whole module.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
"""

import torch
from torch import nn


def scenario(device):
    model = nn.ReLU()
    model.register_backward_hook(
        lambda module, grad_input, grad_output: (grad_input[0] + 10 * grad_output[0],)
    )
    x = torch.tensor([-1.0, 1.0], device=device, requires_grad=True)

    (model(x) * 3).sum().backward()

    got = x.grad.tolist()
    assert got == [30, 33], f"the gradient is {got}, expected [30, 33]"
