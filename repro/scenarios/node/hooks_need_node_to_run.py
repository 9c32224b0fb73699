"""A node's hooks fire only if the node runs.

autograd.grad(y, hidden) stops at hidden and does not run its grad_fn. Asking for x
does.

Docs: https://pytorch.org/docs/stable/notes/autograd.html
Needs: grad_fn.register_prehook
"""

import torch


def scenario(device):
    x = torch.ones(1, device=device, requires_grad=True)
    hidden = x * 2
    y = hidden * 3
    log = []
    hidden.grad_fn.register_prehook(lambda grad_outputs: log.append("pre"))
    hidden.grad_fn.register_hook(lambda grad_inputs, grad_outputs: log.append("post"))

    torch.autograd.grad(y, hidden, retain_graph=True)
    log.append("second call")
    torch.autograd.grad(y, x)

    expected = ["second call", "pre", "post"]
    assert log == expected, f"the order is {log}, expected {expected}"
