"""What the calls return."""

import enum
from typing import Any, NamedTuple, TypeAlias

Array: TypeAlias = Any
"""Anything with DLPack. A result is of its logits' kind, and on their device."""


class Status(enum.IntFlag):
    """The bits of `Draws.status`: what was unusual about a row."""

    OK = 0
    HAD_NAN = 1
    """The row held a NaN, and was sampled without it."""
    NOTHING_KEPT = 2
    """Every token was masked, banned, -inf or NaN."""
    BAD_SETTINGS = 4
    """A tensor on the GPU held a bad value for this row, or its slot is empty."""
    BROKEN_PROMISE = 8
    """The request needs more than its sampler was made for."""
    BAD_MAP = 16
    """A map, a tree or a page table on the GPU has a bad entry, or two sequences share a slot."""
    STOPPED = 32
    """The token is a stop token, or completes a stop sequence."""
    SKIPPED = 64
    """The row adds nothing to the text: it is padding, off the accepted path, or past the end."""
    BAD_TOKEN = 128
    """A Markov draft's first token is outside its embeddings."""
    MAX_TOKENS = 512
    """The token is the last that `max_tokens` allows, or the request had that already."""
    HISTORY_FULL = 1024
    """The penalties or the rules need a token that the slot had no room for."""
    BAD_SHARDS = 2048
    """The shards of the vocabulary overlap, leave a gap, or disagree on their settings."""


class TopK(NamedTuple):
    """Each row's best entries. A spare place has the worst infinity, and an index of -1."""

    values: Array
    indices: Array
    """int64."""


class MergedTopK(NamedTuple):
    """`TopK` of a vocabulary that is split over shards."""

    values: Array
    indices: Array
    """int64, in the whole vocabulary."""
    status: Array
    """For each row, as int32. With `Status.BAD_SHARDS`, every place is a spare one."""


class Places(NamedTuple):
    """Where each row's best entries lie in a paged cache."""

    places: Array
    """int32. A spare one is -1, as is an entry that has no place."""
    status: Array
    """For each row, as int32: `Status.BAD_MAP` if an entry has no place."""


class Draws(NamedTuple):
    """A draw for each row. A missing token is -1, and a missing float is NaN."""

    tokens: Array
    """int64."""
    status: Array
    """The bits of `Status`, as int32."""
    kept: Array | None = None
    """With `count_kept`, how many tokens passed the filters."""
    log_probs: Array | None = None
    """With `log_probs`, the token's natural log-probability."""
    best_tokens: Array | None = None
    """With `log_probs`, the likeliest tokens, best first."""
    best_logits: Array | None = None
    best_log_probs: Array | None = None
    state: Array | None = None
    """From `sample` with `mirostat` or `adaptive_target`: pass it as `state` at the next step.

    A row that draws no token has NaN, which as a `state` is the sampler's starting one.
    """


class Verified(NamedTuple):
    """What verification gave. Each array has an entry for each row, and -1 where that has none."""

    draws: Draws
    """The rows on the accepted path have the new tokens, in turn. The others are `SKIPPED`."""
    accepted: Array
    """At a sequence's first row, how many of its drafts were accepted, as int32."""
    next_tokens: Array
    """There too, the token that follows those, as int64."""
    path: Array | None
    """With `parents`, the numbers of the accepted drafts, from a sequence's first row, as int32."""


class Scores(NamedTuple):
    """An entry for each id. An id outside the row has NaN and -1."""

    log_probs: Array
    ranks: Array
    """Places in the ranking as int32, in which the greedy token has 1."""


class Drafted(NamedTuple):
    """A Markov draft, as int32."""

    tokens: Array
    """One for each step, or all -1 if there is a status."""
    status: Array
    """One `Status` for the draft. On the CPU, a fault is an error instead."""


class Progress(NamedTuple):
    """How far a slot's request has come."""

    position: int
    history: list[int]
    """Its last tokens, oldest first."""
    dropped: int
    """How many earlier tokens its slot had no room for."""
    generated: int
    """How many tokens follow its prompt."""
    stopped_at: int | None
    ended: Status | None
    """Why it draws no more."""
    seed: int
    """The seed that repeats its text, also if it was given none."""
    state: float | None
    """That of mirostat or adaptive-p, once it has drawn."""
