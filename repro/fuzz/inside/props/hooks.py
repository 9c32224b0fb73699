"""The hooks that programs register. Each can be pickled and copied with its module.

One that returns a gradient has a __name__. NAMELESS_RESULTS, in builder.py, gives the reason.
"""

from __future__ import annotations

import contextlib
import gc
from typing import Any, Callable

import torch

from .packing import has_strides
from .values import dense, numbers, tensors_in


def ignore(*args: Any) -> None:
    pass


def fail(*args: Any) -> None:
    raise KeyError("raised by a hook")


def read(*args: Any) -> None:
    for tensor in tensors_in(args):
        _ = tensor.grad_fn, tensor.dtype


def collect(*args: Any) -> None:
    gc.collect()


def run_backward(*args: Any) -> None:
    with getattr(torch, "inference_mode", torch.set_grad_enabled)(False), torch.enable_grad():
        torch.ones(1, requires_grad=True).sin().backward()


def hook_node(node: Any) -> None:
    node.register_prehook(unchanged)
    node.register_hook(ignore)


def hook_tensors(*args: Any) -> None:
    """Hooks the tensors that it is given, as attribution tools do."""
    for tensor in tensors_in(args):
        if tensor.grad_fn:
            tensor.register_hook(ignore)


def read_node(node: Any) -> None:
    for name in dir(node):
        if name.startswith("_saved_") or name == "next_functions":
            # An op such as a.mul_(a) has changed what it saved, which is documented to raise.
            with contextlib.suppress(RuntimeError):
                getattr(node, name)


def unchanged(value: Any) -> Any:
    return value


def scaled(value: Any, factor: float = 3) -> Any:
    if type(value) is tuple:
        return tuple(scaled(item, factor) for item in value)
    return value * factor if isinstance(value, torch.Tensor) else value


class Observer:
    """A hook with no __name__, which may hold other objects."""

    def __init__(self, *held: Any) -> None:
        # With a cycle of its own, what it holds needs the collector in the control as well.
        self.held = held and (self, *held)

    def __call__(self, *args: Any) -> None:
        pass

    def method(self, *args: Any) -> None:
        pass


class Falsy(list):  # type: ignore[type-arg]
    """A hook that is an empty list, and so is false and has no hash."""

    def __call__(self, *args: Any) -> None:
        pass


class Around:
    """A decorator written as a class. It keeps the hook that it wraps under any name."""

    def __init__(self, action: Callable[..., None], name: str) -> None:
        self.action = action
        setattr(self, name, ignore)

    def __call__(self, *args: Any) -> None:
        self.action(*args)


class Counts:
    """A hook that takes a fixed number of arguments, as a def does."""

    def __init__(self, count: int) -> None:
        self.count = count

    def __call__(self, *args: Any) -> None:
        if len(args) != self.count:
            raise TypeError(f"the hook takes {self.count} arguments, but was given {len(args)}")


class Queue:
    """Has a callback run at the end of the backward pass."""

    def __init__(self, callback: Callable[[], None]) -> None:
        self.callback = callback

    def __call__(self, *args: Any) -> None:
        graph = getattr(torch.autograd, "graph", None)
        engine = torch.autograd.Variable._execution_engine
        getattr(graph, "queue_callback", engine.queue_callback)(self.callback)


class Return:
    """Returns one of its arguments, multiplied if there is a factor."""

    __name__ = "give_back"

    def __init__(self, position: int, factor: float | None = None) -> None:
        self.position, self.factor = position, factor

    def __call__(self, *args: Any) -> Any:
        value = args[self.position]
        return value if self.factor is None else scaled(value, self.factor)


class Remover:
    """Removes the handles that it was given, which may include its own."""

    __name__ = "remove"

    def __init__(self, returns: int | None = None) -> None:
        self.handles: list[Any] = []
        self.returns = returns

    def __call__(self, *args: Any) -> Any:
        while self.handles:
            self.handles.pop().remove()
        return None if self.returns is None else scaled(args[self.returns], 1)


class Once:
    """Does something on its first call, such as registering another hook."""

    def __init__(self, action: Callable[[], object]) -> None:
        self.actions = [action]

    def __call__(self, *args: Any) -> None:
        if self.actions:
            self.actions.pop()()


class Note:
    """Notes that it was called."""

    def __init__(self, note: Callable[[Any], None], label: object) -> None:
        self.note, self.label = note, label

    def __call__(self, *args: Any) -> None:
        self.note(self.label)


class Spy:
    """Notes the numbers in one of its arguments, or in one item of it, unless that is None."""

    def __init__(self, note: Callable[[Any], None], *path: int) -> None:
        self.note, self.path = note, path

    def __call__(self, *args: Any) -> None:
        value: Any = args
        for position in self.path:
            value = value[position]
        if tensors_in(value):
            self.note(numbers(value))


class Owner:
    """Notes, on the module that it is called for, how many more arguments it was given."""

    def __call__(self, owner: Any, *args: Any) -> None:
        owner.visits = [*getattr(owner, "visits", []), len(args)]


class SpyOnGrad(Spy):
    def __init__(self, note: Callable[[Any], None]) -> None:
        super().__init__(note, 0)

    def __call__(self, *args: Any) -> None:
        self.note(numbers(args[0].grad))


class SpyOnType(Spy):
    """Notes whether it was given a tensor."""

    def __call__(self, *args: Any) -> None:
        self.note(torch.is_tensor(args[0]))


class Weigher:
    """Notes its label and the sum of what it is given, to which None and zeros add nothing."""

    def __init__(self, note: Callable[[Any], None], label: str) -> None:
        self.note, self.label = note, label

    def __call__(self, module: Any, *args: Any) -> None:
        sums = [sum(dense(t.detach()).sum().item() for t in tensors_in(arg)) for arg in args]
        self.note([self.label, *map(float, sums)])


class Keeper:
    """Keeps the tensors that it is given, and can tell whether they were changed later."""

    def __init__(self) -> None:
        self.kept: list[tuple[Any, Any]] = []

    def __call__(self, *args: Any) -> None:
        self.kept += [(tensor, numbers(tensor)) for tensor in tensors_in(args)]

    def intact(self) -> bool:
        return all(repr(numbers(tensor)) == repr(before) for tensor, before in self.kept)


class Lender(Keeper):
    """Keeps a copy of its gradients, and returns that copy in their place."""

    __name__ = "lend"

    def __call__(self, grads: Any, *rest: Any) -> Any:
        if type(grads) is tuple:
            return tuple(map(self, grads))
        if grads is None or not has_strides(grads):
            return grads
        kept = grads.clone()
        super().__call__(kept)
        return kept


def change(position: int, factor: float, shift: float) -> Callable[..., Any]:
    """A module hook whose effect depends on its place among the others."""

    def edit(value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(edit, value))
        floats = isinstance(value, torch.Tensor) and value.is_floating_point()
        return value * factor + shift if floats else value

    return lambda *args: edit(args[position])


def with_kwargs(hook: Callable[..., Any]) -> Callable[..., Any]:
    """A forward pre-hook in its with_kwargs form, which also doubles the keyword arguments."""
    return lambda module, args, kwargs: (
        hook(module, args) or args,
        {name: scaled(value, 2) for name, value in kwargs.items()},
    )
