"""Turning a program's tensors into a loss, and into plain data that can be compared."""

from __future__ import annotations

import concurrent.futures
import gc
import warnings
import weakref
from typing import Any, Callable

import torch


def dense(tensor: Any) -> Any:
    if getattr(tensor, "is_nested", False):
        tensor = torch.cat([part.flatten() for part in tensor.unbind()])
    if tensor.layout != torch.strided:
        tensor = tensor.to_dense()
    return torch.stack([tensor.real, tensor.imag]) if tensor.is_complex() else tensor


def tensors_in(value: Any) -> list[Any]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (tuple, list)):
        return [tensor for item in value for tensor in tensors_in(item)]
    return [value] if isinstance(value, torch.Tensor) else []


def total(*values: Any) -> Any:
    """A loss that gives each element another weight, so that a misplaced gradient shows."""
    terms = [dense(tensor).reshape(-1).double() for tensor in tensors_in(values)]
    flat = torch.cat(terms) if len(terms) > 1 else terms[0]
    return flat.dot(torch.arange(1.0, flat.numel() + 1, device=flat.device))


def numbers(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        plain = dense(value.detach() if value.requires_grad else value)
        return getattr(plain, "held", plain).tolist()
    if isinstance(value, dict):
        value = list(value.values())
    return [numbers(item) for item in value] if isinstance(value, (tuple, list)) else value


def outline(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return f"{type(value).__name__} {value.dtype} {value.layout} grad={value.requires_grad}"
    items = list(value.values()) if isinstance(value, dict) else value
    inner = [outline(item) for item in items] if isinstance(items, (tuple, list)) else []
    return [type(value).__name__, *inner]


def raised(action: Callable[[], object]) -> str:
    try:
        action()
    except Exception as error:
        return type(error).__name__
    return "nothing"


def fate_of_gradient(differentiate: Callable[[Any], object], tensor: Any) -> str:
    """Whether the gradient that a backward pass was given for the tensor outlives the pass."""
    grads = [torch.ones_like(tensor)]
    watch, device = weakref.ref(grads[0]), tensor.device
    raised(lambda: differentiate(grads.pop()))
    return "freed" if settled(watch, device)() is None else "never freed"


def unless_refused(action: Callable[[], Any]) -> Any:
    try:
        return action()
    except RuntimeError:
        return "refused"


def warned(action: Callable[[], object], words: str = "hook") -> bool:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        action()
    return any(words in str(warning.message) for warning in caught)


def in_thread(action: Callable[[], object]) -> None:
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        pool.submit(action).result()


def gradients(module: Any) -> Any:
    return numbers([parameter.grad for _, parameter in sorted(module.named_parameters())])


def still_leaves(module: Any) -> None:
    if not all(parameter.is_leaf for parameter in module.parameters()):
        raise RuntimeError("a parameter is no longer a leaf")


def settled(value: Any, device: str) -> Any:
    """The value, once the device's backward thread has let go of the last graph that it ran.

    From torch 1.6, the CPU has no such thread.
    """
    if str(device) != "cpu" or torch.__version__.startswith(("1.4.", "1.5.")):
        torch.ones(1, device=device, requires_grad=True).sin().backward()
    return value


def fates(seen: list[Any]) -> list[Any]:
    """Replace each weak reference with what became of its object once the program had ended."""
    held = [isinstance(item, weakref.ref) and item() is not None for item in seen]
    if any(held):
        gc.collect()
    for at, item in enumerate(seen):
        if isinstance(item, weakref.ref):
            late = "freed by the collector" if item() is None else "never freed"
            seen[at] = late if held[at] else "freed"
    return seen
