"""A global always_call hook runs when forward raises, with None as the output.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.nn.modules.module.register_module_forward_hook.html
Needs: torch.nn.modules.module.register_module_forward_hook(always_call)
"""

import torch
from torch import nn
from torch.nn.modules.module import register_module_forward_hook


class Failing(nn.Module):
    def forward(self, x):
        raise KeyError("from forward")


def scenario(device):
    log = []

    def hook(module, args, output):
        log.append((args[0].item(), output))

    with register_module_forward_hook(hook, always_call=True):
        try:
            Failing()(torch.tensor([2.0], device=device))
        except KeyError:
            log.append("caught")

    expected = [(2, None), "caught"]
    assert log == expected, f"the order is {log}, expected {expected}"
