"""Step hooks get the optimizer, and run just before and just after every step.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.optim.Optimizer.register_step_post_hook.html
Needs: torch.optim.Optimizer.register_step_pre_hook
"""

import torch


def scenario(device):
    weight = torch.tensor([10.0], device=device, requires_grad=True)
    weight.grad = torch.ones_like(weight)
    sgd = torch.optim.SGD([weight], lr=1)
    log = []

    def note(label):
        return lambda optimizer, args, kwargs: log.append((label, optimizer is sgd, weight.item()))

    sgd.register_step_post_hook(note("post"))
    sgd.register_step_pre_hook(note("pre"))

    sgd.step()
    sgd.step()

    expected = [("pre", True, 10), ("post", True, 9), ("pre", True, 9), ("post", True, 8)]
    assert log == expected, f"the hooks saw {log}, expected {expected}"
