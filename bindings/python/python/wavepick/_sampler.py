"""Requests that keep their own state, in slots."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _native
from ._eager import as_words
from ._kinds import NUMPY, is_traced, kind_of, on_device
from ._results import Array, Draws, Progress, Status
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
        count_kept: bool = False,
    ) -> Draws:
        """Draws a token from each row, and adds it to its request.

        Row `r` uses slot `r`, or the one that `slot_map` names. A row mapped to -1 is padding. The
        other arguments are those of `sample`. On a GPU, a request with `guidance_scale` gets
        `BROKEN_PROMISE` if `unconditional` is left out. `torch.compile` breaks its graph here.
        """
        if is_traced(logits):
            import torch

            step = torch.compiler.disable(self.step)
            draws: Draws = step(
                logits,
                slot_map,
                masks=masks,
                mask_map=mask_map,
                unconditional=unconditional,
                count_kept=count_kept,
            )
            return draws
        kind, slot_map = kind_of(logits), numbers("slot_map", slot_map, narrow=True)
        beside = as_words((masks, mask_map, unconditional))
        fields = self._slots.step(kind, logits, slot_map, beside, bool(count_kept))
        return Draws(*kind.results(fields))
