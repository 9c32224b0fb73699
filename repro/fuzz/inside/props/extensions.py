# mypy: allow-subclassing-any
"""A wrapper subclass, a function mode and a custom operator, by which torch is extended."""

from __future__ import annotations

import importlib
from typing import Any

import torch


class Wrapped(torch.Tensor):
    """A tensor without storage that holds another, as a sharded or a quantized one does."""

    __torch_function__ = getattr(torch._C, "_disabled_torch_function_impl", None)

    def __new__(cls, held: Any) -> Any:
        assert held.layout == torch.strided and not held.is_complex(), "it cannot describe those"
        assert hasattr(torch.utils._python_dispatch, "return_and_correct_aliasing"), "too early"
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset()}
        self = torch.Tensor._make_wrapper_subclass(
            cls, held.shape, dtype=held.dtype, device=held.device, **layout
        )
        self.held = held
        return self

    @classmethod
    def __torch_dispatch__(cls, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        each = importlib.import_module("torch.utils._pytree").tree_map_only
        aliased = importlib.import_module(
            "torch.utils._python_dispatch"
        ).return_and_correct_aliasing
        plain, options = each(cls, lambda tensor: tensor.held, (args, kwargs or {}))
        return aliased(op, args, kwargs or {}, each(torch.Tensor, cls, op(*plain, **options)))


def overriding() -> Any:
    """A function mode that does nothing, through which every method of a tensor then passes."""

    def call(self: Any, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return function(*args, **(kwargs or {}))

    return type("Overriding", (torch.overrides.TorchFunctionMode,), {"__torch_function__": call})()


def custom_sines(*tensors: Any) -> Any:
    """The sine of each, by an operator that takes a list and has a registered backward."""

    def backward(ctx: Any, grads: Any) -> Any:
        return [grad * saved.cos() for grad, saved in zip(grads, ctx.saved_tensors)]

    def set_up(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.save_for_backward(*inputs[0])

    if not hasattr(torch.ops.fuzzed, "sines"):
        torch.library.define("fuzzed::sines", "(Tensor[] tensors) -> Tensor[]")
        torch.library.impl("fuzzed::sines", "default", lambda given: [t.sin() for t in given])
        torch.library.register_autograd("fuzzed::sines", backward, setup_context=set_up)
    return torch.ops.fuzzed.sines(list(tensors))
