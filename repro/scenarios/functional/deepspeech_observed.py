"""On DeepSpeech with functional weights, observing hooks fire and change no gradient.

Its two bidirectional LSTMs return packed sequences and keep their own list of their
eight weights, which has to follow the attributes. The loss is CTC.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.autograd.functional
"""


def scenario(device, deepspeech, observed_vjp):
    calls, result_error, seen_error = observed_vjp(*deepspeech)

    expected = {"forward": 9, "output": 9, "weight": 27}
    assert calls == expected, f"hook calls on {device} are {calls}, expected {expected}"
    assert result_error < 1e-3, f"vjp is off by {result_error:.1e}, expected under 1e-3"
    assert seen_error < 1e-3, f"what hooks saw is off by {seen_error:.1e}, expected under 1e-3"
