"""An op that a selective checkpoint's policy saves is not computed again in backward.

The policy may be a function or a list of ops. One that saves nothing is a plain
checkpoint.

Docs: https://docs.pytorch.org/docs/2.14/checkpoint.html
Variants: policy = function | list
Needs: torch.utils.checkpoint.create_selective_checkpoint_contexts
"""

from functools import partial

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import (
    CheckpointPolicy,
    checkpoint,
    create_selective_checkpoint_contexts,
)


class CountSin(TorchDispatchMode):
    calls = 0

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        self.calls += op is torch.ops.aten.sin.default
        return op(*args, **(kwargs or {}))


def save_sin(ctx, op, *args, **kwargs):
    if op is torch.ops.aten.sin.default:
        return CheckpointPolicy.MUST_SAVE
    return CheckpointPolicy.PREFER_RECOMPUTE


def scenario(device, policy):
    def sin_calls(policy):
        x = torch.ones(1, device=device, requires_grad=True)
        contexts = partial(create_selective_checkpoint_contexts, policy)
        with CountSin() as counter:
            y = checkpoint(lambda x: x.sin() ** 2, x, use_reentrant=False, context_fn=contexts)
            y.backward()
        expected = (2 * x).sin()
        assert torch.allclose(x.grad, expected), f"the gradient is {x.grad}, expected {expected}"
        return counter.calls

    saving = save_sin if policy == "function" else [torch.ops.aten.sin.default]

    got = sin_calls(saving), sin_calls([])
    assert got == (1, 2), f"with and without saving, the sin calls are {got}, expected (1, 2)"
