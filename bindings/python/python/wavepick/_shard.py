"""One part of a vocabulary that is split over devices, with any collective."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Generic, Literal, TypeAlias, TypeVar

from . import _eager
from ._eager import Split
from ._kinds import kind_of
from ._results import Array, Draws, MergedTopK, Verified
from ._sampler import Sampler, verified
from ._settings import BatchSettings, spelt_out

if TYPE_CHECKING:
    from typing_extensions import Unpack

Exchange: TypeAlias = Literal["candidates", "masses", "logits"]
T = TypeVar("T")


class Offer(Generic[T]):
    """A shard's call, which waits for the other shards' records.

    Until it has merged, leave its logits, settings and slots as they are.

    Attributes:
        record: What this shard sends: int32, with one dimension, on the logits' device.
    """

    def __init__(
        self,
        shard: Shard,
        exchange: Exchange | None,
        step: Callable[[Split], Sequence[Array]],
        result: Callable[..., T],
    ) -> None:
        place = shard.first_token, shard.vocabulary, shard.shards
        self._plan, self._step, self._result = (place, shard.widest, exchange), step, result
        self._gathers: int | None = 0
        (self.record,) = step((*self._plan, 0, None))

    def merge(self, gathered: Array) -> T | None:
        """Takes every shard's record, one after another in any order.

        Returns:
            The result, or None if `record` is to be gathered and merged once more.

        Raises:
            ValueError: On the CPU, if the shards overlap, leave a gap or disagree. On a GPU those rows
                get `Status.BAD_SHARDS` instead.
        """
        if self._gathers is None:
            raise ValueError("the offer has merged already, but must merge once")
        fields = self._step((*self._plan, self._gathers + 1, (self.record, gathered)))
        if len(fields) == 1:
            self.record, self._gathers = fields[0], self._gathers + 1
            return None
        self._gathers = None
        return self._result(*fields)


class Shard:
    """One part of a vocabulary. Its calls give every shard the result of the whole row.

    Column `c` of its logits is token `first_token + c`, and columns past the vocabulary are padding.
    Settings, masks, drafts and results are in the whole vocabulary's ids, and every shard has the same.
    Each call returns an `Offer`. `wavepick.distributed` does the gathering too.

    Args:
        shards: How many share the vocabulary, up to 256.
        widest: The most tokens that any has. The default is for an even split.
        seed: A random number that all the shards share, for `new_seed`.

    >>> import numpy as np
    >>> row = np.array([0.5, 3.0, -1.0, 2.0, 2.5], dtype=np.float32)
    >>> offers = Shard(0, 5, 2).top_k(row[:3], 2), Shard(3, 5, 2).top_k(row[3:], 2)
    >>> offers[0].merge(np.concatenate([offer.record for offer in offers])).indices
    array([1, 4])
    """

    def __init__(
        self,
        first_token: int,
        vocabulary: int,
        shards: int,
        *,
        widest: int | None = None,
        seed: int | None = None,
    ) -> None:
        self.first_token, self.vocabulary, self.shards = first_token, vocabulary, shards
        self.widest = widest
        self._seeds = None if seed is None else random.Random(seed)

    def new_seed(self) -> int:
        """The next of a series of random seeds, which is the same on every shard."""
        if self._seeds is None:
            raise ValueError("seed is missing, but must be given to the shard")
        return self._seeds.getrandbits(53)

    def top_k(self, logits: Array, k: int, *, largest: bool = True) -> Offer[MergedTopK]:
        """As `wavepick.top_k`."""
        return Offer(self, None, lambda at: _eager.shard_top_k(logits, k, largest, at), MergedTopK)

    def argmax(self, logits: Array) -> Offer[Array]:
        """As `wavepick.argmax`. Where `top_k` would give a status, it is -1."""
        return Offer(
            self,
            None,
            lambda at: _eager.shard_top_k(logits, 1, True, at),
            lambda _values, indices, _status: indices[..., 0],
        )

    def sample(
        self,
        logits: Array,
        *,
        exchange: Exchange | None = None,
        masks: Array | None = None,
        mask_map: Array | Sequence[int] | None = None,
        unconditional: Array | None = None,
        row_map: Array | Sequence[int] | None = None,
        count_kept: bool = False,
        **settings: Unpack[BatchSettings],
    ) -> Offer[Draws]:
        """As `wavepick.sample`. Without a seed it takes `new_seed`, which a graph cannot.

        Args:
            exchange: What the shards send. The default is the least that serves the settings, or for
                tensors on a GPU whatever they may hold. A row that needs more than the one that is named
                is an error on the CPU, and gets `Status.BROKEN_PROMISE` on a GPU.
        """
        # Every call takes one before it can fail, so that the shards' series stay in step.
        seed = None if self._seeds is None else self.new_seed()
        given = spelt_out(settings)
        if "seed" not in given and seed is not None and kind_of(logits).seed_for_replays() is None:
            given["seed"] = seed
            given.pop("stream", None)
        beside = masks, mask_map, unconditional, row_map, None, None
        return Offer(
            self, exchange, lambda at: _eager.draw(logits, given, beside, count_kept, at), Draws
        )

    def step(
        self,
        sampler: Sampler,
        logits: Array,
        slot_map: Array | Sequence[int] | None = None,
        *,
        exchange: Exchange | None = None,
        masks: Array | None = None,
        mask_map: Array | Sequence[int] | None = None,
        unconditional: Array | None = None,
        row_map: Array | Sequence[int] | None = None,
        count_kept: bool = False,
    ) -> Offer[Draws]:
        """As `Sampler.step`. Each shard has a sampler of its own, with the same requests and seeds.

        The default `exchange` is the least that serves all of the sampler's slots.
        """
        beside = masks, mask_map, unconditional, row_map, None, None
        return Offer(
            self,
            exchange,
            lambda at: sampler._step(logits, slot_map, beside, count_kept, None, at),
            Draws,
        )

    def verify(
        self,
        sampler: Sampler,
        logits: Array,
        slot_map: Array | Sequence[int],
        drafts: Array | Sequence[int],
        *,
        exchange: Exchange | None = None,
        parents: Array | Sequence[int] | None = None,
        draft_probs: Array | None = None,
        masks: Array | None = None,
        mask_map: Array | Sequence[int] | None = None,
        unconditional: Array | None = None,
        row_map: Array | Sequence[int] | None = None,
        count_kept: bool = False,
    ) -> Offer[Verified]:
        """As `Sampler.verify`, and as `step`. `draft_probs` has the whole vocabulary."""
        beside = masks, mask_map, unconditional, row_map, None, None
        drafted = drafts, parents, draft_probs
        return Offer(
            self,
            exchange,
            lambda at: sampler._step(logits, slot_map, beside, count_kept, drafted, at),
            verified,
        )
