"""noop_hook turns communication off: each rank keeps its own, undivided gradient.

Docs: https://pytorch.org/docs/stable/ddp_comm_hooks
Needs: torch.distributed.algorithms.ddp_comm_hooks.debugging_hooks.noop_hook
"""

import torch
from torch.distributed.algorithms.ddp_comm_hooks.debugging_hooks import noop_hook
from torch.nn.parallel import DistributedDataParallel as DDP


def scenario(device, two_ranks):
    def work(rank):
        model = torch.nn.Linear(1, 1, bias=False).to(device)
        ddp = DDP(model)
        ddp.register_comm_hook(None, noop_hook)

        ddp(torch.tensor([rank + 1.0], device=device)).backward()

        got = model.weight.grad.item()
        assert got == rank + 1, f"gradient is {got}, expected {rank + 1}"

    two_ranks(work)
