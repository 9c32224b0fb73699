"""The oracle that a hook's result equals the same edit written into the program."""

from __future__ import annotations

from functools import partial

from ..builder import Builder, statement
from .modules import called_module, module
from .sites import GLOBAL, GRAPH, MODULE_HOOKS, call_hook, node_hook
from .tensors import differentiable, table, trained


def _factor(b: Builder) -> int:
    return b.pick([2, 3, 5, -1])


@statement("edit", share=4)
def edit_gradient(b: Builder) -> None:
    source, name, factor = b.tensor(differentiable), b.fresh("t"), _factor(b)
    kind = "register_hook"
    if b.chance(0.4):
        kind = f"grad_fn.{node_hook(b)}"
    code = f"{name} = {source}.clone()\n{name}.{kind}(Return(0, {factor}))"
    b.add(kind, code, f"assert {source}.requires_grad\n{name} = Edit.apply({source}, {factor})")
    b.tensors.append(name)
    b.focus.append(name)


@statement("edit")
def edit_gradient_of_view(b: Builder) -> None:
    source, name, factor = b.tensor(differentiable), b.fresh("t"), _factor(b)
    view = f"{source}.clone()[:1]"
    code = f"{name} = {view}\n{name}.register_hook(Return(0, {factor}))"
    control = f"assert {source}.requires_grad\n{name} = Edit.apply({view}, {factor})[:]"
    b.add("register_hook-view", code, control)
    b.tensors.append(name)
    b.focus.append(name)


@statement("edit")
def edit_gradient_of_leaf(b: Builder) -> None:
    leaf, name, factor = b.fresh("w"), b.fresh("t"), _factor(b)
    made = f"{leaf} = torch.randn(2, 2, requires_grad=True)\n"
    code = f"{made}{leaf}.register_hook(Return(0, {factor}))\n{name} = {leaf}.clone()"
    b.add("register_hook-leaf", code, f"{made}{name} = Edit.apply({leaf}, {factor})")
    b.tensors.append(name)
    b.focus.append(name)
    grad = f"torch.autograd.grad(total({name}), {leaf}, retain_graph=True)"
    b.pending.append(partial(b.see, "gradient", f"numbers({grad})"))
    b.see_at_end("gradient", f"numbers({leaf}.grad)")


@statement("edit", needs=f"{GRAPH}.saved_tensors_hooks")
def edit_saved_tensor(b: Builder) -> None:
    """The gradient of a square is linear in what it saves."""
    source, name, factor = b.tensor(trained), b.fresh("t"), _factor(b)
    pair = b.pick([f"detached, Return(0, {factor})", f"lambda t: t.detach() * {factor}, unchanged"])
    code = f"with {GRAPH}.saved_tensors_hooks({pair}):\n    {name} = Square.apply({source} * 1)"
    b.add("saved_tensors_hooks", code, f"{name} = Edit.apply(Square.apply({source} * 1), {factor})")
    b.see("gradient", f"numbers(torch.autograd.grad(total({name}), {source}))")


# What saves the tensor {0}, and what then changes it.
SAVING = table("""
    {0}.sin(); {0}[1:].sin(); {0}.t().sin(); {0}.to_sparse().pow(2); {0}.cumprod(0)
    {0}.mul(1j).conj().abs(); {0}.expand(2, 2, 2).sin(); {0} @ {0}
""")
CHANGING = table("""
    {0}.mul_(3); {0}.mul_(3); {0}[1:].mul_(3); {0}.t_(); {0}.zero_(); {0}.detach().add_(1)
    {0}.mul_(3).mul_(3); {0}.as_strided_((1,), (1,)); {0}.detach().resize_(1).zero_()
    torch.mul({0}.detach(), 3, out={0}.detach()); torch.cat([{0}.detach() * 3], out={0}.detach())
    torch.nn.functional.embedding(torch.tensor([0]), {0}, max_norm=0.1); Dirty.apply({0}, 0, 1)
    torch.nn.functional.rrelu({0}, training=True, inplace=True); torch.nn.init.uniform_({0})
    torch.sort(-{0}.detach(), out=({0}.detach(), torch.zeros(2, 2).long())); stepped({0})
    torch._foreach_mul_([{0}], 3); torch._foreach_mul_(({0},), 3); stepped({0}, foreach=True)
    stepped({0}, fused=True); {0}.exp_(); {0}.detach().set_({0}.detach() * 3)
    torch.nn.functional.batch_norm(torch.randn(3, 2), {0}.detach()[0], torch.ones(2), training=True)
    torch.aminmax(torch.randn(3, 2), dim=0, out=({0}.detach()[0], torch.zeros(2)))
    {0}.index_put_((torch.tensor([0]),), torch.ones(())); {0}.detach().unsqueeze_(0).zero_()
""")


@statement("edit", share=2.5, needs=f"{GRAPH}.allow_mutation_on_saved_tensors")
def mutate_saved_tensor(b: Builder) -> None:
    """Where mutation is allowed, the gradient is what it would be had a copy been saved."""
    source, name, result = b.tensor(trained), b.fresh("w"), b.fresh("r")
    saving, changed, again = b.pick(SAVING), b.pick(CHANGING).format(name), b.chance(0.4)
    grad = f"{result} = torch.autograd.grad(total({result}), {source}, create_graph=True)"
    grads = [grad] * b.pick([1, 1, 2])

    def form(context: str, saved: str) -> str:
        loss = f"total({saving.format(saved)})"
        lines = [f"{name} = {source}.clone()", f"{result} = {loss}", changed]
        lines += [f"{result} = {result} + {loss}"] * again
        return "\n    ".join([f"with {context}:", *lines, *grads])

    hooked = form(f"{GRAPH}.allow_mutation_on_saved_tensors()", name)
    kind = "allow_mutation_on_saved_tensors" + ":saved-again" * again
    b.add(kind, hooked, form("dispatching()", f"{name}.clone()"))
    b.see("gradient", f"numbers({result})")


def write_in(b: Builder, own: str, hook: str) -> None:
    """Register a hook on a module's calls. The control hands it to `call_by_hand` instead."""
    everywhere = b.chance(0.25)
    if everywhere:  # the control would not run it for a module that is not called by hand
        b.mark("everywhere", unless="own calls")
    api, method, options = call_hook(b, own, everywhere)
    name, handle = called_module(b), b.fresh("h")
    when = own[len("register_") : -len("_hook")].replace("full_", "")
    if "with_kwargs" in options and when == "forward_pre":
        hook = f"with_kwargs({hook})"
    code = f"{handle} = {method if everywhere else f'{name}.{method}'}({hook}{options})"
    control = (
        f"{handle} = Written({'everywhere' if everywhere else name}, {when!r}, {hook}{options})"
    )
    scoped = f"\nscope.callback({handle}.remove)" * everywhere
    b.add(api, code + scoped, control + scoped)
    if b.chance(0.25):
        b.pending.insert(
            b.rng.randint(0, len(b.pending)), partial(b.add, "remove", f"{handle}.remove()")
        )


CALL_HOOKS = [api for api in MODULE_HOOKS if api != "register_backward_hook"]


@statement("edit", share=8)
def edit_call(b: Builder) -> None:
    own = b.pick(CALL_HOOKS)
    shift = b.pick([1, 2]) if "forward" in own else 0
    write_in(b, own, f"change({MODULE_HOOKS[own]}, {_factor(b)}, {shift})")


# The API, and then the hooked and the written form of an expression. {m} is a module.
STATE_EDITS = [
    (
        "torch.nn.Module.register_state_dict_post_hook",
        "lambda module, state, prefix, _: state.update({{prefix + 'extra': 1}})",
        "list(torch.nn.Sequential({m}).state_dict())",
        "[*torch.nn.Sequential({m}).state_dict(), '0.extra']",
    ),
    (
        "torch.nn.Module._register_state_dict_hook",
        "lambda module, state, prefix, _: dict(state, extra=1)",
        "list({m}.state_dict())",
        "[*{m}.state_dict(), 'extra']",
    ),
    (
        "torch.nn.Module.register_load_state_dict_pre_hook",
        "lambda module, state, *rest: state.pop('extra')",
        "{m}.load_state_dict(dict({m}.state_dict(), extra=1)).unexpected_keys",
        "{m}.load_state_dict({m}.state_dict()).unexpected_keys",
    ),
    (
        "torch.nn.Module.register_load_state_dict_post_hook",
        "lambda module, keys: keys.unexpected_keys.clear()",
        "{m}.load_state_dict(dict({m}.state_dict(), extra=1)).unexpected_keys",
        "{m}.load_state_dict({m}.state_dict()).unexpected_keys",
    ),
    (
        f"{GLOBAL}.register_module_buffer_registration_hook",
        "lambda module, name, buffer: torch.ones(3)",
        "numbers(torch.nn.BatchNorm1d(2).running_var.shape)",
        "[3]",
    ),
    (
        f"{GLOBAL}.register_module_parameter_registration_hook",
        "lambda module, name, old: torch.nn.Parameter(torch.ones(3))",
        "numbers(torch.nn.PReLU().weight.shape)",
        "[3]",
    ),
    (
        f"{GLOBAL}.register_module_module_registration_hook",
        "lambda module, name, child: torch.nn.Tanh()",
        "outline(torch.nn.Sequential(torch.nn.ReLU())[0])",
        "outline(torch.nn.Tanh())",
    ),
    (
        "torch.optim.Optimizer.register_step_pre_hook",
        "lambda optimizer, args, kwargs: (args, dict(closure=lambda: 7))",
        "{o}.step()",
        "{o}.step(lambda: 7)",
    ),
    (
        "torch.optim.Optimizer.register_state_dict_post_hook",
        "lambda optimizer, state: dict(state, extra=1)",
        "list({o}.state_dict())",
        "[*{o}.state_dict(), 'extra']",
    ),
    (
        "torch.optim.Optimizer.register_load_state_dict_pre_hook",
        "lambda optimizer, state: state['inner']",
        "{o}.load_state_dict(dict(inner={o}.state_dict()))",
        "{o}.load_state_dict({o}.state_dict())",
    ),
]


@statement("edit", share=2)
def edit_state(b: Builder) -> None:
    api, hook, hooked, written = b.pick(STATE_EDITS)
    b.need(api)
    owner, _, method = api.rpartition(".")
    names = {"m": module(b), "o": b.fresh("o")}
    if "optim" in owner:
        b.add("plain", f"{names['o']} = torch.optim.SGD([torch.ones(1, requires_grad=True)], 0.1)")
    result, target = b.fresh("r"), {"Module": names["m"], "Optimizer": names["o"]}
    call = f"{target.get(owner.rpartition('.')[2], owner)}.{method}({hook})"
    kind = f"optimizer.{method}" if "optim" in owner else method
    b.add(
        kind,
        f"with {call}:\n    {result} = {hooked}".format(**names),
        f"{result} = {written}".format(**names),
    )
    b.see("state", result)
