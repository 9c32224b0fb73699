"""On a Transformer LM with functional weights, observing hooks fire and change no gradient.

Each of its two encoder layers has five modules with weights, under a causal mask.
The embedding's input is integers, so no gradient flows past it.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.autograd.functional
"""


def scenario(device, transformer_lm, observed_vjp):
    calls, result_error, seen_error = observed_vjp(*transformer_lm)

    expected = {"forward": 12, "output": 12, "weight": 27}
    assert calls == expected, f"hook calls on {device} are {calls}, expected {expected}"
    assert result_error < 1e-3, f"vjp is off by {result_error:.1e}, expected under 1e-3"
    assert seen_error < 1e-3, f"what hooks saw is off by {seen_error:.1e}, expected under 1e-3"
