"""register_ddp_comm_hook installs the hook that its DDPCommHookType names, with the given state.

FP16_COMPRESS rounds 2049 to 2048. The state is a group of one rank, so nothing
is averaged.

Docs: https://pytorch.org/docs/stable/ddp_comm_hooks
Needs: torch.distributed.GradBucket
"""

import torch
import torch.distributed as dist
from torch.distributed.algorithms.ddp_comm_hooks import DDPCommHookType, register_ddp_comm_hook
from torch.nn.parallel import DistributedDataParallel as DDP


def scenario(device, two_ranks):
    def work(rank):
        alone = [dist.new_group([0]), dist.new_group([1])][rank]
        model = torch.nn.Linear(2, 1, bias=False).to(device)
        ddp = DDP(model)
        register_ddp_comm_hook(DDPCommHookType.FP16_COMPRESS, ddp, state=alone)

        ddp(torch.tensor([2049.0, rank], device=device)).backward()

        got = model.weight.grad.tolist()
        assert got == [[2048, rank]], f"gradient is {got}, expected {[[2048, rank]]}"

    two_ranks(work)
