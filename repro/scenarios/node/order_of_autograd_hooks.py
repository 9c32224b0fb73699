"""Hooks fire in the order: tensor hook, node pre-hook, post-accumulate hook, node hook.

The kind decides, so they are registered here in the opposite order. A leaf's node is
its accumulator.

Docs: https://pytorch.org/docs/stable/notes/autograd.html
Needs: torch.Tensor.register_post_accumulate_grad_hook
"""

import torch


def scenario(device):
    leaf = torch.ones(1, device=device, requires_grad=True)
    hidden = leaf * 2
    accumulator = hidden.grad_fn.next_functions[0][0]
    log = []

    def note(label):
        return lambda *args: log.append(label)

    accumulator.register_hook(note("leaf node"))
    leaf.register_post_accumulate_grad_hook(note("leaf accumulated"))
    accumulator.register_prehook(note("leaf node pre"))
    leaf.register_hook(note("leaf"))
    hidden.grad_fn.register_hook(note("hidden node"))
    hidden.grad_fn.register_prehook(note("hidden node pre"))
    hidden.register_hook(note("hidden"))

    hidden.backward()

    expected = ["hidden", "hidden node pre", "hidden node"]
    expected += ["leaf", "leaf node pre", "leaf accumulated", "leaf node"]
    assert log == expected, f"the order is {log}, expected {expected}"
