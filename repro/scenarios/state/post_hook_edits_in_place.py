"""A state_dict post-hook gets the module, the dict, a prefix and metadata, and may edit it.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_state_dict_post_hook
"""

from torch import nn


def scenario(device):
    model = nn.Sequential(nn.Linear(1, 1, bias=False)).to(device)
    seen = []

    def hook(module, state_dict, prefix, local_metadata):
        seen.append((module is model[0], prefix, local_metadata["version"]))
        state_dict[prefix + "kernel"] = state_dict.pop(prefix + "weight")

    model[0].register_state_dict_post_hook(hook)

    state = model.state_dict()

    expected = [(True, "0.", 1)]
    assert seen == expected, f"the hook saw {seen}, expected {expected}"
    got = list(state)
    expected = ["0.kernel"]
    assert got == expected, f"the keys are {got}, expected {expected}"
