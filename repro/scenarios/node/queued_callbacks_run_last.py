"""Queued callbacks run after the backward pass, in queueing order, once per queueing.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.queue_callback
"""

import torch
from torch.autograd.graph import queue_callback


def scenario(device):
    x = torch.ones(1, device=device, requires_grad=True)
    y = x * 3
    log = []

    def report():
        log.append(x.grad.item())

    def hook(grad):
        queue_callback(report)
        queue_callback(lambda: log.append("between"))
        queue_callback(report)

    y.register_hook(hook)

    y.backward()

    expected = [3, "between", 3]
    assert log == expected, f"the callbacks logged {log}, expected {expected}"
