"""A module refuses a full backward hook while it has a deprecated one.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_full_backward_hook
"""

from torch import nn


def scenario(device):
    model = nn.ReLU().to(device)
    model.register_backward_hook(lambda *args: None)

    try:
        model.register_full_backward_hook(lambda *args: None)
    except RuntimeError as error:
        assert "Cannot use both" in str(error), f"raised {error!r}, expected 'Cannot use both'"
    else:
        raise AssertionError("both were accepted, expected a RuntimeError")
