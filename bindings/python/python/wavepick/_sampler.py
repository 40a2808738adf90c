"""Requests that keep their own state, in slots."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _native
from ._eager import Beside, Split, as_words, words
from ._kinds import NUMPY, is_traced, kind_of, on_device
from ._results import Array, Draws, Progress, Status, Verified
from ._settings import SEQUENCE_LISTS, TOKEN_LISTS, Settings, as_list, numbers, pairs_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _one_request(settings: Mapping[str, Any]) -> dict[str, Any]:
    given = {}
    for name, value in settings.items():
        if value is None:
            continue
        if name in TOKEN_LISTS:
            given[name] = as_list(value)
        elif name in SEQUENCE_LISTS and isinstance(value, (list, tuple)):
            given[name] = [each.tolist() if hasattr(each, "tolist") else each for each in value]
        elif name in SEQUENCE_LISTS and getattr(value, "ndim", 0) == 1:
            runs = itertools.groupby(value.tolist(), lambda token: token >= 0)
            given[name] = [list(run) for is_sequence, run in runs if is_sequence]
        elif name == "bias":
            given[name] = pairs_of(value)
        else:
            given[name] = value.tolist() if hasattr(value, "tolist") else value
    return given


def verified(*fields: Array) -> Verified:
    *draws, accepted, next_tokens, path = fields
    return Verified(Draws(*draws), accepted, next_tokens, path)


class Sampler:
    """A slot for each request, which holds its settings, position and history between steps.

    On a GPU the slots lie there. Every call takes its turn on torch's current stream, and a step can
    be captured in a graph. Only `read` waits, and making or freeing a sampler, or passing a tensor on
    the GPU to `write` or `append`. Keep the sampler for as long as that graph may run. The graph serves
    the kinds of sampler that requests had asked for by then, and any other gets `BROKEN_PROMISE`.

    Args:
        slots: How many requests it holds.
        device: A torch device. The default is the CPU, for NumPy arrays and tensors alike.
        history: On a GPU, how many of its last tokens a slot holds. The penalties and rules need
            their window, or else the whole text.
        bias: On a GPU, the most entries of a request's bias.
        stop_tokens: On a GPU, the most stop tokens of a request.
        sequences: On a GPU, the most tokens in a request's breakers and sequences, with one more
            between each two sequences.
        log_probs: If requests may ask for log-probabilities, the most best tokens among them.

    >>> import numpy as np
    >>> sampler = Sampler(1, history=16)
    >>> sampler.write(0, temperature=0, presence_penalty=2.0)
    >>> logits = np.array([[1.5, 3.0, 2.0]], dtype=np.float32)
    >>> [int(sampler.step(logits).tokens[0]) for _ in range(3)]
    [1, 2, 0]
    """

    def __init__(
        self,
        slots: int,
        *,
        device: Any = None,
        history: int = 0,
        bias: int = 0,
        stop_tokens: int = 0,
        sequences: int = 0,
        log_probs: int | None = None,
    ) -> None:
        kind = NUMPY if device is None else on_device(device)
        self._slots = _native.Slots(kind, slots, (history, bias, stop_tokens, sequences), log_probs)

    def write(self, slot: int, **settings: Unpack[Settings]) -> None:
        """Gives a slot to a request. The settings are those of `sample`, each with one value."""
        self._slots.write(slot, _one_request(settings))

    def write_settings(self, slot: int, **settings: Unpack[Settings]) -> None:
        """Replaces all of a request's settings. Its position and history stay."""
        self._slots.write_settings(slot, _one_request(settings))

    def append(self, slot: int, tokens: Array | Sequence[int] | int) -> None:
        """Adds tokens that the sampler did not draw."""
        self._slots.append(slot, as_list(tokens))

    def truncate(self, slot: int, length: int) -> None:
        """Rolls a request back to its first `length` tokens, which include its prompt."""
        self._slots.truncate(slot, length)

    def fork(self, slot: int, to: int, stream: int) -> None:
        """Makes slot `to` a copy of a request, with the noise of another stream."""
        self._slots.fork(slot, to, stream)

    def clear(self, slot: int) -> None:
        """Empties a slot whose request has left."""
        self._slots.clear(slot)

    def read(self, slot: int) -> Progress:
        """How far a request has come. On a GPU it waits for the stream."""
        position, history, dropped, generated, stopped_at, bits, seed, state = self._slots.read(
            slot
        )
        ended = None if bits is None else Status(bits)
        return Progress(position, history, dropped, generated, stopped_at, ended, seed, state)

    def step(
        self,
        logits: Array,
        slot_map: Array | Sequence[int] | None = None,
        *,
        masks: Array | None = None,
        mask_map: Array | Sequence[int] | None = None,
        unconditional: Array | None = None,
        row_map: Array | Sequence[int] | None = None,
        token_map: Array | Sequence[int] | None = None,
        vocabulary: int | None = None,
        count_kept: bool = False,
    ) -> Draws:
        """Draws a token from each row, and adds it to its request.

        Row `r` uses slot `r`, or the one that `slot_map` names. A row mapped to -1 is padding. The
        other arguments are those of `sample`. On a GPU, a request with `guidance_scale` gets
        `BROKEN_PROMISE` if `unconditional` is left out. `torch.compile` breaks its graph here.
        """
        beside = masks, mask_map, unconditional, row_map, token_map, vocabulary
        return Draws(*self._step(logits, slot_map, beside, count_kept, None))

    def verify(
        self,
        logits: Array,
        slot_map: Array | Sequence[int],
        drafts: Array | Sequence[int],
        *,
        parents: Array | Sequence[int] | None = None,
        draft_probs: Array | None = None,
        masks: Array | None = None,
        mask_map: Array | Sequence[int] | None = None,
        unconditional: Array | None = None,
        row_map: Array | Sequence[int] | None = None,
        token_map: Array | Sequence[int] | None = None,
        vocabulary: int | None = None,
        count_kept: bool = False,
    ) -> Verified:
        """Verifies drafts, and adds the accepted tokens and the next one to each request.

        Consecutive rows with one slot are a sequence. Its first row follows the request's text, and
        row `j + 1` follows its draft `j`. Without `draft_probs`, the text is that of `step`.

        Args:
            slot_map: For each row, its slot, or -1 for padding.
            drafts: An entry for each row: a sequence's draft tokens, and then one that is ignored.
                The batch's last may be left out.
            parents: For a tree, beside each draft: the number of the earlier one that it follows,
                or -1 if it follows the text.
            draft_probs: For rejection sampling of a chain, beside each draft: the probability of
                every token in what it was drawn from.

        >>> import numpy as np
        >>> sampler = Sampler(1)
        >>> sampler.write(0, temperature=0)
        >>> logits = np.array([[0, 9, 0], [9, 0, 0], [0, 0, 9]], dtype=np.float32)
        >>> found = sampler.verify(logits, [0, 0, 0], [0, 1, -1], parents=[-1, -1, -1])
        >>> found.draws.tokens.tolist(), found.path.tolist()
        ([1, -1, 2], [1, -1, -1])
        """
        beside = masks, mask_map, unconditional, row_map, token_map, vocabulary
        drafted = drafts, parents, draft_probs
        return verified(*self._step(logits, slot_map, beside, count_kept, drafted))

    def _step(
        self,
        logits: Array,
        slot_map: Array | None,
        beside: Beside,
        count_kept: bool,
        drafted: tuple[Array, Array | None, Array | None] | None,
        split: Split | None = None,
    ) -> Sequence[Array]:
        if is_traced(logits):
            import torch

            untraced = torch.compiler.disable(self._step)
            fields: Sequence[Array] = untraced(logits, slot_map, beside, count_kept, drafted, split)
            return fields
        if drafted is not None:
            probs = numbers("draft_probs", drafted[2], is_float=True)
            drafted = words("drafts", drafted[0]), words("parents", drafted[1]), probs
        kind, slot_map, beside = kind_of(logits), words("slot_map", slot_map), as_words(beside)
        return kind.results(
            self._slots.step(kind, logits, slot_map, beside, bool(count_kept), (drafted, split))
        )
