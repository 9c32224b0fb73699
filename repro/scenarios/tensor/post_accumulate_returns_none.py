"""A post-accumulate hook that returns a value gets an error: it cannot replace anything.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_post_accumulate_grad_hook.html
Needs: torch.Tensor.register_post_accumulate_grad_hook
"""

import torch


def scenario(device):
    weight = torch.ones(1, device=device, requires_grad=True)
    weight.register_post_accumulate_grad_hook(lambda p: p.grad * 2)

    try:
        (weight * 3).backward()
    except RuntimeError as error:
        assert "should return None" in str(error), (
            f"raised {error!r}, expected 'should return None'"
        )
    else:
        raise AssertionError("the result was ignored, expected a RuntimeError")
