"""On Wav2Letter with functional weights, observing hooks fire and change no gradient.

It is a chain of eleven 1-D convolutions, each with a weight and a bias. The first
is strided, and its input needs no gradient.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.autograd.functional
"""


def scenario(device, wav2letter, observed_vjp):
    calls, result_error, seen_error = observed_vjp(*wav2letter)

    expected = {"forward": 11, "output": 11, "weight": 22}
    assert calls == expected, f"hook calls on {device} are {calls}, expected {expected}"
    assert result_error < 1e-3, f"vjp is off by {result_error:.1e}, expected under 1e-3"
    assert seen_error < 1e-3, f"what hooks saw is off by {seen_error:.1e}, expected under 1e-3"
