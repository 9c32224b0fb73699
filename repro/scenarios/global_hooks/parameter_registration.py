"""A parameter registration hook sees each new parameter, and may replace it.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.nn.modules.module.register_module_parameter_registration_hook.html
Needs: torch.nn.modules.module.register_module_parameter_registration_hook
"""

import torch
from torch import nn
from torch.nn.modules.module import register_module_parameter_registration_hook


def scenario(device):
    model = nn.Module()
    seen = []

    def hook(module, name, parameter):
        seen.append((module is model, name))
        return nn.Parameter(parameter * 10)

    with register_module_parameter_registration_hook(hook):
        model.register_parameter("registered", nn.Parameter(torch.tensor([1.0], device=device)))
        model.assigned = nn.Parameter(torch.tensor([2.0], device=device))
    model.later = nn.Parameter(torch.tensor([3.0], device=device))

    expected = [(True, "registered"), (True, "assigned")]
    assert seen == expected, f"the hook saw {seen}, expected {expected}"
    got = [parameter.item() for parameter in model.parameters()]
    assert got == [10, 20, 3], f"the parameters are {got}, expected [10, 20, 3]"
