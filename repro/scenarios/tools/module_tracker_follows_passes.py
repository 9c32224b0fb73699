"""ModuleTracker names the modules that are running, in forward and in backward.

Docs: https://docs.pytorch.org/docs/stable/module_tracker.html
Needs: torch.utils.module_tracker.ModuleTracker
"""

import torch
from torch import nn
from torch.utils.module_tracker import ModuleTracker


def scenario(device):
    seen = []

    def look(*args):
        seen.append((sorted(tracker.parents), tracker.is_bw))

    class Probe(nn.Module):
        def forward(self, x):
            look()
            hidden = x.sin()
            hidden.register_hook(look)
            return hidden.cos()

    model = nn.Sequential(Probe()).to(device)
    x = torch.ones(1, device=device, requires_grad=True)

    with ModuleTracker() as tracker:
        model(x * 2).sum().backward()

    names = ["Global", "Sequential", "Sequential.0"]
    expected = [(names, False), (names, True)]
    assert seen == expected, f"the tracker said {seen}, expected {expected}"
