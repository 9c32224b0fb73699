"""Under disable_saved_tensors_hooks, using the hooks raises the given message; after it they work.

Leaving a nested context brings back the outer one's message.

Docs: https://docs.pytorch.org/docs/2.15/autograd.html
Needs: torch.autograd.graph.disable_saved_tensors_hooks
"""

import torch
from torch.autograd.graph import disable_saved_tensors_hooks, saved_tensors_hooks


def scenario(device):
    x = torch.ones(1, device=device, requires_grad=True)
    log = []

    def use_hooks():
        try:
            with saved_tensors_hooks(lambda tensor: log.append("packed"), lambda _: x):
                x.sin()
        except RuntimeError as error:
            log.append(str(error).splitlines()[0])

    with disable_saved_tensors_hooks("outer"):
        with disable_saved_tensors_hooks("inner"):
            use_hooks()
        use_hooks()
    use_hooks()

    expected = ["inner", "outer", "packed"]
    assert log == expected, f"the three uses gave {log}, expected {expected}"
