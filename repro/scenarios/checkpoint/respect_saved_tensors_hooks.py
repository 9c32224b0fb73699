"""respect_saved_tensors_hooks decides whether outer hooks see what a selective checkpoint saves.

Docs: https://docs.pytorch.org/docs/2.14/checkpoint.html
Needs: torch.utils.checkpoint.checkpoint(respect_saved_tensors_hooks)
"""

from functools import partial

import torch
from torch.autograd.graph import saved_tensors_hooks
from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts


def scenario(device):
    x = torch.tensor([3.0], device=device, requires_grad=True)
    contexts = partial(create_selective_checkpoint_contexts, [torch.ops.aten.neg.default])

    def cached_is_packed(respect):
        packed = []

        def pack(tensor):
            packed.extend(tensor.tolist())
            return tensor.detach()

        options = {"context_fn": contexts, "respect_saved_tensors_hooks": respect}
        with saved_tensors_hooks(pack, lambda tensor: tensor):
            y = checkpoint(lambda x: x.neg() ** 2, x, use_reentrant=False, **options)
        (grad,) = torch.autograd.grad(y, x)
        assert grad.item() == 6, f"the gradient is {grad.item()}, expected 6"
        return -3 in packed

    got = cached_is_packed(True), cached_is_packed(False)
    assert got == (True, False), f"with True and False, packed is {got}, expected (True, False)"
