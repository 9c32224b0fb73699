"""What a node's hooks return replaces grad_inputs, in registration order.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.autograd.graph.Node.register_hook.html
Variants: node = builtin | custom
"""

import torch


class Triple(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x * 3

    @staticmethod
    def backward(ctx, grad):
        return grad * 3


def scenario(device, node):
    x = torch.ones(1, device=device, requires_grad=True)
    y = x * 3 if node == "builtin" else Triple.apply(x)
    y.grad_fn.register_hook(lambda grads, _: (grads[0] + 1, *grads[1:]))
    y.grad_fn.register_hook(lambda grads, _: (grads[0] * 10, *grads[1:]))

    y.backward()

    got = x.grad.item()
    assert got == 40, f"the gradient is {got}, expected 40"
