"""transformers' `generate`, sampling through wavepick.

from wavepick.transformers import generate
model.generate(**inputs, custom_generate=generate, seed=7)
"""

import copy
import inspect
import itertools
import math
import traceback
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers as hf
from transformers.generation import logits_process

from . import Status, sample
from ._settings import signed

# In transformers' order, each with its setting and the attribute that holds it.
_FILTERS = {
    hf.TemperatureLogitsWarper: ("temperature", "temperature"),
    hf.TopKLogitsWarper: ("top_k", "top_k"),
    hf.TopPLogitsWarper: ("top_p", "top_p"),
    hf.MinPLogitsWarper: ("min_p", "min_p"),
    hf.TypicalLogitsWarper: ("typical_p", "mass"),
    hf.EpsilonLogitsWarper: ("epsilon_cutoff", "epsilon"),
    hf.EtaLogitsWarper: ("eta_cutoff", "epsilon"),
}
_LONGEST_NGRAM, _MOST_SEQUENCE_TOKENS = 1024, 8192

# These only ban tokens, so a penalty gives the same before them and after.
_BANS = (
    logits_process.NoRepeatNGramLogitsProcessor,
    logits_process.EncoderNoRepeatNGramLogitsProcessor,
    logits_process.NoBadWordsLogitsProcessor,
    logits_process.MinLengthLogitsProcessor,
    logits_process.MinNewTokensLengthLogitsProcessor,
    logits_process.SuppressTokensLogitsProcessor,
    logits_process.SuppressTokensAtBeginLogitsProcessor,
)

_UNSUPPORTED = {
    "TopHLogitsWarper": "top_h",
    "WatermarkLogitsProcessor": "watermarking_config",
    "SynthIDTextWatermarkLogitsProcessor": "watermarking_config",
}


def _is_replaceable(warper: Any, do_sample: bool) -> bool:
    """A greedy draw leaves its filters out, so they must keep the best token."""
    return (
        getattr(warper, "min_tokens_to_keep", 1) == 1
        and getattr(warper, "filter_value", -math.inf) == -math.inf
        and (do_sample or type(warper) is not hf.TypicalLogitsWarper)
    )


def _rule_for(ban: Any) -> dict[str, Any]:
    """The setting that does the same, if there is one."""
    if type(ban) is hf.NoRepeatNGramLogitsProcessor and ban.ngram_size <= _LONGEST_NGRAM:
        return {"no_repeat_ngram": ban.ngram_size}
    if type(ban) is hf.NoBadWordsLogitsProcessor:
        tokens = [token for word in ban.sequence_bias for token in (*word, -1)]
        if 0 < len(tokens) <= _MOST_SEQUENCE_TOKENS:
            return {"banned_sequences": np.array(tokens)}
    return {}


class Draw:
    """Stands for a list of logits processors, and leaves each row's drawn token as its largest score.

    wavepick takes the filters at the list's end, and the penalty and rules that only bans follow.
    """

    def __init__(self, processors: Sequence[Any], do_sample: bool, keeps_scores: bool) -> None:
        own = list(processors)
        for each in own:
            if name := _UNSUPPORTED.get(type(each).__name__):
                raise ValueError(f"{name} is set, but wavepick does not have it")
        # What wavepick stands in for, or what changes no token. It is run only to report scores.
        self._replaced = [own.pop()] if own and type(own[-1]) is hf.LogitNormalization else []
        self.settings: dict[str, Any] = {}
        for kind, (name, attribute) in reversed(_FILTERS.items()):
            if own and type(own[-1]) is kind and _is_replaceable(own[-1], do_sample):
                value = getattr(own[-1], attribute)
                self.settings[name] = value.item() if isinstance(value, torch.Tensor) else value
                self._replaced.insert(0, own.pop())
        if not do_sample:
            self.settings = {"temperature": 0}
        self._ignored: int | torch.Tensor | None = None
        last: Any = next((each for each in reversed(own) if type(each) not in _BANS), None)
        if type(last) is hf.RepetitionPenaltyLogitsProcessor:
            self._ignored = last.prompt_ignore_length
            self.settings["repetition_penalty"] = last.penalty
            own.remove(last)
            self._replaced.insert(0, last)
        # Ignored tokens are blanked in the history, which the rules would see.
        bans = itertools.takewhile(lambda each: type(each) in _BANS, reversed(own))
        for each in list(bans) if self._ignored is None else []:
            if (rule := _rule_for(each)) and not rule.keys() & self.settings.keys():
                self.settings |= rule
                own.remove(each)
                self._replaced.insert(0, each)
        self._has_history = bool(
            self.settings.keys() & {"repetition_penalty", "no_repeat_ngram", "banned_sequences"}
        )
        self._own = hf.LogitsProcessorList(own)
        self.scores: list[torch.Tensor] | None = [] if keeps_scores else None
        self.statuses: list[torch.Tensor] = []
        self.first_position: torch.Tensor | int = 0

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        banned, columns = self.settings.get("banned_sequences"), scores.shape[-1]
        if banned is not None and banned.max() >= columns:
            raise ValueError(f"bad_words_ids has {banned.max()}, but there are {columns} tokens")
        scores = self._own(input_ids, scores)
        history = input_ids if self._has_history else None
        if self._ignored is not None:
            ignored = torch.as_tensor(self._ignored, device=input_ids.device).reshape(-1, 1)
            places = torch.arange(input_ids.shape[1], device=input_ids.device)
            history = input_ids.masked_fill(places < ignored, -1)
        position = self.first_position + len(self.statuses)
        draws = sample(scores, history=history, position=position, **self.settings)
        self.statuses.append(draws.status)
        if self.scores is not None:
            self.scores.append(hf.LogitsProcessorList(self._replaced)(input_ids, scores))
        return torch.zeros_like(scores).scatter_(-1, draws.tokens.clamp(min=0)[:, None], 1.0)


class Criteria(hf.StoppingCriteriaList):  # type: ignore[misc]
    """Shows stopping criteria the real scores, and notes at each step which rows they stop."""

    def __init__(self, criteria: Sequence[Any], draw: Draw) -> None:
        super().__init__(criteria)
        self._draw = draw
        self._stops: list[torch.Tensor] = []

    def __call__(self, input_ids: torch.Tensor, scores: Any, **more: Any) -> torch.Tensor:
        scores = scores if self._draw.scores is None else tuple(self._draw.scores)
        self._stops.append(super().__call__(input_ids, scores, **more))
        return self._stops[-1]

    def saw(self, flags: Status) -> bool:
        """Whether a row had one of these before it stopped. It waits for the device."""
        if not self._stops:
            return False
        stops = torch.stack(self._stops).int()
        is_flagged = torch.stack(self._draw.statuses) & flags.value != 0
        return bool((is_flagged & (stops.cumsum(0) == stops)).any())


def _arguments_of_generate() -> dict[str, Any]:
    """transformers takes the streamer and some others from a call, and gives a custom loop none of them."""
    own = inspect.unwrap(hf.GenerationMixin.generate).__code__
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    return next((dict(frame.f_locals) for frame in frames if frame.f_code is own), {})


def _unpadded_length(input_ids: torch.Tensor, mask: Any) -> torch.Tensor | int:
    """As the first position, it makes a text the same under any padding, and in one call or several."""
    is_padded = isinstance(mask, torch.Tensor) and mask.dim() == 2
    return mask.sum(-1).to(input_ids.device) if is_padded else input_ids.shape[1]


def _noise(seed: Any, input_ids: torch.Tensor, choices: int) -> dict[str, Any]:
    if seed is None:
        return {"seed": int(torch.randint(2**63 - 1, (), device="cpu"))}
    seed = seed.tolist() if hasattr(seed, "tolist") else seed
    if not isinstance(seed, Sequence):
        return {"seed": seed}
    if not all(isinstance(each, int) and -(2**63) <= each < 2**64 for each in seed):
        raise ValueError(f"seed is {seed}, but must hold integers of 64 bits")
    if len(seed) * choices != len(input_ids):
        raise ValueError(
            f"seed is for {len(seed)} prompts, but there are {len(input_ids) // choices}"
        )
    seeds = input_ids.new_tensor([signed(each) for each in seed]).repeat_interleave(choices)
    return {"seed": seeds, "stream": torch.arange(len(seeds), device=seeds.device) % choices}


def generate(
    model: Any,
    input_ids: torch.Tensor,
    logits_processor: Sequence[Any],
    stopping_criteria: Any,
    generation_config: Any,
    seed: int | Sequence[int] | None = None,
    **model_kwargs: Any,
) -> Any:
    """Pass this as `custom_generate`. It runs the model's own loop, with wavepick's draw.

    Args:
        seed: One for the call, or one for each prompt, whose tokens then do not depend on its batch.
            Without one it takes a seed from torch, so `set_seed` repeats a run.

    Raises:
        ValueError: For beam search, assisted decoding, or a filter that wavepick does not have.
        RuntimeError: If a row had no token to draw, or was sampled with a NaN.
    """
    call = _arguments_of_generate()
    mode = generation_config.get_generation_mode(call.get("assistant_model"))
    if mode not in ("sample", "greedy_search"):
        raise ValueError(f"the settings ask for {mode.value}, but wavepick samples or is greedy")
    for name in ("streamer", "synced_gpus"):
        if call.get(name) is not None:
            model_kwargs.setdefault(name, call[name])

    config = copy.copy(generation_config)
    draw = Draw(
        logits_processor, config.do_sample, config.return_dict_in_generate and config.output_scores
    )
    if config.do_sample:
        draw.settings |= _noise(seed, input_ids, config.num_return_sequences or 1)
        mask = None if model.config.is_encoder_decoder else model_kwargs.get("attention_mask")
        draw.first_position = _unpadded_length(input_ids, mask)
    faults = Status.NOTHING_KEPT | (Status.HAD_NAN if config.do_sample else Status.OK)
    config.do_sample, criteria = False, Criteria(stopping_criteria, draw)
    output = model._sample(
        input_ids, hf.LogitsProcessorList([draw]), criteria, config, **model_kwargs
    )
    if criteria.saw(faults):
        raise RuntimeError("a row of scores held NaN or only -inf, so it had no token to draw")
    if draw.scores is not None:
        output.scores = tuple(draw.scores[: len(output.scores)])
    return output
