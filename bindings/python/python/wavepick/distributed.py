"""A vocabulary that is split over the ranks of a `torch.distributed` process group.

Every rank makes the same call with its own columns of the logits, and gets the result of the whole
rows. The group gathers a small record, so it runs on RCCL, NCCL and gloo alike. Other arguments are
those of `wavepick.Shard`'s methods.

    shard = wavepick.distributed.shard_of(logits.shape[-1], group, vocabulary=151_936)
    draws = wavepick.distributed.sample(logits, shard, group, top_k=50, top_p=0.9)
"""

import secrets
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import torch
import torch.distributed as dist

from ._results import Array, Draws, MergedTopK, Verified
from ._sampler import Sampler
from ._shard import Offer, Shard

__all__ = ["argmax", "sample", "shard_of", "step", "top_k", "verify"]

Group: TypeAlias = dist.ProcessGroup | None
T = TypeVar("T")
# Newer versions of torch warn at the older name.
_all_gather = getattr(dist, "all_gather_single", dist.all_gather_into_tensor)


def shard_of(columns: int, group: Group = None, *, vocabulary: int | None = None) -> Shard:
    """This rank's shard, where the ranks have the tokens in their order. Every rank calls it, once.

    Args:
        columns: Those of this rank's logits, with any padding.
        vocabulary: How many tokens there are. The default is all the columns.
    """
    every: list[Any] = [None] * dist.get_world_size(group)
    dist.all_gather_object(every, (columns, vocabulary, secrets.randbits(64)), group)
    widths, sizes, seeds = zip(*every, strict=True)
    if min(widths) < 0:
        raise ValueError(f"columns is {list(widths)} by rank, but must be at least 0")
    if len(set(sizes)) > 1 or (vocabulary or 0) > sum(widths):
        raise ValueError(
            f"vocabulary is {list(sizes)} by rank, but must be one number, "
            f"within the ranks' {sum(widths)} columns"
        )
    first = sum(widths[: dist.get_rank(group)])
    size = sum(widths) if vocabulary is None else vocabulary
    return Shard(first, size, len(widths), widest=max(widths), seed=seeds[0])


def _gathered(own: torch.Tensor, group: Group) -> torch.Tensor:
    every = own.new_empty(dist.get_world_size(group) * len(own))
    _all_gather(every, own, group)
    return every


def _offer_on_host(make: Callable[[], Offer[T]], group: Group) -> Offer[T]:
    """Gloo ends the process at records of unequal sizes, and waits for a rank that has raised."""
    size = -1
    try:
        offer = make()
        size = len(offer.record)
    finally:
        sizes = _gathered(torch.tensor([size]), group).tolist()
    if -1 in sizes:
        raise ValueError(f"rank {sizes.index(-1)} refused its part of the call")
    if len(set(sizes)) > 1:
        raise ValueError(f"the ranks disagree on the rows or the settings: they send {sizes} words")
    return offer


def _merged(logits: Array, shard: Shard, group: Group, make: Callable[[], Offer[T]]) -> T:
    if torch.compiler.is_compiling():
        untraced: T = torch.compiler.disable(_merged)(logits, shard, group, make)
        return untraced

    def checked() -> Offer[T]:
        offer = make()
        if not isinstance(logits, torch.Tensor):
            raise TypeError(f"logits is a {type(logits).__name__}, but must be a torch tensor")
        if shard.shards != (ranks := dist.get_world_size(group)):
            raise ValueError(f"shards is {shard.shards}, but must be the group's {ranks} ranks")
        return offer

    offer = checked() if getattr(logits, "is_cuda", False) else _offer_on_host(checked, group)
    while (result := offer.merge(_gathered(offer.record, group))) is None:
        pass
    return result


def top_k(
    logits: Array, k: int, shard: Shard, group: Group = None, *, largest: bool = True
) -> MergedTopK:
    """As `wavepick.top_k`."""
    return _merged(logits, shard, group, lambda: shard.top_k(logits, k, largest=largest))


def argmax(logits: Array, shard: Shard, group: Group = None) -> Array:
    """As `wavepick.argmax`."""
    return _merged(logits, shard, group, lambda: shard.argmax(logits))


def sample(logits: Array, shard: Shard, group: Group = None, **others: Any) -> Draws:
    """As `wavepick.sample`."""
    return _merged(logits, shard, group, lambda: shard.sample(logits, **others))


def step(
    sampler: Sampler, logits: Array, shard: Shard, group: Group = None, **others: Any
) -> Draws:
    """As `Sampler.step`. Give each request a seed, such as `shard.new_seed()`."""
    return _merged(logits, shard, group, lambda: shard.step(sampler, logits, **others))


def verify(
    sampler: Sampler,
    logits: Array,
    slot_map: Array | Sequence[int],
    drafts: Array | Sequence[int],
    shard: Shard,
    group: Group = None,
    **others: Any,
) -> Verified:
    """As `Sampler.verify`."""
    return _merged(
        logits, shard, group, lambda: shard.verify(sampler, logits, slot_map, drafts, **others)
    )
