"""SavedTensor.register_hooks packs at once, and unpacks on every read and in backward.

The unpack hook returns 10 for the saved 3, to show that its result is used.

Docs: https://pytorch.org/docs/stable/notes/autograd.html
Needs: grad_fn._raw_saved_self
"""

import torch


def scenario(device):
    x = torch.tensor([3.0], device=device, requires_grad=True)
    y = x**2
    packed = []

    y.grad_fn._raw_saved_self.register_hooks(
        lambda tensor: packed.append(tensor.item()), lambda _: torch.tensor([10.0], device=device)
    )
    assert packed == [3], f"the hook packed {packed}, expected [3]"

    read = y.grad_fn._saved_self.item()
    y.backward()

    got = read, x.grad.item()
    assert got == (10, 20), f"the saved value and the gradient are {got}, expected (10, 20)"
