"""vjp, jvp, jacobian and hvp over functional weights include what a forward hook does.

The hook is on the module, so it outlasts the extraction of the parameters. It
squares the output: the function is (w . x)**2, at w = [3, 4] and x = [1, 2].

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Docs: https://docs.pytorch.org/docs/stable/generated/torch.autograd.functional.jacobian.html
Needs: torch.autograd.functional
"""

import torch
from torch.autograd import functional


def scenario(device, dot_layer, functional_model):
    dot_layer.register_forward_hook(lambda module, args, output: output.pow(2))
    function = functional_model(dot_layer)
    (weight,) = function.weights
    ones = torch.ones_like(weight)

    def forward(weight):
        return function([weight], torch.tensor([1.0, 2.0], device=device)).sum()

    got = {
        "vjp": functional.vjp(forward, weight)[1].tolist(),
        "jvp": functional.jvp(forward, weight, ones)[1].item(),
        "jacobian": functional.jacobian(forward, weight).tolist(),
        "hvp": functional.hvp(forward, weight, ones)[1].tolist(),
    }

    expected = {"vjp": [[22, 44]], "jvp": 66, "jacobian": [[22, 44]], "hvp": [[6, 12]]}
    assert got == expected, f"derivatives are {got}, expected {expected}"
