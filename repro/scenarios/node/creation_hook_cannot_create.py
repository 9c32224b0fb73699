"""Creating a node from inside a node_creation_hook is an error, not an endless recursion.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.node_creation_hook
"""

import torch
from torch.autograd.graph import node_creation_hook


def scenario(device):
    hidden = torch.ones(1, device=device, requires_grad=True).clone()

    def hook(node):
        hidden.cos()

    try:
        with node_creation_hook(hook):
            hidden.sin()
    except RuntimeError as error:
        assert "creation hook" in str(error), f"raised {error!r}, expected 'creation hook'"
    else:
        raise AssertionError("the hook's node was accepted, expected a RuntimeError")
