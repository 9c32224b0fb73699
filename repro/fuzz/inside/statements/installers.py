"""Tools of torch that work by installing hooks. Each is used so that it should change no result."""

from __future__ import annotations

from functools import partial

from ..builder import Builder, Skip, statement
from ..props.packing import has_strides
from .modules import call

UTILS = "torch.nn.utils"
# A tool, what installs it in {m}, and what takes it out again.
TOOLS = {
    "prune": (f"{UTILS}.prune.identity({{m}}, {{p!r}})", f"{UTILS}.prune.remove({{m}}, {{p!r}})"),
    "weight_norm": (
        f"{UTILS}.weight_norm({{m}}, {{p!r}})",
        f"{UTILS}.remove_weight_norm({{m}}, {{p!r}})",
    ),
    "parametrizations.weight_norm": (
        f"{UTILS}.parametrizations.weight_norm({{m}}, {{p!r}})",
        f"{UTILS}.parametrize.remove_parametrizations({{m}}, {{p!r}})",
    ),
    "spectral_norm": (
        f"before = {{m}}.{{p}}.detach().clone()\n{UTILS}.spectral_norm({{m}}, {{p!r}})",
        f"{UTILS}.remove_spectral_norm({{m}}, {{p!r}})\n{{m}}.{{p}}.data.copy_(before)",
    ),
}
# A layer, its weight, and its arguments.
WEIGHTED = [
    ("Linear(2, 2)", "weight", "{a}"),
    ("Conv1d(2, 2, 1)", "weight", "{a}[None]"),
    ("LSTM(2, 2)", "weight_hh_l0", "{a}[:, None]"),
    ("GRUCell(2, 2)", "weight_ih", "{a}"),
    ("Linear(2, 2).requires_grad_(False)", "weight", "{a}"),
    ("ConvTranspose1d(2, 2, 1)", "weight", "{a}[None]"),
    ("GRU(2, 2)", "weight_ih_l0", "{a}[:, None]"),
    ("MultiheadAttention(2, 1)", "in_proj_weight", "{a}[None], {a}[None], {a}[None]"),
    ("Embedding(2, 2)", "weight", "torch.tensor([0, 1])"),
]
USES = {
    "deepcopy": "{m} = copy.deepcopy({m})",
    "pickle": "{m} = pickle.loads(pickle.dumps({m}))",
    "load": "{m}.load_state_dict({m}.state_dict())",
    "convert": "{m}.float().double()",
    "eval": "{m}.eval()",
    "copy": "{m} = copy.copy({m})",
    "reload": "{m}.load_state_dict(dict({m}.state_dict()))",
}


def _with_tool(b: Builder, removed: bool) -> None:
    tool, name = b.pick(list(TOOLS)[: None if removed else -1]), b.fresh("m")
    b.need(f"{UTILS}.{tool}")
    (layer, weight, arguments), (install, remove) = b.pick(WEIGHTED), TOOLS[tool]
    kind = "frozen" if "requires_grad_" in layer else "plain" if "Linear" in layer else "layer"
    if kind == "frozen" and "parametrizations" in tool:
        raise Skip  # its removal makes a buffer of a frozen weight, on purpose
    b.add(kind, f"{name} = torch.nn.{layer}")
    between = b.pick(["", "", "{m}.float().double()\n", "{m}.load_state_dict({m}.state_dict())\n"])
    code = f"{install}\n{between}{remove}" if removed else install
    reseed = "torch.manual_seed(1)"  # a tool may draw random numbers
    b.add(
        tool + "-removed" * removed,
        f"{code.format(m=name, p=weight)}\n{reseed}",
        f"assert {name}\n{reseed}",
    )
    if tool == "prune" and b.chance(0.3):
        kind, amount = b.pick([("pruned-again", 0), ("refused", 99)])
        again = f"raised(lambda: {UTILS}.prune.l1_unstructured({name}, {weight!r}, {amount}))"
        if amount or not removed:
            b.add(kind, again, f"assert {name}")
    for kind in b.rng.sample(list(USES), b.rng.randint(0, 2)):
        if kind in ("pickle", "copy") and "parametrizations" in tool and not removed:
            continue  # documented not to work
        b.add(kind, USES[kind].format(m=name))
    if removed:
        b.add(
            "load",
            f"{name}.load_state_dict(torch.nn.{layer}.state_dict())" * b.chance(0.3) or "pass",
        )
        b.modules[name] = layer.partition("(")[0], arguments
        b.pending.append(partial(call, b, name))
    else:  # its parameters are now other ones, so only its results are looked at
        if b.chance(0.5):
            b.add("plain", f"[each.data.mul_(2) for each in {name}.parameters()]")
        for _ in range(b.rng.randint(1, 2)):
            b.focus += b.result("call", f"{name}({b.fill(arguments)})")


statement("observer", share=0.7)(partial(_with_tool, removed=False))
statement("removed", share=2)(partial(_with_tool, removed=True))

# A lazy layer, the layer that it becomes, and their arguments.
LAZY = [
    ("LazyLinear(2)", "Linear(2, 2)", "{a}"),
    ("LazyConv1d(2, 1)", "Conv1d(2, 2, 1)", "{a}[None]"),
    ("LazyConvTranspose1d(2, 1)", "ConvTranspose1d(2, 2, 1)", "{a}[None]"),
    ("LazyBatchNorm1d(eps=0.1)", "BatchNorm1d(2, eps=0.1)", "{a}"),
    ("LazyInstanceNorm1d(eps=0.1)", "InstanceNorm1d(2, 0.1, 0.1, True, True)", "{a}[None]"),
]


@statement("observer", share=0.7, needs="torch.nn.LazyLinear")
def lazy_layer(b: Builder) -> None:
    """Its hooks make it the ordinary layer, whatever happens to it before its first call."""
    name, twin, (lazy, plain, arguments) = b.fresh("m"), b.fresh("m"), b.pick(LAZY)
    b.need(f"torch.nn.{lazy.partition('(')[0]}")
    b.mark("no modes", unless="dispatching")  # a lazy tensor cannot be made under one
    b.add("plain", f"{twin} = torch.nn.{plain}")
    try:  # some uninitialised tensors cannot be deep-copied, with hooks or without
        b.run.do(f"copy.deepcopy([*(lazy := torch.nn.{lazy}).parameters(), *lazy.buffers()])")
        kinds = list(USES)
    except Exception:
        kinds = [kind for kind in USES if kind != "deepcopy"]
    b.add("LazyModule", f"{name} = torch.nn.{lazy}", f"{name} = copy.deepcopy({twin})")
    uses = [(kind, USES[kind].format(m=name)) for kind in b.rng.sample(kinds, 2)]
    b.add(*uses[0])
    load = f"{name}.load_state_dict({twin}.state_dict())"
    # Without the load the two forms would have different weights, so the call is part of it.
    code = f"{load}\n{uses[1][1]}\n" * b.chance(0.5) + load
    source = b.fill(arguments)
    b.add("load", f"{code}\ntotal({name}({source})).backward(retain_graph=True)")


@statement("observer", share=0.15, needs="torch.quantization.prepare")
def quantization_observers(b: Builder) -> None:
    name, (layer, _, arguments) = b.fresh("m"), b.pick(WEIGHTED[:2])
    made = f"{name} = torch.nn.Sequential(torch.nn.{layer}, torch.nn.ReLU())"
    source = b.tensor(lambda each: has_strides(each) and each.numel())  # others have no range
    config = f"{name}.qconfig = torch.quantization.default_qconfig"
    b.add(
        "quantization.prepare",
        f"{made}\n{config}\n{name} = torch.quantization.prepare({name})",
        made,
    )
    b.focus += b.result("call", f"{name}({b.fill(arguments, a=source)})")
