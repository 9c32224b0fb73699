"""Under a mean loss a hook sees gradients over the batch size, so its limit must shrink too.

The hook gets the gradient of the reduced loss, not of each sample's own. With the
limit unchanged, the four samples here are not clipped at all.

Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.nn.Module.register_full_backward_hook
"""

import torch


def scenario(device, dot_layer, clipped):
    x = torch.tensor([[1.0, 0.0]] * 4, device=device)

    def gradient(reduce, c_back):
        dot_layer.zero_grad()
        reduce(2 * clipped(dot_layer, 1, c_back)(x)).backward()
        return dot_layer.weight.grad[0, 0].item()

    got = gradient(torch.sum, c_back=1)
    assert got == 4, f"a sum loss gives {got}, expected 4 samples clipped from 2 to 1"
    got = gradient(torch.mean, c_back=1)
    assert got == 2, f"a mean loss gives {got}, expected the unclipped mean, 2"
    got = gradient(torch.mean, c_back=1 / 4)
    assert got == 1, f"a mean loss with a quarter of the limit gives {got}, expected 1"
