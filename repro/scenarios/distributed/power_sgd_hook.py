"""powerSGD_hook averages exactly until start_powerSGD_iter, then compresses each matrix.

The mean weight gradient is diag(4, 2, 0, 0). Its best rank-1 form drops the 2, and
warm-started power iteration converges to that. The bias is never compressed.

Docs: https://pytorch.org/docs/stable/ddp_comm_hooks
Needs: torch.distributed.GradBucket
"""

import torch
from torch.distributed.algorithms.ddp_comm_hooks.powerSGD_hook import PowerSGDState, powerSGD_hook
from torch.nn.parallel import DistributedDataParallel as DDP


def scenario(device, two_ranks):
    def work(rank):
        model = torch.nn.Linear(4, 4).to(device)
        ddp = DDP(model)
        state = PowerSGDState(
            None, start_powerSGD_iter=2, min_compression_rate=1, use_error_feedback=False
        )
        ddp.register_comm_hook(state, powerSGD_hook)
        local = torch.tensor([[8.0, 0, 0, 0], [0, 4.0, 0, 0]][rank], device=device)

        grads = []
        for _ in range(16):
            ddp.zero_grad()
            ddp(torch.eye(4, device=device)).backward(local.diag())
            grads.append(model.weight.grad.clone())

        for step, diagonal in (1, [4.0, 2, 0, 0]), (15, [4.0, 0, 0, 0]):
            got, expected = grads[step], torch.tensor(diagonal, device=device).diag()
            assert torch.allclose(got, expected, atol=1e-3), (
                f"step {step} gave {got.tolist()}, expected diag({diagonal})"
            )
        got = model.bias.grad.tolist()
        assert got == [4, 2, 0, 0], f"bias gradient is {got}, expected [4, 2, 0, 0]"

    two_ranks(work)
