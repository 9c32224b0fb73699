"""Summary and FLOP-counting hooks held in a with block are gone after a forward that raises.

Handles are context managers. Hooks left behind by a failed summary would go on
running in training, and would double the counts of the next summary.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
"""

import contextlib

import torch


def scenario(device, small_mlp):
    rows = []

    def count(layer, args, output):
        rows.append((tuple(output.shape), 2 * len(output) * layer.weight.numel()))

    def summarise(x):
        with contextlib.ExitStack() as stack:
            for layer in small_mlp[0], small_mlp[2]:
                stack.enter_context(layer.register_forward_hook(count))
            small_mlp(x)

    with contextlib.suppress(RuntimeError):
        summarise(torch.ones(5, 7, device=device))  # the model takes 3 features
    small_mlp(torch.ones(5, 3, device=device))
    assert rows == [], f"hooks recorded {rows} after the failed summary, expected nothing"

    summarise(torch.ones(5, 3, device=device))
    expected = [((5, 4), 120), ((5, 2), 80)]
    assert rows == expected, f"shapes and FLOPs are {rows}, expected {expected}"
