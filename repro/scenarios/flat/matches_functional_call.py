"""Views of a flat tensor give the same output and gradient as torch.func.functional_call.

Both run the module itself with other weights, so a forward hook that changes a
layer's output applies in both. The reference is the same arithmetic written out.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.func.functional_call.html
Needs: torch.func.functional_call
"""

import copy

import torch


def scenario(device, small_mlp, flat_module):
    small_mlp[0].register_forward_hook(lambda module, args, output: output * 2)
    net = flat_module(copy.deepcopy(small_mlp))
    x = torch.randn(5, 3, device=device)
    flat = torch.randn(net.flat.numel(), device=device, requires_grad=True)
    w1, b1, w2, b2 = flat[:12].view(4, 3), flat[12:16], flat[16:24].view(2, 4), flat[24:]
    expected = torch.tanh((x @ w1.t() + b1) * 2) @ w2.t() + b2
    (expected_grad,) = torch.autograd.grad(expected.sum(), flat)

    named = {"0.weight": w1, "0.bias": b1, "2.weight": w2, "2.bias": b2}
    outputs = {
        "flat views": net(x, flat),
        "functional_call": torch.func.functional_call(small_mlp, named, (x,)),
    }

    for way, output in outputs.items():
        (grad,) = torch.autograd.grad(output.sum(), flat)
        error = max((output - expected).abs().max(), (grad - expected_grad).abs().max()).item()
        assert error < 1e-4, f"{way} is off by {error:.1e}, expected under 1e-4"
