"""Pack hooks, which keep a tensor's values, and policies for a selective checkpoint."""

from __future__ import annotations

import pickle
from typing import Any

import torch


def detached(tensor: Any) -> Any:
    return tensor.detach()


def copied(tensor: Any) -> Any:
    return tensor.detach().clone()


def has_strides(tensor: Any) -> bool:
    return bool(tensor.layout == torch.strided and not getattr(tensor, "is_nested", False))


def compact(tensor: Any) -> Any:
    """A contiguous copy, as offloading makes."""
    return tensor.detach().contiguous().clone() if has_strides(tensor) else tensor.detach()


def transposed(tensor: Any) -> Any:
    """A copy whose dimensions lie in memory in the opposite order."""
    if not has_strides(tensor):
        return tensor.detach()
    order = list(reversed(range(tensor.dim())))
    return tensor.detach().permute(order).contiguous().permute(order)


def gapped(tensor: Any) -> Any:
    """A copy that starts late in its storage and has a gap after each element, as in a pool."""
    if not has_strides(tensor):
        return tensor.detach()
    return torch.stack([torch.zeros_like(tensor), tensor.detach()], -1)[..., 1]


def shifted(tensor: Any) -> Any:
    """A contiguous copy that starts late in its storage, as in one flat buffer."""
    if not has_strides(tensor):
        return tensor.detach()
    return torch.stack([torch.zeros_like(tensor), tensor.detach()]).contiguous()[1]


def conjugated(tensor: Any) -> Any:
    """A copy whose conjugation is resolved if it was pending, and pending if it was not."""
    if not has_strides(tensor) or tensor.is_conj():
        return tensor.detach().clone()
    return tensor.detach().conj().clone().conj()


def pickled(tensor: Any) -> Any:
    """A copy that has been written out and read back, as offloading to a disk makes."""
    plain = has_strides(tensor) and type(tensor) is torch.Tensor
    plain = plain and not getattr(tensor, "_is_zerotensor", bool)()  # torch cannot write those
    if not plain:
        return tensor.detach()
    # Before 2.0, pickling loses a pending conjugation or negation.
    return pickle.loads(pickle.dumps(tensor.detach().resolve_conj().resolve_neg()))


def keep_all(context: Any, op: Any, *args: Any, **kwargs: Any) -> bool:
    return True


def keep_none(context: Any, op: Any, *args: Any, **kwargs: Any) -> bool:
    return False


def keep_products(context: Any, op: Any, *args: Any, **kwargs: Any) -> bool:
    return op in (torch.ops.aten.mm.default, torch.ops.aten.addmm.default)


def keep_draws(context: Any, op: Any, *args: Any, **kwargs: Any) -> bool:
    """Keeps the results of some random ops, and not those of others."""
    return op in (torch.ops.aten.rand_like.default, torch.ops.aten.native_dropout.default)


def keep_changes(context: Any, op: Any, *args: Any, **kwargs: Any) -> bool:
    return bool(op._schema.is_mutable)


def keep_views(context: Any, op: Any, *args: Any, **kwargs: Any) -> bool:
    return bool(op.is_view)
