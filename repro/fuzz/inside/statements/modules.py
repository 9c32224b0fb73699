"""Statements that make modules and optimizers, and call, copy and convert them."""

from __future__ import annotations

from functools import partial

from ..builder import Builder, Skip, statement
from .tensors import MODES, table

# A constructor, and after the bar its arguments, where they are not one tensor.
LAYERS = table("""
    Linear(2, 2); Linear(2, 2); Linear(2, 2, bias=False); Tanh(); Identity(); Dropout(); PReLU()
    ReLU(inplace=True); BatchNorm1d(2, eps=0.1); LayerNorm(2, eps=0.1); Flatten(0); LazyLinear(2)
    Bilinear(2, 2, 2) | {a}, {b}; Conv1d(2, 2, 1) | {a}[None]; GRU(2, 2) | {a}[:, None]
    LSTM(2, 2) | {a}[:, None]; RNN(2, 2) | {a}[:, None]; GRUCell(2, 2); LSTMCell(2, 2)
    GRU(2, 2) | torch.nn.utils.rnn.pack_sequence([{a}, {a}[:1]]); MSELoss() | {a}, {b}
    Embedding(2, 2) | torch.tensor([0, 0]); Embedding(2, 2, sparse=True) | torch.tensor([0, 1])
    Embedding(2, 2, max_norm=0.5) | torch.tensor([0, 1])
    EmbeddingBag(2, 2) | torch.tensor([[0, 1]])
    MultiheadAttention(2, 1) | {a}[None], {a}[None], {a}[None]; RReLU(); Softmax(-1)
    MaxPool1d(2, return_indices=True) | {a}[None]; InstanceNorm1d(2, eps=0.1) | {a}[None]
    Sequential(torch.nn.Linear(2, 2), torch.nn.ReLU(inplace=True)); Linear(2, 2) | input={a}
    Sequential(torch.nn.Linear(2, 2), torch.nn.Tanh()); LazyBatchNorm1d(eps=0.1)
    TransformerEncoderLayer(2, 1, 2) | {a}[None]; GroupNorm(1, 2, eps=0.1)
    utils.weight_norm(torch.nn.Linear(2, 2)); utils.spectral_norm(torch.nn.Linear(2, 2))
    utils.parametrizations.weight_norm(torch.nn.Linear(2, 2))
    LSTM(2, 2).float() | {a}[:, None].float(); LazyConv1d(2, 1) | {a}[None]
    Sequential(torch.nn.LazyLinear(2), torch.nn.Dropout()); RMSNorm(2, eps=0.1); AlphaDropout()
    TransformerEncoderLayer(2, 2, 2, batch_first=True).eval() | {a}[None]
    MultiheadAttention(2, 2, batch_first=True).eval() | {a}[None], {a}[None], {a}[None]
    LSTM(2, 2, 2, dropout=0.5, bidirectional=True) | {a}[:, None]
    LSTM(2, 2) | {a}[:, None], ({b}[:1, None], {b}[1:, None])
    AdaptiveLogSoftmaxWithLoss(2, 3, [1], 2.0) | {a}, torch.tensor([0, 2])
    BatchNorm1d(2, eps=0.1).eval(); ConvTranspose1d(2, 2, 1) | {a}[None], output_size=[2]
    utils.parametrizations.orthogonal(torch.nn.Linear(2, 2))
""")
# A feature, the parameters and body of forward, and the arguments.
SIGNATURES = table("""
    tuple | a: (a * w, a + w) | {a}; tuple | a: (a * w,) | {a}; twice | a: (a * w,) * 2 | {a}
    returns-input | a: (a, a * w) | {a}; returns-weight | a: w | {a}; list | a: [a * w] | {a}
    dict | a: dict(out=a * w) | {a}; namedtuple | a: Pair(a * w, a + w) | {a}
    tuple-subclass | a: Items([a * w]) | {a}; structseq | a: (a * w).max(0) | {a}
    nested-tuple | a: (a * w, (a + w,)) | {a}; none-first | a: (None, a * w) | {a}
    no-tensor | a: None | {a}; no-tensor | a: 3 | {a}; no-tensor | a: () | {a}
    no-tensor | a: dict() | {a}; size | a: (a.shape, a * w) | {a}; integer | a: (a > 0, a * w) | {a}
    detached | a: (a.detach(), a * w) | {a}; detached | a: (a * w).detach() | {a}
    two-inputs | a, b: a * b * w | {a}, {b}; unused-input | a, b: a * w | {a}, {b}
    same-input | a, b: a * w if a is b else b | {a}, {a}; no-input | : w * 2 |
    keyword | a, b: a * b * w | {a}, b={b}; list-input | a: a[0] * a[1] * w | [{a}, {b}]
    number-input | n, a: a * w * n | 2, {a}; constant-input | c, a: a * c * w | torch.ones(2), {a}
    mutates-constant | c, a: a * w + c.add_(1) | torch.ones(2), {a}
    new-leaf | c: c.requires_grad_() * w | torch.ones(2)
    mutates-input | a: a.mul_(w) | {a} * 1; stops | a: Stops.apply(a * w) | {a}
    view-output | a: (a * w)[0] | {a}
    inner-grad | a: torch.autograd.grad((a * a * w).sum(), a, create_graph=True)[0] | {a}
    sparse | a: (a * w).to_sparse() | {a}; subclass | a: (a * w).as_subclass(Sub) | {a}
    function | a: Square.apply(a * w) | {a}; function | a: SavesMany.apply(a * w) | {a}
    function | a: ReadsTwice.apply(a * w) | {a}
    remembers | a: a * w | {a}; remembers | a: (a * w).sin() | {a}
    inner-inplace | a: (a * w).sin().mul_(2).sin() | {a}
""")
TRANSFORMS = {
    "func.grad": "torch.func.grad(lambda a: total({m}(a)))({a})",
    "func.vjp": "torch.func.vjp({m}, {a})[0]",
    "func.jvp": "torch.func.jvp({m}, ({a},), ({a},))",
    "vmap": "batched({m}, {a})",
    "forward-ad": "tangent_of({m}, {a})",
    "functional_call": "torch.func.functional_call({m}, dict({m}.named_parameters()), ({a},))",
    "jacobian": "torch.autograd.functional.jacobian({m}, {a})",
    "curvature": "curvature_of({m}, {a})",
    "trace": "torch.jit.trace({m}, ({a},), check_trace=False)({a})",
    "func.jacrev": "torch.func.jacrev({m})({a})",
    "hessian": "torch.autograd.functional.hessian(lambda a: total({m}(a)).sin(), {a})",
    "hvp": "torch.autograd.functional.hvp(lambda a: total({m}(a)).sin(), {a}, {a}.detach())",
    "double-jvp": "torch.autograd.functional.jvp({m}, {a}, {a}.detach(), create_graph=True)",
    "functionalize": "torch.func.functionalize({m})({a})",
}
CONVERSIONS = {
    "convert": "{m}.float().double()",
    "eval": "{m}.eval()",
    "freeze": "{m}.requires_grad_(False)",
    "zero_grad": "{m}.zero_grad()",
    "load": "{m}.load_state_dict({m}.state_dict())",
    "assign": "{m}.load_state_dict({m}.state_dict(), assign=True)",
    "swap-convert": "with future('swap'):\n    {m}.float().double()",
    "swap-load": "with future('swap'):\n    {m}.load_state_dict(copy.deepcopy({m}.state_dict()))",
    "overwrite": "with future('overwrite'):\n    {m}.float().double()",
}
OPTIMIZERS = table("""
    torch.optim.SGD({}, 0.1); torch.optim.SGD({}, 0.1, 0.9); SubclassedSGD({}, 0.1)
    torch.optim.AdamW({}, 0.1, eps=0.1); scheduled(torch.optim.SGD({}, 0.1))
""")
BY_HAND = ("edit", "order")
"""The oracles whose controls call a module's hooks themselves."""


def new_module(b: Builder) -> str:
    name = b.fresh("m")
    if b.chance(0.5):
        constructor, _, arguments = (part.strip() for part in b.pick(LAYERS).partition("|"))
        kind, code, arguments = (
            constructor.partition("(")[0],
            f"torch.nn.{constructor}",
            arguments or "{a}",
        )
        kind = "LazySequential" if kind == "Sequential" and "Lazy" in code else kind
        if b.oracle in BY_HAND and kind.startswith(("Lazy", "utils", "Seq", "Transformer", "Ada")):
            raise Skip  # these have hooks of their own, or call other modules
    else:
        kind, body, arguments = (part.strip() for part in b.pick(SIGNATURES).split("|"))
        code = f"{'Remembers' if kind == 'remembers' else 'Layer'}(lambda w, {body})"
        if kind == "inner-grad" and b.oracle in (*BY_HAND, "gradient"):
            raise Skip  # its autograd.grad runs hooks, which these controls do not foresee
    plainer = [f"{name} = Layer(lambda w, {each}: a * w)" for each in ("a", "a, *rest, **more")]
    b.add(kind, f"{name} = {code}", simpler=plainer, pure=True)
    b.modules[name] = kind, arguments
    return name


def module(b: Builder) -> str:
    return b.pick(list(b.modules)) if b.modules and b.chance(0.8) else new_module(b)


def call(b: Builder, name: str, kind: str = "call", under: str = "") -> None:
    arguments = b.fill(b.modules[name][1])
    control = f"call_by_hand(everywhere, {name}, {arguments})" if b.oracle in BY_HAND else None
    b.focus += b.result(kind, f"{name}({arguments})", control, under=under)


def called_module(b: Builder) -> str:
    """A module that the program will go on to call."""
    name = module(b)
    b.pending.append(partial(call, b, name))
    return name


@statement(share=0.3)
def call_module(b: Builder) -> None:
    call(b, module(b))


@statement(share=0.1)
def call_in_mode(b: Builder) -> None:
    kind, mode = b.pick(list(MODES.items()))
    call(b, module(b), kind, mode)


@statement(share=0.04, unless="edit order gradient releases checkpoint")
def call_that_fails(b: Builder, name: str = "") -> None:
    b.see("error", f"raised(lambda: {name or module(b)}(1, 2, 3, wrong=4))")


@statement(share=0.08, unless="edit order gradient releases")
def transform(b: Builder) -> None:
    b.mark("batched", unless="reads")
    kind, template = b.pick(list(TRANSFORMS.items()))
    if kind == "trace" and b.marks & {"full", "legacy"}:
        raise Skip  # it refuses a module with backward hooks, on purpose
    name = module(b)
    if kind == "trace" and b.modules[name][0] == "inner-grad":
        raise Skip  # nothing promises that a backward pass can be traced
    if kind == "functionalize" and b.modules[name][0] in ("tuple-subclass", "remembers"):
        raise Skip  # their tensors leave it still wrapped, in the control too
    if b.modules[name][0].startswith("Lazy"):
        raise Skip  # its own hook corrupts its weights there, in the control too
    b.focus += b.result(kind, b.fill(template, m=name))


@statement(share=0.6, needs="torch.compile", unless="edit order")
def compiled_call(b: Builder) -> None:
    name, backend = module(b), b.pick(["eager", "aot_eager"])
    b.add("plain", "torch._dynamo.reset()")
    arguments = b.fill(b.modules[name][1])
    b.focus += b.result("compile", f"torch.compile({name}, backend={backend!r})({arguments})")


@statement(share=0.12, unless="checkpoint")
def parameter(b: Builder) -> None:
    name = called_module(b)
    path = b.pick([path for path, _ in b[name].named_parameters() if "." not in path])
    if b.modules[name][0].startswith("Lazy"):
        raise Skip  # its parameters may not be used before the first call
    b.result("weight", f"{name}.{path}", pure=True)


@statement(share=0.08)
def copy_module(b: Builder) -> None:
    old, new = b.pick(list(b.modules)), b.fresh("m")
    b.mark("copied", unless="holds")
    kind, how = "deepcopy", "copy.deepcopy({})"
    if b.oracle in ("observer", "removed") and b.chance(0.5):
        kind, how = b.pick(
            [("pickle", "pickle.loads(pickle.dumps({}))"), ("copy", "copy.copy({})")]
        )
    b.add(kind, f"{new} = {how.format(old)}", pure=True)
    b.modules[new] = b.modules[old]
    b.pending.append(partial(call, b, new))


@statement(share=0.1, unless="checkpoint")
def convert_module(b: Builder) -> None:
    kind, template = b.pick(list(CONVERSIONS.items()))
    replaces = kind.startswith(("swap", "overwrite"))
    if (replaces or kind in ("zero_grad", "convert")) and b.oracle == "gradient":
        raise Skip  # these reset a gradient or a node behind the back of `foresee`
    if kind.startswith("swap"):  # as for swap_tensors itself
        b.mark("swap", unless="new node")
        b.mark("swap", unless="packs")
    b.add(kind, template.format(m=b.pick(list(b.modules))))


@statement(share=0.04)
def drop_module(b: Builder) -> None:
    name = b.pick(list(b.modules))
    if b.pending or "closures" in b.marks or any(name in ending[1] for ending in b.endings):
        raise Skip
    b.add("del-module", f"{name} = None")
    del b.modules[name]


def optimizer(b: Builder) -> str:
    if not b.optimizers:
        name, template = b.fresh("o"), b.pick(OPTIMIZERS)
        code = template.format(f"{module(b)}.parameters()")
        b.add("SubclassedSGD" if "Sub" in code else "plain", f"{name} = {code}", pure=True)
        b.optimizers.append(name)
    return b.optimizers[0]


@statement(share=0.04, unless="gradient checkpoint")
def step(b: Builder) -> None:
    name = optimizer(b)
    b.add("step", b.pick([f"{name}.step()"] * 3 + [f"copy.deepcopy({name}).step()"]))
