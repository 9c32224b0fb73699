"""First and second derivatives through hooked views of a flat tensor match finite differences.

The hook hands its gradient on as a new tensor, so the second derivative has to
pass through the hook's own arithmetic as well as through split and view.

Docs: https://docs.pytorch.org/docs/stable/tensor_view.html
Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
"""

import torch


def scenario(device, small_mlp, flat_module):
    net, calls = flat_module(small_mlp.double()), []
    x = torch.randn(2, 3, device=device, dtype=torch.float64)

    def same_gradient(grad):
        calls.append(1)
        return None if grad is None else grad * 2 - grad

    def forward(flat):
        with net.unflattened_param(flat):
            for view in net.views:
                if view.requires_grad:
                    view.register_hook(same_gradient)
            return net.module(x)

    flat = net.flat.detach().requires_grad_()
    for check in torch.autograd.gradcheck, torch.autograd.gradgradcheck:
        calls.clear()
        agrees = check(forward, (flat,), raise_exception=False)
        assert agrees, f"{check.__name__} returned {agrees}, expected True"
        assert calls, f"no hook ran in {check.__name__}, expected those on the views"
