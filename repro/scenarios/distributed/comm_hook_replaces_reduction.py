"""A communication hook gets its state and undivided local gradients; its result becomes .grad.

The hook takes the maximum over the ranks, which DDP's own mean cannot give. It
returns a new tensor, so DDP must copy it even when .grad is a view of the bucket.

Docs: https://pytorch.org/docs/1.10/generated/torch.nn.parallel.DistributedDataParallel.html
Needs: torch.distributed.GradBucket.buffer
Variants: grad = copy | bucket_view
"""

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel as DDP


def maximum(state, bucket):
    state.append(bucket.buffer().tolist())
    work = dist.all_reduce(bucket.buffer().clone(), op=dist.ReduceOp.MAX, async_op=True)
    return work.get_future().then(lambda future: future.value()[0])


def scenario(device, two_ranks, grad):
    def work(rank):
        model = torch.nn.Linear(2, 1, bias=False).to(device)
        ddp = DDP(model, gradient_as_bucket_view=grad == "bucket_view")
        seen = []
        ddp.register_comm_hook(seen, maximum)
        local = [[1.0, 8.0], [4.0, 2.0]][rank]

        for _ in range(3):  # the buckets are rebuilt after the first step
            ddp.zero_grad()
            ddp(torch.tensor(local, device=device)).backward()
            got = model.weight.grad.tolist()
            assert got == [[4, 8]], f"gradient is {got}, expected [[4, 8]]"

        assert seen == [local] * 3, f"hook saw {seen}, expected {[local] * 3}"

    two_ranks(work)
