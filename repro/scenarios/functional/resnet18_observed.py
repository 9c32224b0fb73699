"""On ResNet-18 with functional weights, observing hooks fire and change no gradient.

Its 41 layers with weights are 20 convolutions, 20 batch norms and a Linear. The
in-place ReLUs and residual sums change outputs that already have a hook.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.autograd.functional, torchvision
"""


def scenario(device, resnet18, observed_vjp):
    calls, result_error, seen_error = observed_vjp(*resnet18)

    expected = {"forward": 41, "output": 41, "weight": 62}
    assert calls == expected, f"hook calls on {device} are {calls}, expected {expected}"
    assert result_error < 1e-3, f"vjp is off by {result_error:.1e}, expected under 1e-3"
    assert seen_error < 1e-3, f"what hooks saw is off by {seen_error:.1e}, expected under 1e-3"
