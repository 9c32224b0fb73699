"""An optimizer's state_dict post-hooks may edit or replace the dict, a prepended one first.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.optim.Optimizer.register_state_dict_post_hook.html
Needs: torch.optim.Optimizer.register_state_dict_post_hook(prepend)
"""

import torch


def edit(optimizer, state_dict):
    state_dict["note"] = "edited"


def wrap(optimizer, state_dict):
    return {"wrapped": state_dict}


def scenario(device):
    sgd = torch.optim.SGD([torch.ones(1, device=device, requires_grad=True)], lr=3)
    sgd.register_state_dict_post_hook(wrap)
    sgd.register_state_dict_post_hook(edit, prepend=True)

    state = sgd.state_dict()

    got = list(state)
    expected = ["wrapped"]
    assert got == expected, f"the keys are {got}, expected {expected}"
    got = state["wrapped"].get("note")
    expected = "edited"
    assert got == expected, f"the note is {got}, expected {expected}"
