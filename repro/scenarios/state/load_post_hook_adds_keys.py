"""A key that a load_state_dict post-hook adds to the missing ones fails a strict load.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_load_state_dict_post_hook
"""

from torch import nn


def scenario(device):
    model = nn.Linear(1, 1).to(device)
    model.register_load_state_dict_post_hook(lambda module, keys: keys.missing_keys.append("scale"))

    try:
        model.load_state_dict(model.state_dict(), strict=True)
    except RuntimeError as error:
        assert "scale" in str(error), f"raised {error!r}, expected 'scale'"
    else:
        raise AssertionError("the load succeeded, expected a RuntimeError")
