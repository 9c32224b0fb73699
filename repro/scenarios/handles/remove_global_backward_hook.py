"""remove() ends one global backward hook, from the next call of a module, and leaves the others.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.nn.modules.module.register_module_full_backward_pre_hook.html
Variants: hook = legacy | full | full_pre
Needs: [hook=legacy] torch.nn.modules.module.register_module_backward_hook
Needs: [hook=full] torch.nn.modules.module.register_module_full_backward_hook
Needs: [hook=full_pre] torch.nn.modules.module.register_module_full_backward_pre_hook
"""

import torch
from torch import nn


def scenario(device, hook):
    register = {
        "legacy": lambda fn: nn.modules.module.register_module_backward_hook(fn),
        "full": lambda fn: nn.modules.module.register_module_full_backward_hook(fn),
        "full_pre": lambda fn: nn.modules.module.register_module_full_backward_pre_hook(fn),
    }[hook]
    model = nn.Tanh()
    x = torch.ones(1, device=device, requires_grad=True)
    log = []
    handle = register(lambda *args: log.append("removed"))

    with register(lambda *args: log.append("kept")):
        model(x).backward()
        handle.remove()
        model(x).backward()

    expected = ["removed", "kept", "kept"]
    assert log == expected, f"the hooks that fired are {log}, expected {expected}"
