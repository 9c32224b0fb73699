"""A GradBucket gives its index, parameters and gradients, and set_buffer replaces its tensor.

The buckets are rebuilt after the first step. The last layer's gradient is ready
first, and its 1 MiB fills the first bucket.

Docs: https://pytorch.org/docs/stable/ddp_comm_hooks
Needs: torch.distributed.GradBucket.buffer
APIs: GradBucket
"""

import torch
from torch.nn.parallel import DistributedDataParallel as DDP


def scenario(device, two_ranks):
    def work(rank):
        small, large = (
            torch.nn.Linear(2, 1, bias=False).to(device),
            torch.nn.Linear(1, 2**18, bias=False).to(device),
        )
        torch.nn.init.constant_(small.weight, 3)
        torch.nn.init.constant_(large.weight, 2)
        names = {small.weight: "small", large.weight: "large"}
        seen = []

        def negate(state, bucket):
            owners = [names[parameter] for parameter in bucket.parameters()]
            grads = [(tuple(grad.shape), grad.sum().item()) for grad in bucket.gradients()]
            seen.append((bucket.index(), bucket.is_last(), owners, grads))
            bucket.set_buffer(-bucket.buffer())
            future = torch.futures.Future()
            future.set_result(bucket.buffer())
            return future

        ddp = DDP(torch.nn.Sequential(small, large))
        ddp.register_comm_hook(None, negate)

        for _ in range(2):
            seen.clear()
            ddp.zero_grad()
            ddp(torch.tensor([1.0, 2.0], device=device)).mean().backward()

        expected = [(0, False, ["large"], [((2**18, 1), 9)]), (1, True, ["small"], [((1, 2), 6)])]
        assert seen == expected, f"buckets are {seen}, expected {expected}"
        got = small.weight.grad.tolist(), large.weight.grad.sum().item()
        assert got == ([[-2, -4]], -9), f"gradients are {got}, expected ([[-2, -4]], -9)"

    two_ranks(work)
