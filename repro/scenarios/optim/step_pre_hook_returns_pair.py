"""A step pre-hook that returns anything but None or (args, kwargs) gets an error.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.optim.Optimizer.register_step_pre_hook.html
Needs: torch.optim.Optimizer.register_step_pre_hook
"""

import torch


def scenario(device):
    sgd = torch.optim.SGD([torch.ones(1, device=device, requires_grad=True)], lr=1)
    sgd.register_step_pre_hook(lambda optimizer, args, kwargs: kwargs)

    try:
        sgd.step()
    except RuntimeError as error:
        assert "must return None or a tuple" in str(error), (
            f"raised {error!r}, expected 'must return None or a tuple'"
        )
    else:
        raise AssertionError("the result was accepted, expected a RuntimeError")
