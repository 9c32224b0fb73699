"""Breaks one hook API before a script runs. It runs on the build, so on Python 3.8 and up.

Every sabotage is quiet: the call is accepted, keeps its signature and returns the usual type,
so that only a script that checks the API's effect can tell.
"""

import contextlib
import ctypes
import functools
import gc
from collections import OrderedDict
from importlib import import_module

TENSOR = "torch:Tensor"
NODES = "every node type"
SAVED_TENSOR = "torch._C._autograd:SavedTensor"
GRAPH = "torch.autograd.graph"
MODULE = "torch.nn:Module"
GLOBAL = "torch.nn.modules.module"
OPTIM = "torch.optim.optimizer"
OPTIMIZER = "torch.optim:Optimizer"
HOOKS = "torch.utils.hooks"
CHECKPOINT = "torch.utils.checkpoint"
DDP = "torch.nn.parallel:DistributedDataParallel"
FSDP = "torch.distributed.fsdp:FullyShardedDataParallel"
COMM = "torch.distributed.algorithms.ddp_comm_hooks"


def nothing(*args, **kwargs):
    return None


def empty_handle(*args, **kwargs):
    return import_module(HOOKS).RemovableHandle(OrderedDict())


def empty_context(*args, **kwargs):
    return contextlib.nullcontext()


def two_empty_contexts(*args, **kwargs):
    return contextlib.nullcontext(), contextlib.nullcontext()


def first_argument(first, *args, **kwargs):
    return first


def second_argument(first, second):
    return second


def another_edge(tensor):
    node = tensor.detach().requires_grad_().clone().grad_fn
    return import_module(GRAPH).GradientEdge(node, 0)


def plain_call(function=None, *args, **kwargs):
    if function is None:
        return first_argument
    options = """use_reentrant preserve_rng_state context_fn determinism_check debug early_stop
        respect_saved_tensors_hooks"""
    return function(*args, **{k: v for k, v in kwargs.items() if k not in options.split()})


def plain_sequence(functions, segments, x, *args, **kwargs):
    for function in functions:
        x = function(x)
    return x


def local_gradient(state, bucket):
    future = import_module("torch").futures.Future()
    future.set_result(bucket.buffer())
    return future


def exact_mean(state, bucket):
    dist = import_module("torch.distributed")
    dist.all_reduce(bucket.buffer().div_(dist.get_world_size()))
    return local_gradient(state, bucket)


def each(owner, names, stand_in):
    return {name: [(owner, name.rpartition(".")[2], stand_in)] for name in names.split()}


def context(owner, name):
    return {
        name: [
            (f"{owner}:{name}", "__enter__", first_argument),
            (f"{owner}:{name}", "__exit__", nothing),
        ]
    }


# By the names in repro.catalogue.apis: the attributes to replace, as (owner, name, stand-in).
DISABLED = {
    **each(TENSOR, "register_hook register_post_accumulate_grad_hook", empty_handle),
    **each(TENSOR, "retain_grad", nothing),
    **each(TENSOR, "retains_grad", False),
    **each(NODES, "grad_fn.register_hook register_prehook", empty_handle),
    **each(SAVED_TENSOR, "register_hooks", nothing),
    **context(GRAPH, "saved_tensors_hooks"),
    **context(GRAPH, "save_on_cpu"),
    **context(GRAPH, "node_creation_hook"),
    **each(GRAPH, "disable_saved_tensors_hooks allow_mutation_on_saved_tensors", empty_context),
    **each(GRAPH, "register_multi_grad_hook", empty_handle),
    **each(GRAPH, "get_gradient_edge", another_edge),
    **each(GRAPH, "queue_callback", nothing),
    **each(
        MODULE,
        """register_forward_hook register_forward_pre_hook register_backward_hook
        register_full_backward_hook register_full_backward_pre_hook register_state_dict_pre_hook
        register_state_dict_post_hook register_load_state_dict_pre_hook
        register_load_state_dict_post_hook _register_state_dict_hook
        _register_load_state_dict_pre_hook""",
        empty_handle,
    ),
    **each(
        GLOBAL,
        """register_module_forward_hook register_module_forward_pre_hook
        register_module_backward_hook register_module_full_backward_hook
        register_module_full_backward_pre_hook register_module_buffer_registration_hook
        register_module_module_registration_hook register_module_parameter_registration_hook""",
        empty_handle,
    ),
    **each(
        OPTIMIZER,
        """register_step_pre_hook register_step_post_hook optimizer.register_state_dict_pre_hook
        optimizer.register_state_dict_post_hook optimizer.register_load_state_dict_pre_hook
        optimizer.register_load_state_dict_post_hook""",
        empty_handle,
    ),
    **each(
        OPTIM, "register_optimizer_step_pre_hook register_optimizer_step_post_hook", empty_handle
    ),
    "RemovableHandle": [(f"{HOOKS}:RemovableHandle", "remove", nothing)],
    "BackwardHook": [
        (f"{HOOKS}:BackwardHook", "setup_input_hook", second_argument),
        (f"{HOOKS}:BackwardHook", "setup_output_hook", second_argument),
    ],
    **each(HOOKS, "unserializable_hook", first_argument),
    **each(HOOKS, "warn_if_has_hooks", nothing),
    **context("torch.utils.module_tracker", "ModuleTracker"),
    **context("torch.utils.flop_counter", "FlopCounterMode"),
    **each(CHECKPOINT, "checkpoint", plain_call),
    **each(CHECKPOINT, "checkpoint_sequential", plain_sequence),
    **each(CHECKPOINT, "set_checkpoint_early_stop set_checkpoint_debug_enabled", empty_context),
    **each(CHECKPOINT, "create_selective_checkpoint_contexts", two_empty_contexts),
    **context(CHECKPOINT, "GraphExecGroup"),
    "register_comm_hook": [(owner, "register_comm_hook", nothing) for owner in (DDP, FSDP)],
    # Only its last step: without main_hook, the ranks would wait for each other for ever.
    "join_hook": [("torch.nn.parallel.distributed:_DDPJoinHook", "post_hook", nothing)],
    **each("torch.distributed.fsdp:FSDPModule", "set_all_reduce_hook", nothing),
    "GradBucket": [("torch.distributed:GradBucket", "set_buffer", nothing)],
    **each(COMM, "register_ddp_comm_hook", nothing),
    # A ready-made communication hook loses what sets it apart from a plain all-reduce.
    **each(f"{COMM}.default_hooks", "allreduce_hook", local_gradient),
    **each(f"{COMM}.default_hooks", "fp16_compress_hook bf16_compress_hook", exact_mean),
    **each(f"{COMM}.default_hooks", "fp16_compress_wrapper bf16_compress_wrapper", first_argument),
    **each(f"{COMM}.debugging_hooks", "noop_hook", exact_mean),
    **each(f"{COMM}.post_localSGD_hook", "post_localSGD_hook", exact_mean),
    **each(f"{COMM}.powerSGD_hook", "powerSGD_hook batched_powerSGD_hook", exact_mean),
    **each(
        f"{COMM}.quantization_hooks",
        "quantization_pertensor_hook quantization_perchannel_hook",
        exact_mean,
    ),
    **each(
        f"{COMM}.ddp_zero_hook",
        "hook_with_zero_step hook_with_zero_step_interleaved",
        first_argument,
    ),
}

# The APIs whose docs say that the hook's result replaces something.
WITH_RESULT = [
    "register_hook",
    "grad_fn.register_hook",
    "register_prehook",
    "register_forward_hook",
    "register_forward_pre_hook",
    "register_backward_hook",
    "register_full_backward_hook",
    "register_full_backward_pre_hook",
    "register_module_forward_hook",
    "register_module_forward_pre_hook",
    "register_module_backward_hook",
    "register_module_full_backward_hook",
    "register_module_full_backward_pre_hook",
    "register_module_buffer_registration_hook",
    "register_module_module_registration_hook",
    "register_module_parameter_registration_hook",
    "register_step_pre_hook",
    "register_optimizer_step_pre_hook",
    "optimizer.register_state_dict_post_hook",
    "optimizer.register_load_state_dict_pre_hook",
]


def disable(api):
    """Registration, or entering the context, does nothing."""
    for owner, name, stand_in in DISABLED[api]:
        replace(owner, name, lambda original, stand_in=stand_in: stand_in)


def drop_result(api):
    """The hook is registered and called, but what it returns is lost."""

    def forgetful(hook):
        def call(*args, **kwargs):
            hook(*args, **kwargs)

        return call

    def wrap(original):
        def register(*args, **kwargs):
            return original(*args[:-1], forgetful(args[-1]), **kwargs)

        return register

    for owner, name, _ in DISABLED[api]:
        replace(owner, name, wrap)


def replace(owner, name, make):
    try:
        holders = node_types() if owner == NODES else [find(owner)]
        originals = {holder: getattr(holder, name) for holder in holders}
    except (ImportError, AttributeError):
        return  # Absent from this release. A contract that could run would show it, by passing.
    for holder, original in originals.items():
        value = dressed_as(original, make(original))
        if owner == NODES:  # C types refuse setattr, so write to the dict behind their proxy.
            gc.get_referents(vars(holder))[0][name] = value
            ctypes.pythonapi.PyType_Modified(ctypes.py_object(holder))
        else:
            setattr(holder, name, value)


def dressed_as(original, stand_in):
    """Scenarios probe signatures, and DDP reads a hook's annotations."""
    if not callable(stand_in):
        return stand_in
    return functools.wraps(original)(lambda *args, **kwargs: stand_in(*args, **kwargs))


def find(owner):
    module, _, name = owner.partition(":")
    return getattr(import_module(module), name) if name else import_module(module)


def node_types():
    """Each built-in op has a C type of its own, which old releases list in no module."""
    import_module("torch")
    found, waiting = set(), [object]
    while waiting:
        kinds = set(type.__subclasses__(waiting.pop())) - found
        found |= kinds
        waiting += kinds
    return [kind for kind in found if {"next_functions", "_register_hook_dict"} <= set(vars(kind))]
