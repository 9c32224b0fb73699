"""Whatever the pack hook returns is given to the unpack hook, whose tensor backward then uses.

The hooks see tensors saved by built-in ops and by save_for_backward alike. The stored
value is swapped here from 3 to 10, to show where backward reads it from.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.saved_tensors_hooks
Variants: op = builtin | custom
"""

import torch
from torch.autograd.graph import saved_tensors_hooks


class Square(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x * x

    @staticmethod
    def backward(ctx, grad):
        return grad * 2 * ctx.saved_tensors[0]


def scenario(device, op):
    x = torch.tensor([3.0], device=device, requires_grad=True)
    store = {}

    def pack(tensor):
        store["key"] = tensor.item()
        return "key"

    with saved_tensors_hooks(pack, lambda key: torch.tensor([store[key]], device=device)):
        y = x**2 if op == "builtin" else Square.apply(x)
    expected = {"key": 3}
    assert store == expected, f"the store holds {store}, expected {expected}"

    store["key"] = 10.0
    y.backward()

    got = x.grad.item()
    assert got == 20, f"the gradient is {got}, expected 20"
