"""Wrappers that recompute or offload a module through hooks. Each must equal the plain module."""

from __future__ import annotations

import re

from ..builder import Builder, Skip, statement
from .checkpoints import KEYWORDS, STATEFUL
from .modules import new_module

WRAPPERS = "torch.distributed.algorithms._checkpoint.checkpoint_wrapper"
WRAPPING = [
    f"{WRAPPERS}.checkpoint_wrapper",
    f"{WRAPPERS}.offload_wrapper",
    "torch.distributed._composable.checkpoint",
]
# What may happen to the wrapped module {m}. {p} is an equal one that was never wrapped.
USES = {
    "deepcopy": "{m} = copy.deepcopy({m})",
    "pickle": "{m} = pickle.loads(pickle.dumps({m}))",
    "load": "{m}.load_state_dict({p}.state_dict())",
    "export": "{p}.load_state_dict({m}.state_dict())",
    "load-outer": "torch.nn.Sequential({m}).load_state_dict(torch.nn.Sequential({p}).state_dict())",
    "assign": "{m}.load_state_dict(copy.deepcopy({p}).state_dict(), assign=True)",
    "eval": "{m}.eval()",
}


@statement("checkpoint", share=0.7, needs=f"{WRAPPERS}.offload_wrapper")
def wrapped_module(b: Builder) -> None:
    path, plain, name = b.pick(WRAPPING), new_module(b), b.fresh("d")
    b.need(path, KEYWORDS)
    kind, arguments = b.modules[plain]
    if kind in STATEFUL or kind.startswith("Lazy"):
        raise Skip
    copied, composable = f"copy.deepcopy({plain})", "_composable" in path
    feature = "composable" if composable else path.rpartition(".")[2]
    inner = "save_on_cpu" if "offload" in path else "checkpoint"
    option = f", {WRAPPERS}.CheckpointImpl.NO_REENTRANT" * (feature == "checkpoint_wrapper")
    b.add(f"{inner}:{feature}", f"{name} = {path}({copied}{option})", f"{name} = {copied}")
    for use in b.rng.sample(list(USES), b.rng.randint(0, 2)):
        if use != "pickle" or not composable:  # its hooks are closures
            b.add(use, USES[use].format(m=name, p=plain))
    b.see("state", f"sorted({name}.state_dict())")
    for _ in range(b.rng.randint(1, 2)):
        given = b.fill(re.sub(r"\{\w\}", r"\g<0>.clone()", arguments))
        b.focus += b.result("call", f"{name}({given})")
    b.see_at_end("gradient", f"gradients({name})")
