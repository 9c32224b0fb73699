"""A node's hook gets the gradients of the op's inputs, then those of its outputs.

An input that needs no gradient has None.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.autograd.graph.Node.register_hook.html
"""

import torch


def scenario(device):
    y = torch.ones(1, device=device, requires_grad=True) * torch.tensor([3.0], device=device)
    seen = []

    def hook(grad_inputs, grad_outputs):
        seen.append((grad_inputs[0].item(), grad_inputs[1], grad_outputs[0].item()))

    y.grad_fn.register_hook(hook)

    (y * 5).backward()

    assert seen == [(15, None, 5)], f"the hook saw {seen}, expected [(15, None, 5)]"
