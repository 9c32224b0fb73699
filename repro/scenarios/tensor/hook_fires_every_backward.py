"""A tensor hook fires on every backward pass, with that pass's gradient.

It is given the new gradient, not the total that has built up in .grad.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
Variants: tensor = leaf | intermediate
"""

import torch


def scenario(device, tensor):
    x = torch.ones(1, device=device, requires_grad=True)
    hooked = x if tensor == "leaf" else x.clone()
    seen = []
    hooked.register_hook(lambda grad: seen.append(grad.item()))
    y = hooked * 3

    y.backward(torch.tensor([1.0], device=device), retain_graph=True)
    y.backward(torch.tensor([10.0], device=device))

    assert seen == [3, 30], f"the hook saw {seen}, expected [3, 30]"
    got = x.grad.item()
    assert got == 33, f"the accumulated gradient is {got}, expected 33"
