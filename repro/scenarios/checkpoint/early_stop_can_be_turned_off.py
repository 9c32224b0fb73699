"""Recomputation stops after the last saved tensor, unless early stopping was off during forward.

Docs: https://docs.pytorch.org/docs/2.14/checkpoint.html
Variants: switch = context | argument
Needs: torch.utils.checkpoint.set_checkpoint_early_stop
Needs: [switch=argument] torch.utils.checkpoint.checkpoint(early_stop)
"""

import torch
from torch.utils.checkpoint import checkpoint, set_checkpoint_early_stop


def scenario(device, switch):
    x = torch.ones(1, device=device, requires_grad=True)
    finished = []

    def block(x, label):
        y = x.sin()
        finished.append(label)
        return y

    default = checkpoint(block, x, "default", use_reentrant=False)
    if switch == "context":
        with set_checkpoint_early_stop(False):
            full = checkpoint(block, x, "off", use_reentrant=False)
    else:
        full = checkpoint(block, x, "off", use_reentrant=False, early_stop=False)
    finished.clear()

    (default + full).backward()

    expected = ["off"]
    assert finished == expected, (
        f"the recomputations that finished are {finished}, expected {expected}"
    )
