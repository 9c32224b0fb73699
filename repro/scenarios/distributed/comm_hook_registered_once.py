"""DDP refuses a second communication hook, or one that is not callable, and keeps the first.

The first hook communicates nothing, so each rank keeps its own gradient.

Docs: https://pytorch.org/docs/1.10/generated/torch.nn.parallel.DistributedDataParallel.html
Needs: torch.distributed.algorithms.ddp_comm_hooks.debugging_hooks.noop_hook
"""

import torch
from torch.distributed.algorithms.ddp_comm_hooks.debugging_hooks import noop_hook
from torch.nn.parallel import DistributedDataParallel as DDP


def scenario(device, two_ranks):
    def work(rank):
        model = torch.nn.Linear(1, 1, bias=False).to(device)
        ddp = DDP(model)
        refused = []
        for hook in ("not callable", noop_hook, lambda state, bucket: None):
            try:
                ddp.register_comm_hook(None, hook)
            except (TypeError, RuntimeError) as error:
                refused.append(str(error))

        ddp(torch.tensor([rank + 1.0], device=device)).backward()

        assert len(refused) == 2, f"errors are {refused}, expected two"
        assert "must be callable" in refused[0], f"got {refused[0]!r}, expected 'must be callable'"
        assert "only be called once" in refused[1], f"got {refused[1]!r}, expected 'called once'"
        got = model.weight.grad.item()
        assert got == rank + 1, f"gradient is {got}, expected {rank + 1}"

    two_ranks(work)
