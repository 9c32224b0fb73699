"""The places where a hook can be registered. Every oracle that takes any hook draws on these."""

from __future__ import annotations

from functools import partial
from typing import Callable, NamedTuple

from ..builder import Builder
from .backward import RETAIN, loss, run_backward
from .modules import call_that_fails, called_module, module, optimizer
from .tensors import SEVERAL, differentiable, disturb, inner, trained

GRAPH = "torch.autograd.graph"
GLOBAL = "torch.nn.modules.module"
STEPS = "torch.optim.optimizer"
MODULE_HOOKS = {
    "register_forward_pre_hook": 1,
    "register_forward_hook": -1,
    "register_full_backward_hook": 1,
    "register_full_backward_pre_hook": 1,
    "register_backward_hook": 1,
}
"""The hooks of a call, each with the position of the argument that its result replaces."""
STATE_HOOKS = [
    "register_state_dict_pre_hook",
    "register_state_dict_post_hook",
    "register_load_state_dict_pre_hook",
    "register_load_state_dict_post_hook",
]
PRIVATE_STATE_HOOKS = ["_register_state_dict_hook", "_register_load_state_dict_pre_hook"]
_EXCLUSIVE = ("register_state_dict_post_hook", "_register_state_dict_hook")


class Site(NamedTuple):
    kind: str
    form: str
    """The call that registers a hook, with {} for the hook."""
    replaces: int | None = None
    """The position of the argument that the hook's result replaces."""
    requires: str = "pass"
    """What the control asserts, so that the shrinker cannot make the call a misuse."""
    backward: bool = True
    """Whether the hook runs during a backward pass."""
    scoped: bool = False
    """Whether the hook would outlive the program unless it were removed."""
    arguments: int = 0
    """How many the hook is given, where its options decide that."""


def _hooked(b: Builder, where: Callable[[object], bool]) -> str:
    b.focus.append(b.tensor(where))
    disturb(b, b.focus[-1])
    return b.focus[-1]


def takes_hooks(*names: str) -> str:
    return "assert " + " and ".join(f"({name}.grad_fn or {name}.requires_grad)" for name in names)


def on_tensor(b: Builder) -> Site:
    name = _hooked(b, differentiable)
    return Site("register_hook", f"{name}.register_hook({{}})", 0, takes_hooks(name))


def after_accumulation(b: Builder) -> Site:
    api = "register_post_accumulate_grad_hook"
    b.need(f"torch.Tensor.{api}")
    name = _hooked(b, trained)
    return Site(api, f"{name}.{api}({{}})", None, f"assert {name}.is_leaf and {name}.requires_grad")


def node_hook(b: Builder) -> str:
    if b.chance(0.5):
        return "register_hook"
    b.need("grad_fn.register_prehook")
    return "register_prehook"


def on_node(b: Builder) -> Site:
    api, name = node_hook(b), _hooked(b, inner)
    return Site(f"grad_fn.{api}", f"{name}.grad_fn.{api}({{}})", 0, f"assert {name}.grad_fn")


def accumulator(b: Builder, name: str) -> str:
    """A variable that holds a leaf's node, which would otherwise be freed with its hooks."""
    node, found = b.fresh("n"), f"{name}.view_as({name}).grad_fn.next_functions[0][0]"
    if b.chance(0.5):
        b.need(f"{GRAPH}.get_gradient_edge")
        found = f"{GRAPH}.get_gradient_edge({name}).node"
    b.add("accumulator", f"{node} = {found}\nassert {node}.variable is {name}", pure=True)
    return node


def on_accumulator(b: Builder) -> Site:
    api, node = node_hook(b), accumulator(b, _hooked(b, trained))
    return Site(f"grad_fn.{api}", f"{node}.{api}({{}})", 0)


def watched(b: Builder) -> list[str]:
    b.need(f"{GRAPH}.register_multi_grad_hook")
    if b.chance(0.1):  # the outputs of one node, of which a backward pass may reach only some
        outputs = b.result("outputs", b.fill(b.pick(SEVERAL)), pure=True)
        if outputs := [name for name in outputs if b[name].requires_grad]:
            b.pending.append(lambda: run_backward(b, "backward", loss(b, outputs[-1:]), RETAIN))
            return outputs
    return [_hooked(b, differentiable) for _ in range(b.rng.randint(1, 3))]


def on_several(b: Builder) -> Site:
    names, kind, mode = watched(b), "register_multi_grad_hook", ""
    if b.chance(0.3):
        b.need(f"{GRAPH}.{kind}(mode)")
        mode = ", mode='any'"
    form = f"{GRAPH}.{kind}([{', '.join(names)}], {{}}{mode})"
    return Site(kind, form, None, takes_hooks(*names))


def options_of(b: Builder, api: str) -> str:
    """Some of the keyword options that this build's API has, as text to follow the hook."""
    b.need(api)
    return "".join(
        f", {option}=True"
        for option in ("prepend", "with_kwargs", "always_call")
        if b.chance(0.25) and b.wants(f"{api}({option})")
    )


def call_hook(b: Builder, api: str, everywhere: bool) -> tuple[str, str, str]:
    """The API's name, the expression for it, and its options."""
    if "full" in api or api == "register_backward_hook":  # torch refuses a mixture of the two
        mine, other = ("full", "legacy") if "full" in api else ("legacy", "full")
        b.mark(mine, unless=other)
    if everywhere:
        api = api.replace("register_", "register_module_")
        return api, f"{GLOBAL}.{api}", options_of(b, f"{GLOBAL}.{api}")
    return api, api, options_of(b, f"torch.nn.Module.{api}")


def on_call(b: Builder) -> Site:
    own, everywhere = b.pick([*MODULE_HOOKS, "register_full_backward_hook"]), b.chance(0.25)
    api, method, options = call_hook(b, own, everywhere)
    name = called_module(b)
    if "always_call" in options:
        b.pending.insert(0, partial(call_that_fails, b, name))
    form = f"{method if everywhere else f'{name}.{method}'}({{}}{options})"
    replaces = None if "with_kwargs" in options and "pre" in api else MODULE_HOOKS[own]
    count = 3 - ("pre" in api) + ("with_kwargs" in options)
    return Site(api, form, replaces, backward="backward" in api, scoped=everywhere, arguments=count)


def _round_trip(b: Builder, name: str) -> None:
    b.add("load", f"{name}.load_state_dict({name}.state_dict())")
    b.see("state", f"sorted({name}.state_dict())")


def keep_apart(b: Builder, api: str) -> None:
    """torch refuses to register one function as both a public and a private state_dict hook."""
    if api in _EXCLUSIVE:
        b.mark(api, unless=_EXCLUSIVE[_EXCLUSIVE.index(api) - 1])


def on_state(b: Builder) -> Site:
    api = b.pick(STATE_HOOKS + PRIVATE_STATE_HOOKS)
    b.need(f"torch.nn.Module.{api}")
    keep_apart(b, api)
    name = module(b)
    b.pending.append(partial(_round_trip, b, name))
    return Site(api, f"{name}.{api}({{}})", backward=False)


def on_registration(b: Builder) -> Site:
    api = f"register_module_{b.pick(['buffer', 'module', 'parameter'])}_registration_hook"
    b.need(f"{GLOBAL}.{api}")
    code = "torch.nn.Sequential(torch.nn.BatchNorm1d(2)).state_dict()"
    b.pending.append(partial(b.see, "state", f"numbers({code})"))
    return Site(api, f"{GLOBAL}.{api}({{}})", 2, backward=False, scoped=True)


def _train(b: Builder, name: str) -> None:
    b.add("step", f"{loss(b)}.backward(retain_graph=True)\n{name}.step()")


def on_optimizer(b: Builder) -> Site:
    api = b.pick(["register_step_pre_hook", "register_step_post_hook"] * 2 + STATE_HOOKS)
    options, name = options_of(b, f"torch.optim.Optimizer.{api}"), optimizer(b)
    b.pending.append(partial(_train if "step" in api else _round_trip, b, name))
    if "step" in api and b.chance(0.4):
        api = api.replace("register_", "register_optimizer_")
        return Site(
            api, f"importlib.import_module('{STEPS}').{api}({{}})", None, "pass", False, True
        )
    return Site(f"optimizer.{api}", f"{name}.{api}({{}}{options})", backward=False)


SITES: dict[Callable[[Builder], Site], float] = {
    on_tensor: 5,
    after_accumulation: 1.5,
    on_node: 2,
    on_accumulator: 1,
    on_several: 2,
    on_call: 9,
    on_state: 1,
    on_registration: 0.3,
    on_optimizer: 0.5,
}
"""How often each is chosen."""


def register(b: Builder, site: Site, hook: str, then: str = "") -> str:
    """Register a hook in the hooked form alone, and return the name of its handle."""
    handle, call = b.fresh("h"), site.form.format(hook)
    code = f"{handle} = scope.enter_context({call})" if site.scoped else f"{handle} = {call}"
    mode = b.pick(["no_grad", "inference_mode", *[""] * 25])
    if mode and b.wants(f"torch.{mode}"):
        code = f"with torch.{mode}():\n    {code}"
    b.add(site.kind, code + then.format(handle), site.requires, pure=True)
    return handle
