"""A parameter's hook runs once per backward through a scripted or traced copy of its module.

The compiled module shares the original's parameters. Several passes are run, since
the executor profiles the first ones and then switches to an optimised graph.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
Needs: [how=script] torch.jit.script
Needs: [how=trace] torch.jit.trace
Variants: how = script | trace
"""

import torch


def scenario(device, how, dot_layer):
    seen, x = [], torch.tensor([[1.0, 2.0]], device=device)

    def double(grad):
        seen.extend(grad.tolist())
        return grad * 2

    dot_layer.weight.register_hook(double)
    compiled = torch.jit.script(dot_layer) if how == "script" else torch.jit.trace(dot_layer, x)

    for _ in range(4):
        compiled(x).backward()

    assert seen == [[1, 2]] * 4, f"hook saw {seen}, expected [1, 2] four times"
    got = dot_layer.weight.grad.tolist()
    assert got == [[8, 16]], f"accumulated gradient is {got}, expected [[8, 16]]"
