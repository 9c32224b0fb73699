"""A module registration hook sees each new submodule, and may replace it.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.nn.modules.module.register_module_module_registration_hook.html
Needs: torch.nn.modules.module.register_module_module_registration_hook
"""

from torch import nn
from torch.nn.modules.module import register_module_module_registration_hook


def scenario(device):
    model = nn.Sequential().to(device)
    seen = []

    def hook(module, name, submodule):
        seen.append((module is model, name))
        return nn.Identity()

    with register_module_module_registration_hook(hook):
        model.register_module("registered", nn.ReLU())
        model.assigned = nn.ReLU()
    model.later = nn.ReLU()

    expected = [(True, "registered"), (True, "assigned")]
    assert seen == expected, f"the hook saw {seen}, expected {expected}"
    got = [type(child).__name__ for child in model]
    expected = ["Identity", "Identity", "ReLU"]
    assert got == expected, f"the children are {got}, expected {expected}"
