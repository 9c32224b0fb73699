"""A model under fully_shard can be differentiated twice.

FSDP frees the gathered weight in a hook at the end of a backward pass, and gathers it again in a
hook on the output of forward. A second pass through the graph of the first reads the weight before
it reaches that output. On GPUs this is a job for NCCL, which refuses two ranks on one GPU.

Problem: a gradient penalty under fully_shard reads a weight whose storage has been freed.
Issue: https://github.com/pytorch/pytorch/issues/172543
Related: https://github.com/pytorch/pytorch/pull/172770
Needs: torch.distributed.fsdp.fully_shard, torch.cpu.Stream.record_event
Devices: cpu
Limit: all raises RuntimeError "out of bounds for storage of size 0"
Workaround: call set_reshard_after_backward(False) before the first pass.
Found: fuzzing
"""

import torch
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.fsdp import fully_shard


def scenario(device, two_ranks, reshard=True):
    def work(rank):
        model = torch.nn.Linear(2, 2, bias=False).to(device)
        torch.nn.init.ones_(model.weight)
        fully_shard(model, mesh=DeviceMesh.from_group(torch.distributed.group.WORLD, device))
        model.set_reshard_after_backward(reshard)
        x = torch.ones(1, 2, device=device, requires_grad=True)

        (slope,) = torch.autograd.grad(model(x).pow(2).sum(), x, create_graph=True)
        slope.sum().backward()

        assert x.grad.tolist() == [[8, 8]], f"second derivative is {x.grad}, expected [[8, 8]]"

    two_ranks(work)


def workaround(device, two_ranks):
    scenario(device, two_ranks, reshard=False)
