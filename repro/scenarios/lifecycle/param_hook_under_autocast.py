"""Under autocast, a parameter's hook runs once and gets a gradient of the parameter's dtype.

The layer computes with a low-precision copy of the weight, which both of its calls
share. The gradient is cast back before it reaches the parameter.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
Docs: https://pytorch.org/docs/stable/notes/amp_examples.html
Needs: torch.autocast
"""

import torch


def scenario(device, dot_layer):
    seen = []
    dot_layer.weight.register_hook(lambda grad: seen.append((grad.dtype, grad.tolist())))
    x = torch.tensor([[1.0, 2.0]], device=device)

    with torch.autocast(device):
        output = dot_layer(x) + dot_layer(2 * x)
    output.backward()

    assert output.element_size() == 2, f"output is {output.dtype}, expected a 16-bit type"
    expected = [(torch.float32, [[3, 6]])]
    assert seen == expected, f"hook saw {seen}, expected {expected}"
