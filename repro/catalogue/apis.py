"""The names of torch's hook APIs, and finding them in code."""

import ast
import re
from collections.abc import Iterable

from repro.errors import UsageError, did_you_mean

# An API goes by the name that code calls it by. Where Tensor and Node, or Module and Optimizer,
# share a method's name, the second has a prefix.
_BY_AREA = {
    "tensor": "register_hook retain_grad retains_grad register_post_accumulate_grad_hook",
    "node": "grad_fn.register_hook register_prehook register_hooks",
    "graph": """saved_tensors_hooks save_on_cpu disable_saved_tensors_hooks register_multi_grad_hook
        allow_mutation_on_saved_tensors get_gradient_edge node_creation_hook queue_callback""",
    "module": """register_backward_hook register_forward_hook register_forward_pre_hook
        register_full_backward_hook register_full_backward_pre_hook register_state_dict_pre_hook
        register_state_dict_post_hook register_load_state_dict_pre_hook
        register_load_state_dict_post_hook _register_state_dict_hook
        _register_load_state_dict_pre_hook""",
    "global": """register_module_backward_hook register_module_forward_hook
        register_module_forward_pre_hook register_module_full_backward_hook
        register_module_full_backward_pre_hook register_module_buffer_registration_hook
        register_module_module_registration_hook register_module_parameter_registration_hook""",
    "optim": """register_step_pre_hook register_step_post_hook register_optimizer_step_pre_hook
        register_optimizer_step_post_hook optimizer.register_state_dict_pre_hook
        optimizer.register_state_dict_post_hook optimizer.register_load_state_dict_pre_hook
        optimizer.register_load_state_dict_post_hook""",
    "distributed": """register_comm_hook register_ddp_comm_hook allreduce_hook fp16_compress_hook
        bf16_compress_hook fp16_compress_wrapper bf16_compress_wrapper powerSGD_hook
        batched_powerSGD_hook quantization_perchannel_hook quantization_pertensor_hook noop_hook
        post_localSGD_hook hook_with_zero_step hook_with_zero_step_interleaved GradBucket
        join_hook set_all_reduce_hook""",
    "utils": """RemovableHandle unserializable_hook warn_if_has_hooks BackwardHook ModuleTracker
        FlopCounterMode""",
    "checkpoint": """checkpoint checkpoint_sequential set_checkpoint_early_stop GraphExecGroup
        set_checkpoint_debug_enabled create_selective_checkpoint_contexts""",
}
HOOK_APIS = {name: area for area, names in _BY_AREA.items() for name in names.split()}

_NODE = re.compile(r"grad_fn|next_functions|get_gradient_edge|node|accumulat|(^|_)acc($|_)", re.I)
_SAVED = re.compile(r"saved|(^|_)raw($|_)", re.I)
_OPTIMIZER = re.compile(r"optim|(^|_|\.)opt($|_|\d)|sgd|adam", re.I)


def apis_in(nodes: Iterable[ast.AST]) -> frozenset[str]:
    return frozenset(filter(None, (api_of(inner) for node in nodes for inner in ast.walk(node))))


def api_of(node: ast.AST) -> str | None:
    """The hook API that this one node names. A shared name is told apart by its receiver's."""
    match node:
        # Only a call counts, since `checkpoint` is also a module and a common variable.
        case ast.Call(func=ast.Name(id="checkpoint") | ast.Attribute(attr="checkpoint")):
            return "checkpoint"
        case ast.Attribute(value=receiver, attr=name) if name in HOOK_APIS:
            if name == "register_hook" and _NODE.search(ast.unparse(receiver)):
                return "grad_fn.register_hook"
            # Many libraries have a register_hooks of their own; torch's is on a saved tensor.
            if name == "register_hooks" and not _SAVED.search(ast.unparse(receiver)):
                return None
            if f"optimizer.{name}" in HOOK_APIS and _OPTIMIZER.search(ast.unparse(receiver)):
                return f"optimizer.{name}"
        case ast.Name(id=name) | ast.alias(name=name) if name in HOOK_APIS:
            pass
        case _:
            return None
    return None if name == "checkpoint" else name


def api_named(text: str) -> str:
    """The API that a user means by `register_hook` or `torch.Tensor.register_hook()`."""
    owner, _, name = text.strip().removesuffix("()").rpartition(".")
    if name not in HOOK_APIS:
        raise UsageError(f'unknown hook API "{text}"{did_you_mean(name, HOOK_APIS)}')
    return api_of(ast.Attribute(ast.Name(owner), name)) or name
