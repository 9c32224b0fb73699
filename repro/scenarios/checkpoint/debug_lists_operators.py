"""With debug on, a checkpoint's error lists the operators of both runs.

set_checkpoint_debug_enabled overrides the argument.

Docs: https://docs.pytorch.org/docs/2.14/checkpoint.html
Variants: switch = argument | context
Needs: torch.utils.checkpoint.checkpoint(debug)
Needs: [switch=context] torch.utils.checkpoint.set_checkpoint_debug_enabled
"""

import torch
from torch.utils.checkpoint import CheckpointError, checkpoint


def scenario(device, switch):
    runs = iter([lambda x: x.sin(), lambda x: x.double().cos()])

    def backward(debug):
        x = torch.ones(1, device=device, requires_grad=True)
        checkpoint(lambda x: next(runs)(x), x, use_reentrant=False, debug=debug).backward()

    message = ""
    try:
        if switch == "argument":
            backward(debug=True)
        else:
            with torch.utils.checkpoint.set_checkpoint_debug_enabled(True):
                backward(debug=False)
    except CheckpointError as error:
        message = str(error)

    got = [op for op in ("aten.sin", "aten._to_copy") if op in message]
    expected = ["aten.sin", "aten._to_copy"]
    assert got == expected, f"the error names {got}, expected {expected}"
