"""An optimizer's six hooks fire in turn on a step, a save and a load, until they are removed.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.optim.Optimizer.register_load_state_dict_post_hook.html
Needs: torch.optim.Optimizer.register_state_dict_pre_hook
"""

import torch


def scenario(device):
    optimizer = torch.optim.SGD([torch.ones(1, device=device, requires_grad=True)], lr=1)
    log = []
    handles = [
        optimizer.register_step_pre_hook(lambda *args: log.append("stepping")),
        optimizer.register_step_post_hook(lambda *args: log.append("stepped")),
        optimizer.register_state_dict_pre_hook(lambda *args: log.append("saving")),
        optimizer.register_state_dict_post_hook(lambda *args: log.append("saved")),
        optimizer.register_load_state_dict_pre_hook(lambda *args: log.append("loading")),
        optimizer.register_load_state_dict_post_hook(lambda *args: log.append("loaded")),
    ]

    optimizer.step()
    optimizer.load_state_dict(optimizer.state_dict())
    for handle in handles:
        handle.remove()
    optimizer.step()
    optimizer.load_state_dict(optimizer.state_dict())

    expected = ["stepping", "stepped", "saving", "saved", "loading", "loaded"]
    assert log == expected, f"the hooks that fired are {log}, expected {expected}"
