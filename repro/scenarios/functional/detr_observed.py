"""On DETR with functional weights, observing hooks fire and change no gradient.

The loss picks its targets by Hungarian matching, outside autograd. The backbone has
19 layers with weights, the Transformer 14, and the embeddings and heads 5.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
Docs: https://pytorch.org/docs/stable/generated/torch.nn.Module.html
Needs: torch.autograd.functional
"""


def scenario(device, detr, observed_vjp):
    calls, result_error, seen_error = observed_vjp(*detr)

    expected = {"forward": 38, "output": 38, "weight": 70}
    assert calls == expected, f"hook calls on {device} are {calls}, expected {expected}"
    assert result_error < 1e-3, f"vjp is off by {result_error:.1e}, expected under 1e-3"
    assert seen_error < 1e-3, f"what hooks saw is off by {seen_error:.1e}, expected under 1e-3"
