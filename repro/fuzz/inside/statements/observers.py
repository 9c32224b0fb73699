"""Two oracles: a hook that only observes changes nothing, and a removed hook equals none."""

from __future__ import annotations

from functools import partial
from typing import Callable

from ..builder import NAMELESS_RESULTS, Builder, Skip, statement
from .backward import loss
from .modules import call, called_module, module
from .operators import operator, operator_on_new_tensors
from .sites import (
    GRAPH,
    MODULE_HOOKS,
    SITES,
    STATE_HOOKS,
    Site,
    call_hook,
    keep_apart,
    on_accumulator,
    on_node,
    on_tensor,
    register,
    takes_hooks,
)
from .tensors import MUTATIONS, differentiable, disturb, inner, trained

CALLABLES = {
    "object": "Observer()",
    "partial": "functools.partial(ignore)",
    "method": "Observer().method",
    "unserializable_hook": "torch.utils.hooks.unserializable_hook(Observer())",
    "reads": "read",
    "falsy": "Falsy()",
    "hooks-tensors": "hook_tensors",
    "collects": "collect",
    "reenters": "run_backward",
}
PACKS = ["detached", "copied", "compact", "compact", "unchanged"]
MODE_ALONE = {
    "FlopCounterMode": "scope.enter_context(counting_alone())",
    "allow_mutation_on_saved_tensors": "scope.enter_context(dispatching())",
    "CommDebugMode": "scope.enter_context(dispatching())",
}
"""These are dispatch modes as well, so the control of each is a mode that has no hooks."""
COMM_DEBUG = "torch.distributed.tensor.debug.CommDebugMode"
ODD_PACKS = ["transposed", "gapped", "pickled", "shifted", "conjugated"]


def _body(b: Builder, kind: str, code: str) -> str:
    name = b.fresh("f")
    plain = f"{name} = Observer()\n{name}.handles = []" if kind == "removes" else f"{name} = ignore"
    b.add(kind, f"{name} = {code}", simpler=[plain], pure=True)
    return name


def observe(place: Callable[[Builder], Site], b: Builder) -> None:
    site, hook, roll = place(b), "ignore", b.rng.random()
    if roll < 0.25 and site.replaces is not None:
        form = "functools.partial({})" if roll < 0.08 and NAMELESS_RESULTS else "{}"
        hook = _body(b, "returns", form.format(f"Return({site.replaces})"))
    elif roll < 0.3 and site.backward:
        hook = _body(b, "queue_callback", "Queue(ignore)")
    elif roll < 0.5:
        kind, code = b.pick(list(CALLABLES.items()))
        if kind == "reenters":
            b.mark("reads", unless="batched")  # torch.func forbids a backward pass inside it
            b.mark("reenters", unless="recomputed")  # the second run must do what the first did
        hook = _body(b, kind, code)
    elif roll < 0.53 and not site.scoped:
        owner = site.form.partition(".")[0]
        hook = _body(b, "holds-owner", f"Observer({owner})" if owner != "torch" else "Observer()")
        b.mark("holds", unless="copied")
        if b.chance(0.5):
            b.see_at_end("lifetime", f"weakref.ref({hook})")
    elif 0.6 < roll < 0.7:
        hook = _body(b, "removes", "Remover()")
        _removes_itself(b, site, hook)
        return
    elif 0.7 < roll < 0.75 and not site.scoped:
        b.mark("holds", unless="copied")
        b.mark("closures")
        # By then the tensor may be a view that refuses to show its grad_fn.
        still = f"unless_refused(lambda: bool({site.requires[len('assert ') :]})) is True and "
        guard = still * (site.requires != "pass")
        hook = _body(b, "adds", f"Once(lambda: {guard}{site.form.format('ignore')})")
    elif roll > 0.9 and site.arguments:
        hook = f"Counts({site.arguments})"
    register(b, site, hook)


def _removes_itself(b: Builder, site: Site, hook: str) -> None:
    b.mark("holds", unless="copied")
    register(b, site, hook, f"\n{hook}.handles.append({{}})")
    if b.chance(0.5):
        later = f"Counts({site.arguments})" if site.arguments else "ignore"
        register(b, site, later, b.pick(["", f"\n{hook}.handles.append({{}})"]))


def removed(place: Callable[[Builder], Site], b: Builder) -> None:
    site = place(b)
    how = b.pick(["{0}.remove()", "{0}.remove()\n{0}.remove()", "copy.copy({0}).remove()"])
    register(b, site, "fail", "\n" + b.pick([how, "with {0}:\n    pass"]))


for _place, _share in SITES.items():
    statement("observer", share=_share)(partial(observe, _place))
    statement("removed", share=_share)(partial(removed, _place))


@statement("removed", share=2)
def removed_while_running(b: Builder) -> None:
    """A one-shot hook returns its argument after it has removed itself."""
    name, hook = b.tensor(differentiable), b.fresh("f")
    b.add("removes", f"{hook} = Remover(0)")
    b.focus.append(name)
    _removes_itself(
        b, Site("register_hook", f"{name}.register_hook({{}})", 0, takes_hooks(name)), hook
    )


@statement("removed", share=2)
def removed_after_change(b: Builder) -> None:
    name, mutation = b.tensor(inner), b.pick(list(MUTATIONS))
    change = b.fill(b.pick(MUTATIONS[mutation]), a=name)
    if mutation == "foreach_":
        b.mark("no modes", unless="dispatching")
    kind = b.pick(["register_hook", "grad_fn.register_hook"])
    code = f"with {name}.{kind}(fail):\n    {change}"
    b.add(f"{kind}:{mutation}", code, f"assert {name}.grad_fn\n{change}")
    b.focus.append(name)


@statement("removed", share=2)
def other_kind_after_removal(b: Builder) -> None:
    b.need("torch.nn.Module.register_full_backward_hook")
    if b.marks & {"full", "legacy"}:
        raise Skip
    b.marks |= {"full", "legacy"}
    kinds = b.rng.sample(["register_backward_hook", "register_full_backward_hook"], 2)
    name = called_module(b)
    for kind in kinds:
        b.add(kind, f"{name}.{kind}(fail).remove()", "pass")


@statement("observer", share=4)
def retain_grad(b: Builder) -> None:
    name = b.tensor(inner)
    b.add("retain_grad", f"{name}.retain_grad()", f"assert {name}.grad_fn", pure=True)
    b.mark(f"retained {name}")
    b.focus.append(name)
    disturb(b, name)
    b.see_at_end("retained", f"numbers({name}.grad)", "'anything'")


@statement("observer")
def kept_gradients_stay(b: Builder) -> None:
    """Nothing but the program changes a gradient that a hook has kept."""
    if "resized" in b.marks:
        raise Skip  # a leaf takes a gradient of its former shape only while nothing else holds it
    site = b.pick([on_tensor, on_node, on_accumulator])(b)
    b.mark("reads", unless="batched")
    hook, root = b.fresh("f"), loss(b, b.focus[-1:])
    code = f"{root}.backward(retain_graph=True)\n" * 2
    first = f"{hook} = {b.pick(['Keeper()', 'Lender()'])}\n"
    hooked = f"{first}with {site.form.format(hook)}:\n    " + code.replace("\n", "\n    ").rstrip()
    b.add(f"{site.kind}-keeps", hooked, f"{first}{site.requires}\n{code}".rstrip())
    b.see("kept", f"{hook}.intact()")


@statement("observer")
def hook_that_raises(b: Builder) -> None:
    """Its exception reaches the caller with its type, and the graph can then be used again."""
    name, result = b.tensor(inner), b.fresh("r")
    hook = b.pick(["fail", "Queue(fail)"])
    register = b.pick([f"{name}.register_hook", f"{name}.grad_fn.register_hook"])
    leaf = b.tensor(trained)
    call = f"torch.autograd.grad(total({name}), {leaf}, retain_graph=True)"
    code = f"with {register}({hook}):\n    {result} = raised(lambda: {call})"
    b.add("raises", code, f"assert {name}.grad_fn\n{call}\n{result} = 'KeyError'")
    b.see("error", result)


@statement("observer", share=0.5, needs=f"{GRAPH}.saved_tensors_hooks")
def saved_tensor_hook_that_raises(b: Builder) -> None:
    result, pair = b.fresh("r"), b.pick(["fail, unchanged", "detached, fail"])
    call = "torch.autograd.grad(total({0}.clone().sin()), {0}, retain_graph=True)"
    call = call.format(b.tensor(differentiable))
    code = f"with {GRAPH}.saved_tensors_hooks({pair}):\n    {result} = raised(lambda: {call})"
    b.add("saved_tensors_hooks-raises", code, f"{call}\n{result} = 'KeyError'")
    b.see("error", result)


def enter(b: Builder, kind: str, context: str) -> None:
    mode = MODE_ALONE.get(kind.partition(":")[0])
    if kind in ("saved_tensors_hooks", "save_on_cpu"):
        b.mark("packs")
    if mode:
        b.mark("dispatching", unless="no modes")
    b.add(kind, f"scope.enter_context({context})", mode or "pass")
    if b.chance(0.05):  # whether or not torch refuses it, the outer one must go on working
        b.add("entered-again", f"raised(lambda: inside({context}, unchanged, None))", "pass")


@statement("observer", share=5, needs=f"{GRAPH}.saved_tensors_hooks")
def saved_tensors_hooks(b: Builder) -> None:
    pack, kind = b.fresh("f"), b.pick(PACKS + ODD_PACKS)
    plainer = ["detached", "compact"] if kind in ODD_PACKS else ["detached"] * (kind != "detached")
    feature = "restrided" if kind in ODD_PACKS else kind if kind == "unchanged" else "plain"
    b.add(feature, f"{pack} = {kind}", simpler=[f"{pack} = {each}" for each in plainer])
    enter(b, "saved_tensors_hooks", f"{GRAPH}.saved_tensors_hooks({pack}, unchanged)")
    b.pending.append(partial(_use, b))


def _use(b: Builder) -> None:
    b.pending.append(partial(b.pick([operator, *[operator_on_new_tensors] * 2]), b))
    b.focus += b.result("op", b.fill("{a} * {b}.sin()"), pure=True)


@statement("observer", share=2, needs=f"{GRAPH}.save_on_cpu")
def save_on_cpu(b: Builder) -> None:
    pinned = (
        "pin_memory=True" if b.chance(0.5) and b.wants(f"{GRAPH}.save_on_cpu(device_type)") else ""
    )
    enter(b, "save_on_cpu", f"{GRAPH}.save_on_cpu({pinned})")
    b.pending.append(partial(_use, b))


@statement("removed", needs=f"{GRAPH}.disable_saved_tensors_hooks")
def left_contexts(b: Builder) -> None:
    context = b.pick(["disable_saved_tensors_hooks('off')", "saved_tensors_hooks(fail, fail)"])
    if any("scope.enter_context(torch.autograd.graph" in step.code for step in b.steps):
        raise Skip  # hooks cannot be disabled while some are in use
    b.add(context.partition("(")[0], f"with {GRAPH}.{context}:\n    pass", "pass")


@statement("observer", share=1.5, needs=f"{GRAPH}.saved_tensors_hooks")
def hooks_on_one_saved_tensor(b: Builder) -> None:
    name = b.tensor(inner)
    b.mark("raw", unless="raw")
    if "recomputed" in b.marks:
        raise Skip  # a checkpoint has put its own hooks on what it saved
    saved, pack = f"saved_by({name}.grad_fn)", b.pick(PACKS[:2])
    code = f"for saved in {saved}:\n    saved.register_hooks({pack}, unchanged)\nsaved = None"
    if any("scope.enter_context(torch.autograd.graph" in step.code for step in b.steps):
        raise Skip  # a saved tensor takes one pair of hooks
    b.mark("packs")
    b.add("register_hooks", code, f"assert {saved}", pure=True)
    b.focus.append(name)


@statement("observer", share=1.5, needs=f"{GRAPH}.allow_mutation_on_saved_tensors")
def allow_mutation(b: Builder) -> None:
    b.mark("stay", unless="stay")  # the backward pass must run inside the same context
    enter(b, "allow_mutation_on_saved_tensors", f"{GRAPH}.allow_mutation_on_saved_tensors()")
    b.pending.append(partial(_use, b))


@statement("observer", share=1.5, needs=f"{GRAPH}.node_creation_hook")
def node_creation_hook(b: Builder) -> None:
    hook = b.pick(["ignore", "hook_node", "read_node"])
    if hook == "read_node":  # that would run a checkpoint again, and such a hook may make no nodes
        b.mark("reenters", unless="recomputed")
    enter(b, "node_creation_hook", f"{GRAPH}.node_creation_hook({hook})")


@statement("observer", share=0.4, needs=f"{GRAPH}._register_logging_hooks_on_whole_graph")
def debug_logging(b: Builder) -> None:
    enter(b, "logging", "logged()")


@statement("observer", share=0.7)
def module_of_early_release(b: Builder) -> None:
    """It is given the tables of hooks that it lacks, and each kind of hook can then be used."""
    name, api = b.fresh("m"), b.pick([*MODULE_HOOKS, *STATE_HOOKS])
    _, method, options = call_hook(b, api, everywhere=False)
    keep_apart(b, api)
    made = f"{name} = torch.nn.Linear(2, 2)"
    b.add("aged", f"{made}\n{name} = aged({name})\n{name}.{method}(ignore{options}).remove()", made)
    b.add("load", f"{name}.load_state_dict({name}.state_dict())")
    b.modules[name] = "Linear", "{a}"
    b.pending.append(partial(call, b, name))


@statement("observer")
def every_node(b: Builder) -> None:
    name = b.tensor(inner)
    code = f"[node.register_hook(Return(0)) for node in nodes_of({name})]"
    b.add("grad_fn.register_hook", code, f"assert {name}.grad_fn", pure=True)
    b.focus.append(name)


@statement("observer", share=1.5)
def tool_built_on_hooks(b: Builder) -> None:
    path, options = b.pick(
        [
            ("torch.utils.module_tracker.ModuleTracker", ""),
            ("torch.utils.flop_counter.FlopCounterMode", "display=False"),
        ]
    )
    b.need(path)
    if b.chance(0.3) and "Flop" in path:
        b.mark("holds", unless="copied")  # its hooks are closures, which cannot be pickled
        options = f"{module(b)}, {options}"
    made = f"{path}({options})"
    enter(b, path.rpartition(".")[2], f"without_formulas({made})" if "Flop" in path else made)
    called_module(b)


@statement("observer", share=0.04, needs=COMM_DEBUG)
def communication_debugger(b: Builder) -> None:
    """It takes long to import, so it is rare. Its kind names the hooks that it is built on."""
    b.mark("full", unless="legacy")
    enter(b, "CommDebugMode:register_full_backward_hook:ModuleTracker", f"{COMM_DEBUG}()")
    called_module(b)
