"""A parameter's hook still runs once, on the new gradient, after the parameter's values change.

Each of these operations keeps the Parameter object, which is what holds the hook.
That includes .double(), which swaps only its data. A backward pass comes first, as
in training.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
Variants: update = copy_while_frozen | soft_update | load_state_dict | reinitialise | double
"""

import torch
from torch import nn


def scenario(device, update, dot_layer):
    seen, fives = [], torch.full((1, 2), 5.0, device=device)
    dot_layer.weight.register_hook(lambda grad: seen.append(grad.tolist()))

    def backward():  # the gradient equals the weight
        dot_layer.zero_grad()
        (dot_layer.weight.pow(2).sum() / 2).backward()

    backward()
    if update == "copy_while_frozen":
        dot_layer.requires_grad_(False)
        dot_layer.weight.copy_(torch.from_numpy(fives.cpu().numpy()))  # on the CPU
        dot_layer.requires_grad_(True)
    elif update == "soft_update":
        source = torch.tensor([[7.0, 6.0]], device=device)
        dot_layer.weight.data.copy_(0.5 * dot_layer.weight.data + 0.5 * source)
    elif update == "load_state_dict":
        dot_layer.load_state_dict({"weight": fives})
    elif update == "reinitialise":
        dot_layer.reset_parameters()
        nn.init.constant_(dot_layer.weight, 5)
    else:
        dot_layer.double()
    backward()

    expected = [[[3, 4]], [[3, 4]] if update == "double" else [[5, 5]]]
    assert seen == expected, f"hook saw {seen}, expected {expected}"
