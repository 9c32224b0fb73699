"""A conv net with every layer clipped by hooks trains exactly as with a per-sample loop.

Three SGD steps on MNIST-shaped batches. The limits are low enough to bind in every
layer, and each layer's clipped gradient is what the layer before it receives.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_full_backward_hook, torchvision
"""

import copy

import torch
from torch import nn


def scenario(device, small_convnet, clipped, per_sample_loop, mnist_batches):
    plain = small_convnet.double()  # float32 convolutions on CUDA may round to TF32
    for layer in plain[2], plain[5]:
        layer.weight.data *= 6  # or a gradient clipped once stays under the limit further back
    reference, loss = copy.deepcopy(plain), nn.CrossEntropyLoss(reduction="sum")
    net = nn.Sequential(*[clipped(m, 1, 0.02) if hasattr(m, "weight") else m for m in plain])
    optimizer = torch.optim.SGD(net.parameters(), lr=0.5)

    for images, labels in mnist_batches:
        optimizer.zero_grad()
        loss(net(images.double()), labels).backward()
        optimizer.step()

        grads = per_sample_loop(reference, images.double(), labels, loss, c_in=1, c_back=0.02)
        with torch.no_grad():
            for param, grad in grads.items():
                param -= 0.5 * grad

    for (name, got), expected in zip(plain.named_parameters(), reference.parameters()):
        error = (got - expected).abs().max().item()
        assert error < 1e-12, f"{name} is {error:.1e} from the loop's, expected under 1e-12"
