"""DDP's join hook stands in for a rank with no inputs left, then shares the final weights.

Rank 0 takes one step and rank 1 takes two. The lone second gradient, 4, is divided by
the initial world size or by the one rank left, as divide_by_initial_world_size says.

Docs: https://pytorch.org/docs/stable/distributed.algorithms.join
APIs: join_hook
Needs: torch.nn.parallel.DistributedDataParallel.join_hook
Variants: divide_by = initial | remaining
"""

import torch
from torch.distributed.algorithms.join import Join
from torch.nn.parallel import DistributedDataParallel as DDP


def scenario(device, two_ranks, divide_by):
    def work(rank):
        model = torch.nn.Linear(1, 1, bias=False).to(device)
        torch.nn.init.zeros_(model.weight)
        ddp = DDP(model)

        with Join([ddp], divide_by_initial_world_size=divide_by == "initial"):
            for x in [[2.0], [4.0, 4.0]][rank]:
                ddp.zero_grad()
                ddp(torch.tensor([x], device=device)).backward()
                with torch.no_grad():
                    model.weight -= model.weight.grad

        got, expected = model.weight.item(), -3 - (2 if divide_by == "initial" else 4)
        assert got == expected, f"weight is {got}, expected {expected}"

    two_ranks(work)
