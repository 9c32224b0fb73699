"""Statements that differentiate, and the observations that end every program."""

from __future__ import annotations

from functools import partial
from typing import Callable, Iterator

from ..builder import Builder, Skip, statement
from .tensors import MODES, differentiable, inner, trained

EDGE = "torch.autograd.graph.get_gradient_edge"
RETAIN = "retain_graph=True"


def loss(b: Builder, names: list[str] | None = None) -> str:
    if "once" in b.marks and not names:
        raise Skip  # only the last backward pass may run
    names = names or [b.tensor(differentiable) for _ in range(b.rng.randint(1, 2))]
    return f"total({', '.join(dict.fromkeys(names))})"


def run_backward(b: Builder, kind: str, root: str, options: str) -> None:
    control = f"foresee(wanted, {root})" if b.oracle == "gradient" else root
    b.add(kind, f"{root}.backward({options})", f"{control}.backward({options})")


@statement(share=0.25)
def backward(b: Builder) -> None:
    run_backward(b, "backward", loss(b), RETAIN)


@statement(share=0.05, unless="gradient edit order")
def backward_that_frees(b: Builder) -> None:
    """Later passes can then use only the rest of the graph."""
    run_backward(b, "frees", loss(b), "")


@statement(share=0.08)
def backward_from_tensor(b: Builder) -> None:
    root = b.fresh("t")
    b.add("plain", f"{root} = {loss(b)}", pure=True)
    b.tensors.append(root)
    b.pending.append(partial(run_backward, b, "root", root, RETAIN))


@statement(share=0.02, unless="gradient")
def backward_in_thread(b: Builder) -> None:
    b.add("thread", f"in_thread(functools.partial({loss(b)}.backward, retain_graph=True))")


@statement(share=0.04, unless="gradient checkpoint")
def backward_of_tensors(b: Builder) -> None:
    """The roots are the tensors themselves, and their gradients are given."""
    names = [b.tensor(differentiable) for _ in range(b.rng.randint(1, 2))]
    grads = ", ".join(f"{name}.detach() * 2" for name in names)
    b.add("roots", f"torch.autograd.backward([{', '.join(names)}], [{grads}], retain_graph=True)")


@statement(share=0.06)
def backward_with_graph(b: Builder) -> None:
    b.mark("cycles", unless="first order")  # torch documents that this can leak
    run_backward(b, "create_graph", loss(b), "create_graph=True")


@statement(share=0.08, needs="torch.Tensor.backward(inputs)", unless="gradient")
def backward_to_inputs(b: Builder) -> None:
    name = b.tensor(differentiable if b.oracle in ("observer", "removed") else trained)
    b.add("inputs", f"{loss(b)}.backward(inputs=[{name}], retain_graph=True)")


@statement(share=0.05, unless="gradient")
def backward_in_mode(b: Builder) -> None:
    kind, mode = b.pick([each for each in MODES.items() if each[0] != "anomaly"])
    call = f"inside({mode}, lambda root: root.backward(retain_graph=True), {loss(b)})"
    b.add(f"backward-{kind}", call)


@statement(share=0.03, needs=EDGE, unless="gradient edit")
def grad_of_edge(b: Builder) -> None:
    edge = f"{EDGE}({b.tensor(differentiable)})"
    b.result("edge", f"torch.autograd.grad({loss(b)}, [{edge}], retain_graph=True)")


@statement(share=0.03, needs=EDGE, unless="gradient checkpoint")
def backward_from_edge(b: Builder) -> None:
    name = b.tensor(inner)
    b.add("edge-root", f"torch.autograd.backward([{EDGE}({name})], [{name}.detach() * 2], True)")


@statement(share=0.05, unless="gradient")
def give_gradient(b: Builder) -> None:
    """What backward then adds to may be absent, sparse, transposed or part of a flat buffer."""
    given = ["None", "{0}.detach().to_sparse()", "{0}.detach().clone().t()", "shifted({0})"]
    name = b.tensor(trained)
    b.add("given-grad", f"{name}.grad = {b.pick(given).format(name)}", pure=True)


@statement(share=0.2, unless="gradient")
def autograd_grad(b: Builder) -> None:
    # Whether the gradient of a hooked tensor includes its hook's edit has no written equivalent.
    where = trained if b.oracle == "edit" else differentiable
    inputs = ", ".join(b.tensor(where) for _ in range(b.rng.randint(1, 2)))
    kind, option = b.pick([("grad", "retain_graph"), ("double-backward", "create_graph")])
    if kind == "double-backward" and "first order" in b.marks:
        raise Skip
    root = loss(b) + b.pick(["", ".sin()"])  # with this, every gradient depends on the results
    call = f"torch.autograd.grad({root}, [{inputs}], {option}=True, allow_unused=True)"
    b.focus += b.result(kind, call)


@statement(share=0.06, unless="gradient edit order checkpoint releases")
def pass_that_ends_early(b: Builder) -> None:
    b.pending.append(partial(_end_early, b))


def _end_early(b: Builder) -> None:
    """A pass that fails, or that leaves out a part of the graph, keeps no gradient afterwards."""
    name = b.tensor(inner)
    if b.chance(0.5):
        kind, context = "failed-pass", f"{name}.grad_fn.register_hook(fail)"
        action = f"{name}.clone().backward(grad, True)"
    else:
        kind, context = "partial-pass", "contextlib.suppress()"
        asked = f"[*{b.pick(list(b.modules))}.parameters()]" if b.modules else b.tensor(trained)
        action = f"torch.autograd.grad({name}.clone(), {asked}, grad, True, allow_unused=True)"
    fate = b.fresh("r")
    b.add(kind, f"with {context}:\n    {fate} = fate_of_gradient(lambda grad: {action}, {name})")
    b.see("given gradient", fate)


@statement(
    share=0.04, needs="torch.autograd.grad(is_grads_batched)", unless="gradient order releases"
)
def batched_grad(b: Builder) -> None:
    if any("Wrapped(" in step.control for step in b.steps):
        raise Skip  # this batching does not keep to a wrapper subclass, with no hook at all
    b.mark("batched", unless="reads")
    options = "torch.ones(2), retain_graph=True, is_grads_batched=True"
    b.result("batched", f"torch.autograd.grad({loss(b)}, {b.tensor(trained)}, {options})")


@statement(share=0.04, unless="gradient edit order checkpoint")
def backward_that_may_fail(b: Builder) -> None:
    call = f"torch.autograd.grad({loss(b)}, {b.tensor(trained)}, retain_graph=True)"
    try:
        b.add("grad", call)  # so that an error which only the hooks cause keeps its message
    except Skip:
        b.see("error", f"raised(lambda: {call})")


@statement(share=0.03)
def anomaly_mode(b: Builder) -> None:
    b.mark("anomaly", unless="spread")
    b.add("anomaly", "scope.enter_context(torch.autograd.detect_anomaly())")


SETTINGS = {
    "function-mode": "overriding()",
    "view-replay": "torch.autograd._force_original_view_tracking(True)",
    "one-thread": "torch.autograd.set_multithreading_enabled(False)",
}


@statement(share=0.08)
def setting(b: Builder) -> None:
    """Each sends hooks down another path inside torch, and should change no result."""
    if b.oracle == "checkpoint" and any(step.hooked for step in b.steps):
        raise Skip  # a region's second run would be under other settings than its first
    kind, context = b.pick(list(SETTINGS.items()))
    b.add(kind, f"scope.enter_context({context})", pure=True)


@statement(share=0.15, unless="checkpoint")
def leave_contexts(b: Builder) -> None:
    if "stay" in b.marks or not any("scope." in step.code for step in b.steps):
        raise Skip
    b.add("leave", "scope.close()")


def _last_backward(b: Builder) -> None:
    usable = [name for name in b.tensors if b[name].requires_grad]
    wide = [name for name in usable if name in b.focus or name in usable[-1:]][-4:]
    tries = wide, wide[-1:], [name for name in wide if name in b.focus][:1]
    for names in dict.fromkeys(map(tuple, tries)):
        try:
            return run_backward(b, "plain", loss(b, list(names)), "")
        except Skip:
            continue


def _see_tensor(b: Builder, name: str) -> None:
    if trained(b[name]) and f"retained {name}" not in b.marks:
        b.see("gradient", f"numbers({name}.grad)")
    elif b.chance(0.6 if name in b.focus else 0.15):
        b.see(*b.pick([("result", f"numbers({name})"), ("type", f"outline({name})")]))


def _see_module(b: Builder, name: str) -> None:
    b.see("gradient", f"gradients({name})")
    # Running a layer again, as a checkpoint does, is documented to update its statistics.
    again = b.oracle == "checkpoint" or "recomputed" in b.marks
    if not again and (b.optimizers or b.chance(0.2)):
        b.see("result", f"numbers(sorted({name}.state_dict().items()))")


def finish(b: Builder) -> Iterator[Callable[[], object]]:
    """What ends a program: a backward pass that reaches its hooks, and then the observations."""
    yield partial(_last_backward, b)
    endings = [each for each in b.endings if each[0] != "lifetime" or "cycles" not in b.marks]
    yield from (partial(b.see, *ending) for ending in endings)
    yield from (partial(_see_tensor, b, name) for name in b.tensors)
    yield from (partial(_see_module, b, name) for name in b.modules)
    if (
        b.oracle in ("observer", "removed", "checkpoint")
        and b.chance(0.3)
        and not b.marks & {"closures", "cycles", "ddp"}
    ):
        names = [*b.tensors, *b.modules]
        yield from (partial(b.see, "lifetime", f"weakref.ref({name})") for name in names)
