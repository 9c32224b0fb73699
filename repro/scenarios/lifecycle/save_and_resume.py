"""Training resumed from saved state dicts in a newly hooked model goes on as if never stopped.

A state dict carries no hooks, so the new model's own hook applies exactly once,
even though it was registered before loading. The hook halves each gradient.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
"""

import io

import torch
from torch import nn


def start(device):
    layer = nn.Linear(2, 1, bias=False).to(device)
    nn.init.zeros_(layer.weight)
    layer.weight.register_hook(lambda grad: grad / 2)
    return layer, torch.optim.SGD(layer.parameters(), lr=1, momentum=0.5)


def step(layer, optimizer, device):
    optimizer.zero_grad()
    layer(torch.tensor([8.0, 16.0], device=device)).backward()
    optimizer.step()
    return layer.weight.tolist()


def scenario(device):
    first, file = start(device), io.BytesIO()
    step(*first, device)  # moves by [4, 8]; with momentum, the next step moves by [6, 12]
    torch.save([part.state_dict() for part in first], file)

    resumed = start(device)
    for part, state in zip(resumed, torch.load(io.BytesIO(file.getvalue()))):
        part.load_state_dict(state)

    for name, run in [("uninterrupted", first), ("resumed", resumed)]:
        got = step(*run, device)
        assert got == [[-10, -20]], f"{name} weights are {got}, expected [[-10, -20]]"
