"""On FCN-ResNet-50 with functional weights, observing hooks fire and change no gradient.

Its 109 layers with weights are 55 convolutions and 54 batch norms. The backbone is
dilated, and it and the model both return dicts.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.autograd.functional, torchvision
"""


def scenario(device, fcn_resnet50, observed_vjp):
    calls, result_error, seen_error = observed_vjp(*fcn_resnet50)

    expected = {"forward": 109, "output": 109, "weight": 164}
    assert calls == expected, f"hook calls on {device} are {calls}, expected {expected}"
    assert result_error < 1e-3, f"vjp is off by {result_error:.1e}, expected under 1e-3"
    assert seen_error < 1e-3, f"what hooks saw is off by {seen_error:.1e}, expected under 1e-3"
