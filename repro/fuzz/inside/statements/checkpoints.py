"""The oracle that a checkpoint, which is built on saved-tensor hooks, equals the plain call."""

from __future__ import annotations

import re

from ..builder import Builder, Skip, statement
from .modules import module
from .operators import OPERATORS, fitting_inputs, kind_of
from .tensors import (
    FUNCTIONS,
    IN_PLACE,
    MODES,
    ODD,
    OPS,
    RESHAPE_IN_PLACE,
    SEVERAL,
    VIEWS,
    differentiable,
    name_of,
    table,
)

HOME = "torch.utils.checkpoint"
MODERN = f"{HOME}.checkpoint(use_reentrant)"
KEYWORDS = f"{HOME}.set_checkpoint_early_stop"
"""A build that has this passes keyword arguments on to the function. Early ones refuse them."""
SELECTIVE = f"{HOME}.create_selective_checkpoint_contexts"
STATEFUL = ("ReLU", "mutates-constant", "mutates-input", "new-leaf", "utils.spectral_norm")
"""These change their input or themselves, so a second run is documented to differ."""
# What a region does, each with the feature that it stands for.
PARTS = [
    [("region", each) for each in OPS],
    [("region", each) for each in VIEWS + SEVERAL],
    [(kind_of(each), each) for each in OPERATORS],
    [(name_of(each), each) for each in FUNCTIONS],
    [("inplace", each.replace("{a}", "({a} * 1)")) for each in IN_PLACE + RESHAPE_IN_PLACE]
    + [("inplace", "({a} * 1)[:].relu_()"), ("inplace", "changed({a} * 1)")],
    [(kind, each) for kind, each in ODD if "requires_grad" not in each],
    [("random", each) for each in table("{a} * torch.rand_like({a}); {a} * torch.randn(2)")],
    [
        ("catches", "guarded(torch.sin, {a})"),
        ("hook-inside", "hooked_by(Return(0, 3), {a}.sin())"),
        ("inner-grad", "torch.autograd.grad({a}.sin().sum(), {a}, create_graph=True)"),
        ("no_grad", "{a} * torch.no_grad()(torch.sin)({b})"),
        ("autocast", "torch.autocast('cpu')(torch.matmul)({a}.float(), {b}.float())"),
        ("offloads", "inside(torch.autograd.graph.save_on_cpu(), torch.sin, {a}.sin())"),
        ("inference", "{a} * torch.inference_mode()(torch.sin)({b}).clone()"),
        ("seeds", "{a} * torch.rand(2, generator=torch.Generator().manual_seed(1))"),
        ("retains", "[t.retain_grad() or t.sin() for t in [{a}.sin()] if t.requires_grad]"),
        ("dropped-branch", "[{a}.sin(), {b}.cos()][:1]"),
    ],
]
KEPT = table(
    "keep_all; keep_products; keep_products; keep_none; keep_draws; keep_changes; keep_views"
)
# A checkpoint saves its inputs, and torch documents that an inference tensor cannot be saved.
SAVABLE = [(kind, each) for kind, each in ODD if kind != "inference-tensor"]
UNSHARED = [(kind, each) for kind, each in SAVABLE if "{" not in each]
RESPECT = "respect_saved_tensors_hooks"
OFFLOADING = table("save_on_cpu(); saved_tensors_hooks(copied, unchanged)")
AROUND = table("tangent_of; batched; curvature_of")


def _function(b: Builder, kind: str, template: str, before: str = "") -> str:
    """A function of two tensors. One that comes before it makes its first one."""
    name = b.fresh("f")
    body = template.format(a="a", b="b", c="b")
    if before:
        body = f"(lambda a: {body})(tensors_in({before}(a, b))[-1])"
    simpler = [f"{name} = {before}"] * bool(before) + [f"{name} = lambda a, b: a.sin()"]
    b.add(kind, f"{name} = lambda a, b: {body}", simpler=simpler)
    return name


def _region(b: Builder) -> tuple[str, str]:
    """A function and its arguments. Nothing may change these before it runs again."""
    roll = b.rng.random()
    if roll < 0.35:
        name = module(b)
        if b.modules[name][0] in STATEFUL:
            raise Skip
        if "=" in b.modules[name][1]:
            b.need(KEYWORDS)
        return name, b.fill(re.sub(r"\{\w\}", r"\g<0>.clone()", b.modules[name][1]))
    if roll < 0.5:
        template, first, second = fitting_inputs(b)
        return _function(b, kind_of(template), template), f"{first}.clone(), {second}.clone()"
    name = ""
    for _ in range(b.rng.randint(1, 2)):
        name = _function(b, *b.pick(b.pick(PARTS)), name)
    second = f"{b.tensor()}.clone()"
    if b.chance(0.05):
        second = b.fresh("w")
        kind, made = b.pick(UNSHARED)
        b.add(kind, f"{second} = {made}", simpler=[f"{second} = torch.ones(2, 2)"])
    return name, f"{b.tensor(differentiable)}.clone(), {second}"


def _checkpoint(b: Builder, options: str, under: str = "", policy: str = "") -> None:
    function, arguments = _region(b)
    if policy:
        name = b.fresh("f")
        code, plain = f"{name} = lambda: {SELECTIVE}({policy})", f"{name} = {HOME}.noop_context_fn"
        b.add(SELECTIVE.rpartition(".")[2], code, simpler=[plain])
        options += f", context_fn={name}"
    offloads = policy and b.chance(0.2) and b.wants(f"{HOME}.checkpoint({RESPECT})")
    options += f", {RESPECT}=True" if offloads else ""
    wrapped = f"functools.partial({HOME}.checkpoint, {function}, {options})"
    code = f"{HOME}.checkpoint({', '.join(filter(None, [function, arguments, options]))})"
    roll = b.rng.random()
    if offloads:
        name, hooks = b.fresh("c"), f"torch.autograd.graph.{b.pick(OFFLOADING)}"
        b.add("offloaded", f"{name} = {hooks}", simpler=[f"{name} = contextlib.suppress()"])
        code = f"inside({name}, lambda _: {code}, None)"
    elif roll < 0.1:
        b.add("nested", f"{(name := b.fresh('f'))} = enclosed", simpler=[f"{name} = unchanged"])
        code = f"{name}({wrapped})({arguments})"
    elif roll < 0.15 and not under:
        mode, under = b.pick(list(MODES.items()))
        b.add(
            mode, f"{(name := b.fresh('c'))} = {under}", simpler=[f"{name} = torch.enable_grad()"]
        )
        under = name
    elif roll < 0.2 and function.startswith("f"):
        (first, _, second), around = arguments.partition(", "), b.pick(AROUND)
        form = f"{around}(lambda a: tensors_in({{}}(a, {second}))[-1], {first})".format
        b.focus += b.result("checkpoint-transformed", form(wrapped), form(function))
        return
    b.focus += b.result("checkpoint", code, f"{function}({arguments})", under=under)


@statement("checkpoint", share=4, needs=MODERN)
def checkpoint(b: Builder) -> None:
    options, under = "use_reentrant=False", ""
    # debug=True takes as long as a hundred programs.
    extra = b.pick(["", "", "", "early_stop=False", "determinism_check='none'"])
    extra = "debug=True" if b.chance(0.002) else extra
    if extra and b.wants(f"{HOME}.checkpoint({extra.partition('=')[0]})"):
        options += f", {extra}"
    switch = b.pick([""] * 6 + ["set_checkpoint_early_stop", "set_checkpoint_debug_enabled"])
    if switch and b.wants(f"{HOME}.{switch}"):
        under = f"{HOME}.{switch}(False)"
    _checkpoint(b, options, under)


@statement("checkpoint", share=2.5, needs=SELECTIVE)
def selective_checkpoint(b: Builder) -> None:
    b.mark("once")  # torch refuses a second backward pass through it
    _checkpoint(b, "use_reentrant=False", policy=b.pick(KEPT))


@statement("checkpoint", share=1.5)
def reentrant_checkpoint(b: Builder) -> None:
    """It supports only plain backward calls, so it has one of its own."""
    source, result, (function, _) = b.fresh("w"), b.fresh("r"), _region(b)
    if function in b.modules and b.modules[function][1] != "{a}":
        raise Skip
    if any(step.kind in ("inner-grad", "retains") for step in b.steps):
        raise Skip  # its first run has no graph to differentiate
    option = ", use_reentrant=True" * b.wants(MODERN)
    b.add("plain", f"{source} = torch.randn(2, 2, requires_grad=True)")
    inner = f"{function}(a)" if function in b.modules else f"{function}(a, a)"
    flat = f"lambda a: tuple(t for t in tensors_in({inner}) if t.is_floating_point())"
    # Backward would never end from a parameter that had been given the checkpoint's node.
    check = f"still_leaves({function})\n" * (function in b.modules)
    form = f"{result} = {{}}\n{check}total({result}{b.pick(['', '[:1]'])}).backward()".format
    hooked = form(f"{HOME}.checkpoint({flat}, {source}{option})")
    b.add("reentrant", hooked, form(f"({flat})({source})"))
    b.see("gradient", f"numbers({source}.grad)")


@statement("checkpoint")
def checkpoint_sequential(b: Builder) -> None:
    name, pool = b.fresh("m"), b.fresh("p")
    layers = "torch.nn.Linear(2, 2), torch.nn.Dropout(), torch.nn.Tanh(), torch.nn.Linear(2, 2)"
    b.add("plain", f"{pool} = [{layers}]")
    order = b.rng.choices(range(4), k=4) if b.chance(0.2) else b.rng.sample(range(4), 4)
    plain = f"{name} = torch.nn.Sequential(*{pool})"
    kind = "plain" if len(set(order)) == 4 else "shared-layer"
    b.add(kind, f"{name} = torch.nn.Sequential(*[{pool}[at] for at in {order}])", simpler=[plain])
    source, result, segments = b.fresh("w"), b.fresh("r"), b.pick([2, 4])
    option = f", use_reentrant={b.chance(0.3)}" * b.wants(
        f"{HOME}.checkpoint_sequential(use_reentrant)"
    )
    b.add("plain", f"{source} = torch.randn(2, 2, requires_grad=True)")
    form = f"{result} = {{}}\ntotal({result}).backward()".format
    code = f"{HOME}.checkpoint_sequential({name}, {segments}, {source}{option})"
    b.add("checkpoint_sequential", form(code), form(f"{name}({source})"))
    b.see("gradient", f"numbers({source}.grad), gradients({name})".join("[]"))


# How a region gets its tensor: its parameters, what it makes of them, and the arguments.
PASSING = {
    "plain": ("a", "a", "{}"),
    "by-keyword": ("a", "a", "a={}"),
    "in-list": ("a", "a[0]", "[{}]"),
}


@statement("checkpoint", share=0.4, needs=MODERN)
def input_changed_later(b: Builder) -> None:
    """Backward must then refuse, or give the gradient that the plain call has."""
    source, given, result = b.fresh("w"), b.fresh("w"), b.fresh("r")
    kind, (parameters, value, arguments) = b.pick(list(PASSING.items()))
    if kind == "by-keyword":
        b.need(KEYWORDS)
    b.add("plain", f"{source} = torch.randn(2, 2, requires_grad=True)\n{given} = {source} * 1")
    region, arguments = f"lambda {parameters}: ({value} * 2).sin()", arguments.format(given)
    form = f"{result} = total({{}})\n{given}.mul_(3)".format
    hooked = form(f"{HOME}.checkpoint({region}, {arguments}, use_reentrant=False)")
    b.add(f"checkpoint-{kind}", hooked, form(f"({region})({arguments})"))
    grad = f"torch.autograd.grad({result}, {source})"
    b.see("gradient", f"unless_refused(lambda: numbers({grad}))")


@statement("checkpoint", share=0.5, needs=f"{HOME}.GraphExecGroup")
def shared_recomputation(b: Builder) -> None:
    result, sources = b.fresh("r"), b.fill("{a}.clone(), {b}.clone()")
    region = "lambda a, b: (a.sin(), b.cos())"
    passes = f"[total(part).backward(retain_graph=True) for part in {result}]"
    code = f"{result} = {HOME}.checkpoint({region}, {sources}, use_reentrant=False)"
    if any(step.hooked for step in b.steps):
        raise Skip  # the passes of a group may not share a checkpoint's nodes
    hooked = f"{code}\nwith {HOME}.GraphExecGroup():\n    {passes}"
    b.add("GraphExecGroup", hooked, f"{result} = ({region})({sources})\n{passes}")


@statement(share=0.06, needs=MODERN, unless="checkpoint edit order")
def checkpointed_call(b: Builder) -> None:
    """Both forms have the checkpoint, so that other hooks run inside it and on its results."""
    name = module(b)
    if b.modules[name][0] in STATEFUL:
        raise Skip
    b.mark("recomputed", unless="reenters")
    arguments = b.fill(re.sub(r"\{\w\}", r"\g<0>.clone()", b.modules[name][1]))
    code = f"{HOME}.checkpoint({', '.join(filter(None, [name, arguments]))}, use_reentrant=False)"
    b.focus += b.result("recomputed", code)
