"""fp16_compress_hook averages in float16 and hands back float32, and so does its wrapper form.

float16 has 11 significant bits, so 2049 travels as 2048. The exact mean of 2049
and 1024 would be 1536.5.

Docs: https://pytorch.org/docs/stable/ddp_comm_hooks
Needs: torch.distributed.GradBucket
Variants: form = hook | wrapper
"""

import torch
from torch.distributed.algorithms.ddp_comm_hooks.default_hooks import (
    allreduce_hook,
    fp16_compress_hook,
    fp16_compress_wrapper,
)
from torch.nn.parallel import DistributedDataParallel as DDP


def scenario(device, two_ranks, form):
    def work(rank):
        model = torch.nn.Linear(1, 1, bias=False).to(device)
        ddp = DDP(model)
        hook = fp16_compress_hook if form == "hook" else fp16_compress_wrapper(allreduce_hook)
        ddp.register_comm_hook(None, hook)

        ddp(torch.tensor([[2049.0], [1024.0]][rank], device=device)).backward()

        got = model.weight.grad.item(), model.weight.grad.dtype
        assert got == (1536, torch.float32), f"gradient is {got}, expected 1536 in float32"

    two_ranks(work)
