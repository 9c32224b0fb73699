"""The two contexts from context_fn are entered around the first run and the recomputation.

Docs: https://docs.pytorch.org/docs/2.14/checkpoint.html
Needs: torch.utils.checkpoint.checkpoint(context_fn)
"""

from contextlib import contextmanager

import torch
from torch.utils.checkpoint import checkpoint


def scenario(device):
    log = []

    @contextmanager
    def noted(label):
        log.append(f"enter {label}")
        try:
            yield
        finally:
            log.append(f"leave {label}")

    def block(x):
        log.append("run")
        return x.sin()

    x = torch.ones(1, device=device, requires_grad=True)
    y = checkpoint(block, x, use_reentrant=False, context_fn=lambda: (noted("1"), noted("2")))
    y.backward()

    expected = ["enter 1", "run", "leave 1", "enter 2", "run", "leave 2"]
    assert log == expected, f"the order is {log}, expected {expected}"
