"""A node's hook that returns too few gradients gets an error.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.autograd.graph.Node.register_hook.html
"""

import torch


def scenario(device):
    x = torch.ones(1, device=device, requires_grad=True)
    y = x * x
    y.grad_fn.register_hook(lambda grad_inputs, grad_outputs: grad_inputs[:1])

    try:
        y.backward()
    except RuntimeError as error:
        assert "incorrect number of values" in str(error), (
            f"raised {error!r}, expected 'incorrect number of values'"
        )
    else:
        raise AssertionError("one gradient of two was accepted, expected a RuntimeError")
