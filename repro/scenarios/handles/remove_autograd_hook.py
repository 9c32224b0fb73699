"""remove() ends one autograd hook, on a graph that is already built, and leaves the others.

Docs: https://docs.pytorch.org/docs/stable/generated/torch.Tensor.register_hook.html
Variants: hook = tensor | node | node_pre | post_accumulate | multi_grad
Needs: [hook=node_pre] grad_fn.register_prehook
Needs: [hook=post_accumulate] torch.Tensor.register_post_accumulate_grad_hook
Needs: [hook=multi_grad] torch.autograd.graph.register_multi_grad_hook
"""

import torch


def scenario(device, hook):
    x = torch.ones(1, device=device, requires_grad=True)
    y = x * 3
    register = {
        "tensor": lambda fn: y.register_hook(fn),
        "node": lambda fn: y.grad_fn.register_hook(fn),
        "node_pre": lambda fn: y.grad_fn.register_prehook(fn),
        "post_accumulate": lambda fn: x.register_post_accumulate_grad_hook(fn),
        "multi_grad": lambda fn: torch.autograd.graph.register_multi_grad_hook([x], fn),
    }[hook]
    log = []
    handle = register(lambda *args: log.append("removed"))
    register(lambda *args: log.append("kept"))

    y.backward(retain_graph=True)
    handle.remove()
    y.backward()

    expected = ["removed", "kept", "kept"]
    assert log == expected, f"the hooks that fired are {log}, expected {expected}"
