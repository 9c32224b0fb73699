"""An always_call hook runs exactly once, whichever step of the call raises.

The exception still reaches the caller, and an ordinary hook behind the failure is
skipped.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_forward_hook(always_call)
Variants: failing = pre_hook | forward | earlier_hook | later_hook
"""

import torch
from torch import nn


def scenario(device, failing):
    def step(name):
        if name == failing:
            raise KeyError(name)

    class Model(nn.Module):
        def forward(self, x):
            step("forward")
            return x

    model = Model()
    log = []
    model.register_forward_pre_hook(lambda *args: step("pre_hook"))
    model.register_forward_hook(lambda *args: step("earlier_hook"))
    model.register_forward_hook(lambda *args: log.append("always"), always_call=True)
    model.register_forward_hook(lambda *args: step("later_hook"))
    model.register_forward_hook(lambda *args: log.append("ordinary"))

    try:
        model(torch.tensor([1.0], device=device))
    except KeyError:
        log.append("caught")

    expected = ["always", "caught"]
    assert log == expected, f"the order is {log}, expected {expected}"
