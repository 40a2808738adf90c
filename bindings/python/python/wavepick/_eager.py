"""The calls as they run, outside `torch.compile` or inside its operators."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _native
from ._kinds import kind_of
from ._results import Array, Draws
from ._settings import IS_FLOAT, Mapped, is_one_value, numbers, spelt_out

Ranges = tuple[Array | None, Array | None, Array | None]
# The masks, their map, and the unconditional logits.
Beside = tuple[Array | None, Array | None, Array | None]


def top_k(
    logits: Array,
    k: int,
    switches: tuple[bool, bool, bool],
    ranges: Ranges,
    sequences: tuple[int, int],
) -> Sequence[Array]:
    """`switches` is `largest`, `sorted`, and whether to give values, which only argmax does not."""
    kind = kind_of(logits)
    starts, lengths, ends = ranges
    ranges = numbers("starts", starts), numbers("lengths", lengths), numbers("ends", ends)
    return kind.results(_native.top_k(kind, logits, k, switches, ranges, sequences, None))


def sample(logits: Array, settings: Mapping[str, Any], beside: Beside, count_kept: bool) -> Draws:
    kind, given = kind_of(logits), spelt_out(settings)
    if "seed" not in given and (seed := kind.seed_for_replays()) is not None:
        given["seed"] = seed
        given.pop("stream", None)
    shared, arrays = {}, []
    for name, value in given.items():
        value = value.item() if isinstance(value, np.generic) else value
        if is_one_value(name, value):
            shared[name] = value
        else:
            is_mapped = isinstance(value, Mapped)
            array = numbers(name, value.array if is_mapped else value, IS_FLOAT[name])
            arrays.append((name, array, is_mapped))
    fields = _native.sample(kind, logits, shared, arrays, as_words(beside), bool(count_kept))
    return Draws(*kind.results(fields))


def as_words(beside: Beside) -> Beside:
    return beside[0], numbers("mask_map", beside[1], narrow=True), beside[2]


def score(
    logits: Array, ids: Array, factors: tuple[float, float, float], order: str
) -> Sequence[Array]:
    kind = kind_of(logits)
    return kind.results(
        _native.score(kind, logits, numbers("ids", ids, narrow=True), factors, order)
    )
