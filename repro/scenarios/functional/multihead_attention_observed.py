"""On multi-head attention with functional weights, observing hooks fire and change no gradient.

The module returns a tuple, and slices one packed weight for its three inputs. That
weight's hook must still run once, on the whole gradient.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.autograd.functional
"""


def scenario(device, multihead_attention, observed_vjp):
    calls, result_error, seen_error = observed_vjp(*multihead_attention)

    expected = {"forward": 1, "output": 1, "weight": 4}
    assert calls == expected, f"hook calls on {device} are {calls}, expected {expected}"
    assert result_error < 1e-3, f"vjp is off by {result_error:.1e}, expected under 1e-3"
    assert seen_error < 1e-3, f"what hooks saw is off by {seen_error:.1e}, expected under 1e-3"
