"""The calls that keep no state."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import _eager
from ._kinds import is_traced
from ._results import Array, Draws, Places, Scores, TopK
from ._settings import BatchSettings, Order

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _calls(logits: Array) -> Any:
    if is_traced(logits):
        from . import _compiled

        return _compiled
    return _eager


def top_k(
    logits: Array,
    k: int,
    *,
    largest: bool = True,
    sorted: bool = True,
    starts: Array | Sequence[int] | None = None,
    lengths: Array | Sequence[int] | None = None,
    ends: Array | Sequence[int] | None = None,
    rows_per_sequence: int = 1,
    compression: int = 1,
) -> TopK:
    """The `k` best entries of each row, as `torch.topk` gives them along the last dimension.

    A tie goes to the lower index, and NaN ranks last. A row with fewer than `k` entries is filled
    up with indices of -1. The values have no gradient.

    Args:
        logits: float32, float16 or bfloat16, with any row stride.
        k: How many entries.
        largest: If false, the smallest come first.
        sorted: If false, the same entries come in whatever order is fastest.
        starts: Each row's first column, from which its indices count.
        lengths: Each row's length, or each sequence's.
        ends: In place of `lengths`, the column before which each row ends.
        rows_per_sequence: Row `j` of `n` in a sequence has a length that is `n - 1 - j` less.
        compression: What that length is then divided by.

    >>> import numpy as np
    >>> top_k(np.array([[1, 9, 5], [7, 8, 9]], dtype=np.float32), 2, lengths=[3, 1]).indices
    array([[ 1,  2],
           [ 0, -1]])
    """
    switches, sequences = (bool(largest), bool(sorted), True), (rows_per_sequence, compression)
    return TopK(*_calls(logits).top_k(logits, k, switches, (starts, lengths, ends), sequences))


def paged_top_k(
    logits: Array,
    k: int,
    page_table: Array | Sequence[Sequence[int]],
    *,
    page_size: int,
    page_count: int,
    table_map: Array | Sequence[int] | None = None,
    largest: bool = True,
    sorted: bool = True,
    starts: Array | Sequence[int] | None = None,
    lengths: Array | Sequence[int] | None = None,
    ends: Array | Sequence[int] | None = None,
    rows_per_sequence: int = 1,
    compression: int = 1,
) -> Places:
    """`top_k`'s indices as places in a paged cache, with no further kernel.

    Index `i` becomes `entries[i // page_size] * page_size + i % page_size`, where the entries are a
    row of the table. A winner that has no entry, or one outside the cache, is a `ValueError` on the
    CPU. On a GPU it is -1, and its row has `Status.BAD_MAP`.

    Args:
        page_table: A row of pages for each sequence. int32 is read where it lies.
        page_size: The tokens in a page.
        page_count: The pages in the cache.
        table_map: For each row of logits, its row of the table.

    >>> import numpy as np
    >>> scores = np.array([[0, 9, 5, 1]], dtype=np.float32)
    >>> paged_top_k(scores, 2, [[7, 3]], page_size=2, page_count=8).places
    array([[15,  6]], dtype=int32)
    """
    switches, sequences = (bool(largest), bool(sorted)), (rows_per_sequence, compression)
    ranges, pages = (starts, lengths, ends), (page_table, table_map, page_size, page_count)
    return Places(*_calls(logits).paged_top_k(logits, k, switches, ranges, sequences, pages))


def argmax(
    logits: Array,
    *,
    starts: Array | Sequence[int] | None = None,
    lengths: Array | Sequence[int] | None = None,
    ends: Array | Sequence[int] | None = None,
) -> Array:
    """The index of each row's largest value, as int64. The rules are those of `top_k`."""
    ranges = starts, lengths, ends
    return _calls(logits).top_k(logits, 1, (True, True, False), ranges, (1, 1))[1]


def sample(
    logits: Array,
    *,
    masks: Array | None = None,
    mask_map: Array | Sequence[int] | None = None,
    unconditional: Array | None = None,
    row_map: Array | Sequence[int] | None = None,
    token_map: Array | Sequence[int] | None = None,
    vocabulary: int | None = None,
    count_kept: bool = False,
    **settings: Unpack[BatchSettings],
) -> Draws:
    """Draws a token from each row. It keeps no state, and reads nothing back from a GPU.

    Each setting is one value, or an array with one for each row. Without a seed each call is
    random. With one, the noise depends on `seed`, `stream` and `position` alone, so pass the step as
    `position`, or the text so far as `history`.

    Args:
        logits: float32, float16 or bfloat16, with any row stride.
        masks: Grammar masks as int32, one for each row or one for all. Token `t` is allowed when
            bit `t % 32` of word `t // 32` is 1.
        mask_map: For each row, which of the masks it uses, or -1 for none.
        unconditional: For `guidance_scale`, the logits that the model gives without its condition.
        row_map: For each row to draw, its row of the logits, so that forks can share one. Settings,
            masks and results then go by its entries.
        token_map: For each column, the token that it stands for. The draw is that from the whole
            vocabulary, with -inf for its other tokens.
        vocabulary: With `token_map`, how many tokens there are.
        count_kept: Also counts the tokens that passed the filters, which can take longer.

    Keyword Args:
        preset: "llama-cpp" or "transformers": that engine's defaults, for settings that are left out.
        temperature: 0 is greedy. The default is 1.
        top_k, top_p, min_p: The filters, which are off at 0, 1 and 0.
        order: How they combine, by an engine's name. The default is "transformers".
        seed: Of 64 bits.
        stream: Separates draws that share a seed. With one seed it defaults to the row's number, and
            with an array of seeds to 0.
        position: The step. It defaults to the history's length.
        history: The tokens so far: a row for each row of logits, or one for all.
        history_length: How much of each row of `history` counts.
        repetition_penalty, frequency_penalty, presence_penalty: Off at 1, 0 and 0.
        penalty_window: How many of the history's last tokens they see.
        prompt_length: How many of its first are the prompt.
        stop_tokens, min_tokens, max_tokens: Where a request ends. The last two count the history
            that follows `prompt_length`, so pass both with them.
        bias: A dict from tokens to amounts, or a list with one for each row. -inf bans a token.
        bias_tokens, bias_amounts: The same as two arrays, with tokens of -1 as padding.
        log_probs: How many best tokens to report beside the drawn one's log-probability. It may be a
            pair that starts with "raw", "adjusted" or, as by default, "final".
        logit_scale, soft_cap, guidance_scale: Before all else. Off at 1, 0 and 1.
        dry_multiplier, dry_base, dry_allowed_length, dry_window, dry_breakers: DRY, which is off at a
            multiplier of 0.
        no_repeat_ngram: Bans a token that would repeat a run of so many.
        banned_sequences, stop_sequences, dry_breaker_sequences: A list of lists of tokens, or one such
            for each row. As an array, a row has negative numbers between its sequences. All of a stop
            sequence must follow `prompt_length`, so pass that too.
        top_n_sigma, typical_p, xtc_probability, xtc_threshold, epsilon_cutoff, eta_cutoff, min_keep:
            More filters.
        dynatemp_range, dynatemp_exponent: Dynamic temperature.
        mirostat, mirostat_tau, mirostat_eta: Its version, 1 or 2, and its target and rate.
        adaptive_target, adaptive_decay: Adaptive-p.
        state: For those two, the last step's `Draws.state`.
        index_map: For each row of logits, its row in the arrays that are wrapped in `Mapped`.

    Raises:
        ValueError: For a bad setting, shape or device. A bad value in a tensor on the GPU gives its
            row `Status.BAD_SETTINGS` instead.
        TypeError: For a type that is not taken.

    >>> import numpy as np
    >>> logits = np.array([[0, 3, 2], [4, 0, 1]], dtype=np.float32)
    >>> sample(logits, temperature=[0, 0.8], top_k=2, seed=7, count_kept=True).kept
    array([1, 2], dtype=int32)
    """
    beside = masks, mask_map, unconditional, row_map, token_map, vocabulary
    draws: Draws = _calls(logits).sample(logits, settings, beside, count_kept)
    return draws


def score(
    logits: Array,
    ids: Array | Sequence[Any] | int,
    *,
    temperature: float = 1.0,
    logit_scale: float = 1.0,
    soft_cap: float = 0.0,
    order: Order = "transformers",
) -> Scores:
    """The log-probabilities and ranks of some tokens, as a prompt's and evaluation need.

    Args:
        logits: float32, float16 or bfloat16, with any row stride.
        ids: A token for each row, or with one more dimension up to 256. The results have this shape.
        temperature, logit_scale, soft_cap, order: As in `sample`, each with one value.

    >>> import numpy as np
    >>> score(np.array([[0, 3, 2], [4, 0, 1]], dtype=np.float32), [2, 0]).ranks
    array([2, 1], dtype=int32)
    """
    return Scores(*_calls(logits).score(logits, ids, (temperature, logit_scale, soft_cap), order))
