"""The gradient of a trained output reaches the initial weights and the learning rate.

Each SGD step makes a new flat tensor, whose views serve one forward. With an input
of ones, a step multiplies the output by 1 - 2 * lr, so two give 7 * (1 - 2 * lr)**2.
A hook on the weights between the steps sees the gradient of the rest of training.

Docs: https://docs.pytorch.org/docs/stable/tensor_view.html
Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
"""

import torch


def scenario(device, dot_layer, flat_module):
    net, seen = flat_module(dot_layer), []
    x = torch.ones(2, device=device)
    lr = torch.tensor(0.25, device=device, requires_grad=True)

    weights = [net.flat]
    for _ in range(2):
        loss = net(x, weights[-1]).pow(2) / 2
        (grad,) = torch.autograd.grad(loss, weights[-1], create_graph=True)
        weights.append(weights[-1] - lr * grad)
    weights[1].register_hook(lambda grad: seen.append(grad.tolist()))
    net(x, weights[-1]).backward()

    assert seen == [[0.5, 0.5]], f"hook saw {seen}, expected [[0.5, 0.5]]"
    got = net.flat.grad.tolist(), lr.grad.item()
    assert got == ([0.25, 0.25], -14), f"gradients are {got}, expected ([0.25, 0.25], -14)"
