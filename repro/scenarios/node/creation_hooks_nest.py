"""Nested node_creation_hook contexts all fire, outermost first, and only in their own thread.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.node_creation_hook
"""

import threading

import torch
from torch.autograd.graph import node_creation_hook


def scenario(device):
    hidden = torch.ones(1, device=device, requires_grad=True).clone()
    log = []

    with node_creation_hook(lambda node: log.append(f"outer {node.name()}")):
        with node_creation_hook(lambda node: log.append(f"inner {node.name()}")):
            hidden.sin()
            thread = threading.Thread(target=hidden.cos)
            thread.start()
            thread.join()

    expected = ["outer SinBackward0", "inner SinBackward0"]
    assert log == expected, f"the order is {log}, expected {expected}"
