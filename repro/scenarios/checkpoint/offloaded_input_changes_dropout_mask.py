"""A checkpoint replays dropout's mask when save_on_cpu has stored its input.

With pin_memory=True, the pack hook makes a contiguous copy of an input that may be transposed or
channels-last. The second run starts from the same random state, but dropout deals its random
numbers out in memory order, so they reach other elements.

Problem: a checkpoint with dropout silently gives a wrong gradient under a pinning save_on_cpu.
Issue: none found
Needs: torch.autograd.graph.save_on_cpu, torch.utils.checkpoint.checkpoint(use_reentrant)
Variants: kind = reentrant | non_reentrant
Bug: all raises AssertionError "backward used another mask"
Effect: wrong gradient
Workaround: make the checkpoint's inputs contiguous.
Found: fuzzing
"""

import torch
from torch.nn.functional import dropout
from torch.utils.checkpoint import checkpoint


def scenario(device, kind, contiguous=False):
    torch.manual_seed(0)
    data = torch.ones(8, 8, device=device, requires_grad=True)
    given = data.t().contiguous() if contiguous else data.t()
    with torch.autograd.graph.save_on_cpu(pin_memory=True):
        output = checkpoint(dropout, given, use_reentrant=kind == "reentrant")

    output.sum().backward()

    same = torch.equal(data.grad.t(), output)
    assert same, "backward used another mask, expected the one of forward"


def workaround(device, kind):
    scenario(device, kind, contiguous=True)
