"""A natural-gradient step from the vectorised jacobian of a model's copy counts its forward hook.

deepcopy keeps module hooks, so the copy is the same function as the original. The
model is linear in its weights, so one full step lands on those that fit the data.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.autograd.functional.jacobian.html
Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.autograd.functional.jacobian(vectorize)
"""

import copy

import torch


def scenario(device, dot_layer, functional_model):
    dot_layer.register_forward_hook(lambda module, args, output: output * 2)
    x = torch.tensor([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]], device=device)
    targets = torch.tensor([[2.0], [-2.0], [-6.0]], device=device)  # 2 * (x[0] - 2 * x[1])
    function = functional_model(copy.deepcopy(dot_layer))

    jacobian = torch.autograd.functional.jacobian(
        lambda weight: function([weight], x), function.weights[0], vectorize=True
    ).reshape(3, 2)
    ((dot_layer(x) - targets).pow(2).sum() / 2).backward()
    with torch.no_grad():
        dot_layer.weight -= dot_layer.weight.grad @ (jacobian.t() @ jacobian).inverse()

    got = [round(value, 3) for value in dot_layer.weight[0].tolist()]
    assert got == [1, -2], f"weights after the step are {got}, expected [1, -2]"
