"""A hook with no __name__ that returns the wrong shape is refused, and called '<unknown>'.

The returned tensor takes the gradient's place, so the engine checks its size.
The message of that check is what the hook's name is looked up for.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
Related: https://github.com/pytorch/pytorch/pull/37785
"""

import torch


class Truncate:
    def __call__(self, grad):
        return grad[:1]


def scenario(device):
    weight = torch.ones(3, device=device, requires_grad=True)
    weight.register_hook(Truncate())

    message = None
    try:
        weight.sum().backward()
    except RuntimeError as error:
        message = str(error)

    expected = "hook '<unknown>' has changed the size of value"
    assert expected in str(message), f"error is {message!r}, expected {expected!r}"
    assert weight.grad is None, f"gradient is {weight.grad}, expected None"
