"""Communication hooks, on one rank: each must leave the gradients as they are without it."""

from __future__ import annotations

import torch

from ..builder import Builder, Skip, statement
from .modules import module

DDP = "torch.nn.parallel.DistributedDataParallel"
HOOKS = "torch.distributed.algorithms.ddp_comm_hooks"
PLAIN = f"{HOOKS}.default_hooks"
POWER, LOCAL = f"{HOOKS}.powerSGD_hook", f"{HOOKS}.post_localSGD_hook"
# A hook and its state. PowerSGD and post-local SGD average plainly during their first steps.
COMM_HOOKS = {
    f"{PLAIN}.allreduce_hook": "None",
    f"{PLAIN}.fp16_compress_hook": "None",
    f"{PLAIN}.bf16_compress_hook": "None",
    f"{PLAIN}.fp16_compress_wrapper": "None",
    f"{PLAIN}.bf16_compress_wrapper": "None",
    f"{HOOKS}.debugging_hooks.noop_hook": "None",
    f"{HOOKS}.quantization_hooks.quantization_pertensor_hook": "None",
    f"{HOOKS}.quantization_hooks.quantization_perchannel_hook": "None",
    f"{POWER}.powerSGD_hook": f"{POWER}.PowerSGDState(None)",
    f"{POWER}.batched_powerSGD_hook": f"{POWER}.PowerSGDState(None)",
    f"{LOCAL}.post_localSGD_hook": f"{LOCAL}.PostLocalSGDState(None, one_rank(), 1)",
}
OPTIONS = ["", ", find_unused_parameters=True", ", gradient_as_bucket_view=True"]


@statement("observer", share=0.15, needs="torch.distributed.GradBucket.buffer", cpu_only=True)
def communication_hook(b: Builder) -> None:
    inner, name = module(b), b.fresh("d")
    b.mark("ddp", unless="ddp")
    path, state = b.pick([*COMM_HOOKS.items(), ("torch", "None"), (HOOKS, "")])
    b.need(path)
    if "quantization" in path and b.modules[inner][0] == "Embedding":
        raise Skip  # its gradient may be sparse, and only a dense one can be quantized
    if "bf16" in path:
        b.need("torch.utils.module_tracker")  # gloo on the releases before it lacks bfloat16
    hook = (
        "finished" if path == "torch" else path + f"({PLAIN}.allreduce_hook)" * ("wrapper" in path)
    )
    register = f"{name}.register_comm_hook({state}, {hook})"
    if path == HOOKS:
        register = (
            f"{HOOKS}.register_ddp_comm_hook({HOOKS}.DDPCommHookType.ALLREDUCE, {name}, None)"
        )
    b.add("ddp", f"one_rank()\n{name} = {DDP}(copy.deepcopy({inner}){b.pick(OPTIONS)})")
    b.add("register_comm_hook", register, f"assert {name}")
    if b.chance(0.3) and b.wants(f"{DDP}.join_hook"):
        b.add("join_hook", f"{name}.join_hook().post_hook(True)", f"assert {name}")
    arguments = b.fill(b.modules[inner][1])
    for _ in range(b.rng.randint(1, 2)):
        b.add("plain", f"total({name}({arguments})).backward(retain_graph=True)")
    grads = f"[p.grad for _, p in sorted({name}.named_parameters())]"
    if any(word in path for word in ("16", "quantization")):  # these round on purpose
        b.see("type", f"outline({grads})")
    else:
        b.see("gradient", f"numbers({grads})")


SHARD, TENSOR = "torch.distributed.fsdp", "torch.distributed.tensor"
MESH = "torch.distributed.device_mesh.init_device_mesh('cpu', (1,))"
# What a build needs, and the statement that spreads the module {m} over the one rank.
SPREADS = {
    f"{SHARD}.fully_shard": f"{SHARD}.fully_shard({{m}}, mesh={MESH})",
    f"{SHARD}.FSDPModule.set_all_reduce_hook": (
        f"{SHARD}.fully_shard({{m}}, mesh={MESH}).set_all_reduce_hook(ignore)"
    ),
    f"{TENSOR}.parallel.parallelize_module": (
        f"{TENSOR}.parallel.parallelize_module({{m}}, {MESH}, {TENSOR}.parallel.ColwiseParallel())"
    ),
    f"{TENSOR}.distribute_module": (
        f"{TENSOR}.distribute_module({{m}}, {MESH}, None, "
        f"lambda _, args, mesh: {TENSOR}.DTensor.from_local(args[0], mesh), "
        "lambda _, output, mesh: output.to_local())"
    ),
}


@statement("observer", share=0.03, cpu_only=True)
def spread_module(b: Builder) -> None:
    """These work through module hooks. They take long to import, so they are rare."""
    need, name = b.pick(list(SPREADS)), b.fresh("d")
    b.need(f"{SHARD}.FSDPModule.set_all_reduce_hook", need)  # before that, they need a GPU
    b.mark("ddp")
    b.mark("reads", unless="batched")  # a DTensor cannot be batched
    b.mark("spread", unless="anomaly")  # DTensor lacks an op that anomaly mode uses
    if need.startswith(TENSOR):
        b.mark("first order")  # with no hook at all, a DTensor fails in double backward
    source = b.tensor(lambda tensor: type(tensor) is torch.Tensor and not tensor.is_nested)
    made = f"{name} = torch.nn.Linear(2, 2)"
    b.add(need.rpartition(".")[2], f"one_rank()\n{made}\n{SPREADS[need].format(m=name)}", made)
    b.add(
        "plain", f"assert {source}.layout == torch.strided and {source}.shape == (2, 2)", pure=True
    )
    b.focus += b.result("call", f"{name}({source}).sin()")
