"""The calls as they run, outside `torch.compile` or inside its operators."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _native
from ._kinds import kind_of
from ._results import Array, Draws
from ._settings import IS_FLOAT, Mapped, is_one_value, numbers, spelt_out

Ranges = tuple[Array | None, Array | None, Array | None]
# The masks, their map, the unconditional logits, the row map, the token map and its vocabulary.
Beside = tuple[Array | None, Array | None, Array | None, Array | None, Array | None, int | None]
# The page table, its map, the page's size, and the cache's count of pages.
Pages = tuple[Array, Array | None, int, int]
# A shard's first token, vocabulary and shards, their widest, any exchange, how many gathers are done,
# and after one its own record and all of them.
Split = tuple[tuple[int, int, int], int | None, str | None, int, tuple[Array, Array] | None]


def _as_numbers(ranges: Ranges) -> Ranges:
    starts, lengths, ends = ranges
    return numbers("starts", starts), numbers("lengths", lengths), numbers("ends", ends)


def top_k(
    logits: Array,
    k: int,
    switches: tuple[bool, bool, bool],
    ranges: Ranges,
    sequences: tuple[int, int],
) -> Sequence[Array]:
    """`switches` is `largest`, `sorted`, and whether to give values, which only argmax does not."""
    kind, ranges = kind_of(logits), _as_numbers(ranges)
    return kind.results(_native.top_k(kind, logits, k, switches, ranges, sequences, None))


def paged_top_k(
    logits: Array,
    k: int,
    switches: tuple[bool, bool],
    ranges: Ranges,
    sequences: tuple[int, int],
    pages: Pages,
) -> Sequence[Array]:
    kind, ranges = kind_of(logits), _as_numbers(ranges)
    pages = words("page_table", pages[0]), words("table_map", pages[1]), *pages[2:]
    return kind.results(_native.paged_top_k(kind, logits, k, switches, ranges, sequences, pages))


def sample(logits: Array, settings: Mapping[str, Any], beside: Beside, count_kept: bool) -> Draws:
    kind, given = kind_of(logits), spelt_out(settings)
    if "seed" not in given and (seed := kind.seed_for_replays()) is not None:
        given["seed"] = seed
        given.pop("stream", None)
    return Draws(*draw(logits, given, beside, count_kept, None))


def draw(
    logits: Array, given: Mapping[str, Any], beside: Beside, count_kept: bool, split: Split | None
) -> Sequence[Array]:
    """With settings that are spelt out."""
    kind = kind_of(logits)
    shared, arrays = {}, []
    for name, value in given.items():
        value = value.item() if isinstance(value, np.generic) else value
        if is_one_value(name, value):
            shared[name] = value
        else:
            is_mapped = isinstance(value, Mapped)
            array = numbers(name, value.array if is_mapped else value, IS_FLOAT[name])
            arrays.append((name, array, is_mapped))
    beside = as_words(beside)
    return kind.results(
        _native.sample(kind, logits, shared, arrays, beside, bool(count_kept), split)
    )


def shard_top_k(logits: Array, k: int, largest: bool, split: Split) -> Sequence[Array]:
    kind = kind_of(logits)
    return kind.results(_native.shard_top_k(kind, logits, k, bool(largest), split))


def words(name: str, value: Any) -> Array:
    return numbers(name, value, narrow=True)


def as_words(beside: Beside) -> Beside:
    masks, mask_map, unconditional, row_map, token_map, vocabulary = beside
    row_map, token_map = words("row_map", row_map), words("token_map", token_map)
    return masks, words("mask_map", mask_map), unconditional, row_map, token_map, vocabulary


def score(
    logits: Array, ids: Array, factors: tuple[float, float, float], order: str
) -> Sequence[Array]:
    kind = kind_of(logits)
    return kind.results(
        _native.score(kind, logits, numbers("ids", ids, narrow=True), factors, order)
    )
