"""A state_dict post-hook that returns a new dict gets an error: it may only edit in place.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_state_dict_post_hook
"""

from torch import nn


def scenario(device):
    model = nn.Linear(1, 1).to(device)
    model.register_state_dict_post_hook(lambda module, state_dict, prefix, metadata: {})

    try:
        model.state_dict()
    except RuntimeError as error:
        assert "must return None" in str(error), f"raised {error!r}, expected 'must return None'"
    else:
        raise AssertionError("the result was accepted, expected a RuntimeError")
