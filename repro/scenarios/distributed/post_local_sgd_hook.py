"""post_localSGD_hook averages over all ranks until start_localSGD_iter, then in the subgroup.

Each rank is its own subgroup here, so from the third step it keeps its gradient.

Docs: https://pytorch.org/docs/stable/ddp_comm_hooks
Needs: torch.distributed.algorithms.ddp_comm_hooks.post_localSGD_hook.post_localSGD_hook
"""

import torch
import torch.distributed as dist
from torch.distributed.algorithms.ddp_comm_hooks.post_localSGD_hook import (
    PostLocalSGDState,
    post_localSGD_hook,
)
from torch.nn.parallel import DistributedDataParallel as DDP


def scenario(device, two_ranks):
    def work(rank):
        alone = [dist.new_group([0]), dist.new_group([1])][rank]
        model = torch.nn.Linear(1, 1, bias=False).to(device)
        ddp = DDP(model)
        state = PostLocalSGDState(process_group=None, subgroup=alone, start_localSGD_iter=2)
        ddp.register_comm_hook(state, post_localSGD_hook)

        got = []
        for _ in range(4):
            ddp.zero_grad()
            ddp(torch.tensor([rank + 1.0], device=device)).backward()
            got.append(model.weight.grad.item())

        expected = [1.5, 1.5, rank + 1, rank + 1]
        assert got == expected, f"gradients are {got}, expected {expected}"

    two_ranks(work)
