"""Forward hooks and parameter hooks act on each rank's own values, before DDP averages them.

The forward hook doubles the gradients 1 and 4. The parameter hook clamps them to
2 and 5, whose mean is 3.5; clamping the mean would give 5.

Docs: https://pytorch.org/docs/1.10/generated/torch.nn.parallel.DistributedDataParallel.html
Related: https://github.com/pytorch/pytorch/issues/66229
"""

import torch
from torch.nn.parallel import DistributedDataParallel as DDP


def scenario(device, two_ranks):
    def work(rank):
        model = torch.nn.Linear(1, 1, bias=False).to(device)
        ddp = DDP(model)
        model.register_forward_hook(lambda module, args, output: output * 2)
        model.weight.register_hook(lambda grad: grad.clamp(max=5))

        ddp(torch.tensor([[1.0], [4.0]][rank], device=device)).backward()

        got = model.weight.grad.item()
        assert got == 3.5, f"gradient is {got}, expected 3.5"

    two_ranks(work)
