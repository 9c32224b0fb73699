"""A hook that changes a gradient gives the same jacobian with vectorize=True as in a loop.

The vectorised form runs backward once, and the hook gets all rows as one batched
tensor. The hook here scales the gradients of the two outputs by 2 and by 10.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.autograd.functional.jacobian.html
Needs: torch.autograd.functional.jacobian(vectorize)
Needs: [hook=full_backward] torch.nn.Module.register_full_backward_hook
Variants: hook = tensor | full_backward
"""

import torch
from torch import nn


def scenario(device, hook, functional_model):
    net = nn.Sequential(nn.Linear(2, 2, bias=False), nn.Identity()).to(device)
    function, calls = functional_model(net), []
    x = torch.tensor([[1.0, 3.0]], device=device)

    def scale(grad):
        calls.append(1)
        return grad * torch.tensor([2.0, 10.0], device=device)

    def forward(weight):
        output = function([weight], x)
        if hook == "tensor":
            output.register_hook(scale)
        return output.view(2)

    if hook == "full_backward":
        net[1].register_full_backward_hook(lambda module, grads, _: (scale(grads[0]),))

    expected = [[[2, 6], [0, 0]], [[0, 0], [10, 30]]]
    for vectorize, passes in [(False, 2), (True, 1)]:
        calls.clear()
        got = torch.autograd.functional.jacobian(forward, function.weights[0], vectorize=vectorize)
        assert got.tolist() == expected, f"{vectorize=} gives {got.tolist()}, expected {expected}"
        assert len(calls) == passes, f"{vectorize=}: hook ran {len(calls)} times, expected {passes}"
