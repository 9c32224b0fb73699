"""A module's four state dict hooks fire in turn on a save and a load, until they are removed.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_load_state_dict_pre_hook
"""

from torch import nn


def scenario(device):
    model = nn.Linear(1, 1).to(device)
    log = []
    handles = [
        model.register_load_state_dict_post_hook(lambda *args: log.append("loaded")),
        model.register_load_state_dict_pre_hook(lambda *args: log.append("loading")),
        model.register_state_dict_post_hook(lambda *args: log.append("saved")),
        model.register_state_dict_pre_hook(lambda *args: log.append("saving")),
    ]

    model.load_state_dict(model.state_dict())
    for handle in handles:
        handle.remove()
    model.load_state_dict(model.state_dict())

    expected = ["saving", "saved", "loading", "loaded"]
    assert log == expected, f"the hooks that fired are {log}, expected {expected}"
