# mypy: allow-subclassing-any
"""Custom Functions, modules and tensor types for programs to put hooks on."""

from __future__ import annotations

import collections
import contextlib
import functools
import importlib
import logging
from typing import Any, Callable, Iterator

import torch

Pair = collections.namedtuple("Pair", "first second")


class Sub(torch.Tensor):
    pass


class Items(tuple):  # type: ignore[type-arg]
    pass


class Layer(torch.nn.Module):
    """A module whose forward is a function of its weight and its arguments."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.weight, self.function = torch.nn.Parameter(torch.randn(())), function

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(self.weight, *args, **kwargs)


class Remembers(Layer):
    """Keeps its last result, as a layer does that reports its attention or an auxiliary loss."""

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        self.last = super().forward(*args, **kwargs)
        return self.last


class Square(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Any) -> Any:
        ctx.save_for_backward(a)
        return a * a

    @staticmethod
    def backward(ctx: Any, grad: Any) -> Any:
        return 2 * grad * ctx.saved_tensors[0]


class SavesMany(torch.autograd.Function):
    """Saves its output, a view of its input, an intermediate and None."""

    @staticmethod
    def forward(ctx: Any, a: Any) -> Any:
        out = a.exp()
        ctx.save_for_backward(out, a.view_as(a), a * 0, None)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Any) -> Any:
        out, view, zero, _ = ctx.saved_tensors
        return grad * out + view * zero


class ReadsTwice(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Any) -> Any:
        ctx.save_for_backward(a)
        return a * a

    @staticmethod
    def backward(ctx: Any, grad: Any) -> Any:
        return grad * (ctx.saved_tensors[0] + ctx.saved_tensors[0])


class Through(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *args: Any) -> Any:
        return args

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Any:
        return grads


class Stops(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Any) -> Any:
        return a * 1

    @staticmethod
    def backward(ctx: Any, grad: Any) -> None:
        return None


class Dirty(torch.autograd.Function):
    """Doubles its input in place and returns it at a position among `count` outputs."""

    @staticmethod
    def forward(ctx: Any, a: Any, position: int, count: int) -> Any:
        ctx.mark_dirty(a)
        a.mul_(2)
        return tuple(a if at == position else a * 1 for at in range(count))

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Any:
        return 2 * sum(grads), None, None


class Mixed(torch.autograd.Function):
    """Its outputs are a constant, a string and two that are differentiable."""

    @staticmethod
    def forward(ctx: Any, a: Any) -> Any:
        ctx.set_materialize_grads(False)
        constant = a * 0
        ctx.mark_non_differentiable(constant)
        return constant, "text", a * 2, a * 3

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Any:
        terms = [grad * at for at, grad in enumerate(grads) if at > 1 and grad is not None]
        return sum(terms) if terms else None


class Reenters(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Any) -> Any:
        ctx.save_for_backward(a)
        return a.sin()

    @staticmethod
    def backward(ctx: Any, grad: Any) -> Any:
        with torch.enable_grad():
            a = ctx.saved_tensors[0].detach().requires_grad_()
            return torch.autograd.grad(a.sin(), a, grad)


class SetsUp(torch.autograd.Function):
    """Has the newer form, and saves for forward mode as well."""

    generate_vmap_rule = True

    @staticmethod
    def forward(a: Any) -> Any:
        return a.exp()

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.save_for_backward(output)
        ctx.save_for_forward(output)

    @staticmethod
    def backward(ctx: Any, grad: Any) -> Any:
        return grad * ctx.saved_tensors[0]

    @staticmethod
    def jvp(ctx: Any, tangent: Any) -> Any:
        return tangent * ctx.saved_tensors[0]


class SavesDirty(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Any) -> Any:
        ctx.mark_dirty(a.tanh_())
        ctx.save_for_backward(a)
        return a

    @staticmethod
    def backward(ctx: Any, grad: Any) -> Any:
        return grad * (1 - ctx.saved_tensors[0] ** 2)


class SubclassedSGD(torch.optim.SGD):
    def step(self, closure: Any = None) -> Any:
        return super().step(closure)


def tangent_of(function: Callable[[Any], Any], tensor: Any) -> Any:
    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(tensor, torch.ones_like(tensor))
        return forward_ad.unpack_dual(function(dual))[1]


def curvature_of(function: Callable[[Any], Any], tensor: Any) -> Any:
    """A Hessian-vector product, by forward mode over backward mode."""
    return tangent_of(lambda a: torch.autograd.grad(function(a).sin().sum(), a)[0], tensor)


def guarded(function: Callable[[Any], Any], tensor: Any) -> Any:
    """Falls back on another function, as code does that tries a fast kernel first."""
    try:
        return function(tensor)
    except Exception:
        return tensor.cos()


def hooked_by(hook: Callable[[Any], Any], tensor: Any) -> Any:
    if tensor.requires_grad:
        tensor.register_hook(hook)
    return tensor


def changed(tensor: Any) -> Any:
    tensor.mul_(2)
    return tensor.sin()


def stepped(tensor: Any, **options: bool) -> None:
    """Change a tensor as an optimizer does."""
    weight = tensor.detach()
    weight.grad = torch.ones_like(weight)
    torch.optim.SGD([weight], 0.5, **options).step()


def scheduled(optimizer: Any) -> Any:
    """A scheduler puts a wrapper of its own around the optimizer's step."""
    torch.optim.lr_scheduler.StepLR(optimizer, 1)
    return optimizer


@contextlib.contextmanager
def future(way: str) -> Iterator[None]:
    """Inside it, a module's conversions `swap` or `overwrite` its parameters."""
    switch = getattr(torch.__future__, f"set_{way}_module_params_on_conversion")
    switch(True)
    try:
        yield
    finally:
        switch(False)


def inside(context: Any, function: Callable[[Any], Any], tensor: Any) -> Any:
    with context:
        return function(tensor)


def dispatching() -> Any:
    """A dispatch mode that does nothing. Some ops fail under any mode, with hooks or without."""

    def dispatch(self: Any, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return op(*args, **(kwargs or {}))

    base = importlib.import_module("torch.utils._python_dispatch").TorchDispatchMode
    return type("Dispatching", (base,), {"__torch_dispatch__": dispatch})()


def without_formulas(counter: Any) -> Any:
    """A FlopCounterMode that keeps its hooks and counts nothing. A formula is no hook."""
    for table in ("flop_registry", "flop_mapping"):
        if hasattr(counter, table):
            setattr(counter, table, {})
    return counter


def counting_alone() -> Any:
    """FlopCounterMode's dispatch mode without its hooks, on a release that keeps the two apart."""
    tool = importlib.import_module("torch.utils.flop_counter")
    counter = without_formulas(tool.FlopCounterMode(display=False))
    return tool._FlopCounterMode(counter) if hasattr(tool, "_FlopCounterMode") else dispatching()


def aged(module: Any) -> Any:
    """The module as if an early release, which had two kinds of hook, had pickled it."""
    early = ("_forward_hooks", "_backward_hooks")
    loaded = object.__new__(type(module))
    loaded.__setstate__({k: v for k, v in vars(module).items() if "hook" not in k or k in early})
    return loaded


@contextlib.contextmanager
def logged() -> Iterator[list[Any]]:
    """At this level backward puts a hook on every node, which logs it. Gives the records."""
    log: Any = logging.getLogger("torch.autograd.graph")
    records: list[Any] = []
    level, keep = log.level, records.append  # a filter that returns None lets nothing be printed
    log.filters.append(keep)
    log.setLevel(logging.DEBUG)
    try:
        yield records
    finally:
        log.filters.remove(keep)
        log.setLevel(level)


def enclosed(function: Callable[..., Any]) -> Callable[..., Any]:
    return functools.partial(torch.utils.checkpoint.checkpoint, function, use_reentrant=False)


def batched(function: Callable[[Any], Any], tensor: Any) -> Any:
    return torch.func.vmap(function)(tensor[None])


def nodes_of(tensor: Any) -> list[Any]:
    nodes = [tensor.grad_fn]
    for node in nodes:
        children = dict.fromkeys(child for child, _ in node.next_functions)
        nodes += [child for child in children if child and child not in nodes]
    return nodes


def saved_by(node: Any) -> list[Any]:
    """The node's saved tensors that can take hooks."""
    found = []
    for name in dir(node):
        if name.startswith("_raw_saved_") and name != "_raw_saved_tensors":
            raw, value = getattr(node, name), getattr(node, name[4:])
            found += [raw] if isinstance(value, torch.Tensor) else []
    return found
