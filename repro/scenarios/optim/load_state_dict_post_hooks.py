"""An optimizer's load post-hooks run after the state is loaded, a prepended one first.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.optim.Optimizer.register_load_state_dict_post_hook.html
Needs: torch.optim.Optimizer.register_load_state_dict_post_hook(prepend)
"""

import torch


def scenario(device):
    weight = torch.ones(1, device=device, requires_grad=True)
    sgd = torch.optim.SGD([weight], lr=3)
    log = []

    def note(label):
        return lambda optimizer: log.append((label, optimizer.param_groups[0]["lr"]))

    sgd.register_load_state_dict_post_hook(note("ordinary"))
    sgd.register_load_state_dict_post_hook(note("prepended"), prepend=True)

    sgd.load_state_dict(torch.optim.SGD([weight], lr=7).state_dict())

    expected = [("prepended", 7), ("ordinary", 7)]
    assert log == expected, f"the hooks saw {log}, expected {expected}"
