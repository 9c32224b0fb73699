"""An optimizer's load pre-hooks may edit or replace a copy of the dict, a prepended one first.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.optim.Optimizer.register_load_state_dict_pre_hook.html
Needs: torch.optim.Optimizer.register_load_state_dict_pre_hook(prepend)
"""

import torch


def edit(optimizer, state_dict):
    state_dict["param_groups"] = [dict(state_dict["param_groups"][0], lr=4)]


def replace(optimizer, state_dict):
    (group,) = state_dict["param_groups"]
    return dict(state_dict, param_groups=[dict(group, lr=group["lr"] * 10)])


def scenario(device):
    sgd = torch.optim.SGD([torch.ones(1, device=device, requires_grad=True)], lr=3)
    sgd.register_load_state_dict_pre_hook(replace)
    sgd.register_load_state_dict_pre_hook(edit, prepend=True)
    state = sgd.state_dict()

    sgd.load_state_dict(state)

    got = sgd.param_groups[0]["lr"], state["param_groups"][0]["lr"]
    assert got == (40, 3), f"the loaded rate and the caller's are {got}, expected (40, 3)"
