"""Global step hooks fire for every optimizer, outside its own hooks, until they are removed.

The global functions are described only in their docstrings, with the same signatures.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.optim.Optimizer.register_step_pre_hook.html
Needs: torch.optim.Optimizer.register_step_pre_hook
"""

import torch
from torch.optim.optimizer import (
    register_optimizer_step_post_hook,
    register_optimizer_step_pre_hook,
)


def scenario(device):
    weight = torch.ones(1, device=device, requires_grad=True)
    hooked, plain = torch.optim.SGD([weight], lr=1), torch.optim.Adam([weight])
    log = []

    def note(label):
        return lambda optimizer, args, kwargs: log.append(f"{label} {type(optimizer).__name__}")

    hooked.register_step_pre_hook(note("pre"))
    hooked.register_step_post_hook(note("post"))
    with register_optimizer_step_pre_hook(note("global pre")):
        with register_optimizer_step_post_hook(note("global post")):
            hooked.step()
            plain.step()
    plain.step()

    expected = ["global pre SGD", "pre SGD", "post SGD", "global post SGD"]
    expected += ["global pre Adam", "global post Adam"]
    assert log == expected, f"the order is {log}, expected {expected}"
