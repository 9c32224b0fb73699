"""A hook on a flat parameter runs once, with the plain module's gradients laid end to end.

Each layer computes with a view of the flat parameter. The backward of the split
joins their gradients before the hook sees anything.

Docs: https://docs.pytorch.org/docs/stable/tensor_view.html
Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
"""

import torch


def scenario(device, dtype, small_mlp, flat_module):
    plain = small_mlp.to(dtype)
    x = torch.randn(5, 3, device=device, dtype=dtype)
    grads = torch.autograd.grad(plain(x).pow(2).sum(), list(plain.parameters()))
    expected = torch.cat([grad.flatten() for grad in grads])
    net, seen = flat_module(plain), []
    net.flat.register_hook(lambda grad: seen.append(grad.clone()))

    net(x).pow(2).sum().backward()

    assert len(seen) == 1, f"hook ran {len(seen)} times, expected once"
    for name, got in [("the hook's gradient", seen[0]), (".grad", net.flat.grad)]:
        error, limit = (got - expected).abs().max().item(), 100 * torch.finfo(dtype).eps
        assert error < limit, f"{name} is off by {error:.1e}, expected under {limit:.1e}"
