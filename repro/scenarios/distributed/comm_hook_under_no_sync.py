"""A communication hook is skipped under no_sync, and then gets the accumulated gradient.

Docs: https://pytorch.org/docs/1.10/generated/torch.nn.parallel.DistributedDataParallel.html
Needs: torch.distributed.GradBucket.buffer
"""

import torch
from torch.distributed.algorithms.ddp_comm_hooks.default_hooks import allreduce_hook
from torch.nn.parallel import DistributedDataParallel as DDP


def logged_allreduce(seen, bucket):
    seen.append(bucket.buffer().item())
    return allreduce_hook(None, bucket)


def scenario(device, two_ranks):
    def work(rank):
        model = torch.nn.Linear(1, 1, bias=False).to(device)
        ddp = DDP(model)
        seen = []
        ddp.register_comm_hook(seen, logged_allreduce)
        x = torch.tensor([rank + 1.0], device=device)

        with ddp.no_sync():
            ddp(x).backward()
        ddp(10 * x).backward()

        expected = [11 * (rank + 1)]
        assert seen == expected, f"hook saw {seen}, expected {expected}"
        got = model.weight.grad.item()
        assert got == 16.5, f"gradient is {got}, expected 16.5, the mean of 11 and 22"

    two_ranks(work)
