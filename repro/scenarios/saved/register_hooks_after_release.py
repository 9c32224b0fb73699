"""SavedTensor.register_hooks refuses a tensor that backward has already released.

Docs: https://pytorch.org/docs/stable/notes/autograd.html
Needs: grad_fn._raw_saved_self
"""

import torch


def scenario(device):
    y = torch.ones(1, device=device, requires_grad=True) ** 2
    saved = y.grad_fn._raw_saved_self
    y.backward()

    try:
        saved.register_hooks(lambda tensor: tensor, lambda tensor: tensor)
    except RuntimeError as error:
        assert "after it has been freed" in str(error), (
            f"raised {error!r}, expected 'after it has been freed'"
        )
    else:
        raise AssertionError("the hooks were accepted, expected a RuntimeError")
