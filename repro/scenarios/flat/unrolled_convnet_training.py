"""The gradient through three training steps of a flat ConvNet matches finite differences.

This is how a learning rate or a data set is learnt: train on views of a flat
tensor with create_graph, then differentiate the final loss. The reference trains
plain copies with torch.optim.SGD. A hook must see the gradient of every step.

Docs: https://docs.pytorch.org/docs/stable/tensor_view.html
Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
Needs: torchvision
"""

import copy

import torch
from torch.nn.functional import cross_entropy


def loss_after_training(model, batches, lr):
    model = copy.deepcopy(model)
    optimizer = torch.optim.SGD(model.parameters(), lr=lr)
    for images, labels in batches:
        optimizer.zero_grad()
        cross_entropy(model(images), labels).backward()
        optimizer.step()
    return cross_entropy(model(batches[0][0]), batches[0][1]).item()


def scenario(device, small_convnet, flat_module, mnist_batches):
    plain = small_convnet.double()  # finite differences need the precision
    batches = [(images.double(), labels) for images, labels in mnist_batches]
    low, high = (loss_after_training(plain, batches, 0.1 + h) for h in (-1e-5, 1e-5))
    expected = (high - low) / 2e-5
    net, shares = flat_module(plain), []
    lr = torch.tensor(0.1, device=device, dtype=torch.float64, requires_grad=True)

    flat = net.flat
    for images, labels in batches:
        loss = cross_entropy(net(images, flat), labels)
        (grad,) = torch.autograd.grad(loss, flat, create_graph=True)
        rate = lr.clone()
        rate.register_hook(lambda share: shares.append(share.item()))
        flat = flat - rate * grad
    cross_entropy(net(batches[0][0], flat), batches[0][1]).backward()

    assert len(shares) == 3, f"hooks ran {len(shares)} times, expected once in each of 3 steps"
    for name, got in [("lr.grad", lr.grad.item()), ("the sum seen by hooks", sum(shares))]:
        assert abs(got / expected - 1) < 1e-5, f"{name} is {got:.6f}, expected {expected:.6f}"
