"""An optimizer's state_dict pre-hooks run before the dict is built, a prepended one first.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.optim.Optimizer.register_state_dict_pre_hook.html
Needs: torch.optim.Optimizer.register_state_dict_pre_hook(prepend)
"""

import torch


def add_one(optimizer):
    optimizer.param_groups[0]["lr"] += 1


def times_ten(optimizer):
    optimizer.param_groups[0]["lr"] *= 10


def scenario(device):
    sgd = torch.optim.SGD([torch.ones(1, device=device, requires_grad=True)], lr=3)
    sgd.register_state_dict_pre_hook(times_ten)
    sgd.register_state_dict_pre_hook(add_one, prepend=True)

    state = sgd.state_dict()

    got = state["param_groups"][0]["lr"]
    assert got == 40, f"the saved rate is {got}, expected 40"
