"""vLLM's sampler and its sparse-attention indexer, on wavepick's kernels.

With `WAVEPICK_VLLM=1` in its environment, vLLM's plug-in loader installs both.
"""

import inspect
import logging
import os
from typing import Any

import torch

from . import Mapped, _native, sample
from ._kinds import kind_of


def _select(
    logits: torch.Tensor,
    strides: tuple[int, int],
    out: torch.Tensor,
    k: int,
    ranges: Any,
    rows_each: int,
) -> None:
    logits = logits.as_strided((len(out), logits.shape[1]), strides)
    is_direct = out.is_contiguous() and out.shape[1] == k
    indices = out if is_direct else out.new_empty((len(out), k), dtype=torch.int32)
    _native.top_k(kind_of(logits), logits, k, (True, False, False), ranges, (rows_each, 1), indices)
    if not is_direct:
        out[:, :k].copy_(indices)


def top_k_per_row_decode(
    logits: torch.Tensor,
    next_n: int,
    seq_lens: torch.Tensor,
    raw_topk_indices: torch.Tensor,
    num_rows: int,
    stride0: int,
    stride1: int,
    topk_tokens: int,
) -> None:
    """vLLM's operator of this name. It writes each row's indices in any order, and then -1.

    `seq_lens` has a length for each sequence of `next_n` rows, or in two dimensions one for each row.
    """
    rows_each = 1 if seq_lens.dim() == 2 else next_n
    lengths = seq_lens.reshape(-1)[: num_rows // max(rows_each, 1)]
    out = raw_topk_indices[:num_rows]
    _select(logits, (stride0, stride1), out, topk_tokens, (None, lengths, None), rows_each)


def top_k_per_row_prefill(
    logits: torch.Tensor,
    cu_seqlen_ks: torch.Tensor,
    cu_seqlen_ke: torch.Tensor,
    raw_topk_indices: torch.Tensor,
    num_rows: int,
    stride0: int,
    stride1: int,
    topk_tokens: int,
) -> None:
    """The same between each row's start and end. The indices count from its start."""
    ranges = cu_seqlen_ks[:num_rows], None, cu_seqlen_ke[:num_rows]
    _select(logits, (stride0, stride1), raw_topk_indices[:num_rows], topk_tokens, ranges, 1)


def _sample_random(
    self: Any,
    processed_logits: torch.Tensor,
    expanded_idx_mapping: torch.Tensor,
    idx_mapping_np: Any,
    pos: torch.Tensor,
    top_k: torch.Tensor | None,
    top_p: torch.Tensor | None,
    use_fused_sampler: bool,
) -> tuple[torch.Tensor, torch.Tensor]:
    from vllm.v1.worker.gpu.sample import sampler

    states = self.sampling_states
    draws = sample(
        processed_logits,
        # vLLM has divided by it already, so only greed is left of it.
        temperature=Mapped(states.temperature.gpu.sign()),
        seed=Mapped(states.seeds.gpu),
        index_map=expanded_idx_mapping,
        stream=0,
        position=pos,
        top_k=top_k,
        top_p=top_p,
    )
    if self.return_sampling_mask or self.logprobs_mode in sampler.PROCESSED_LOGPROBS_MODES:
        processed_logits = sampler.apply_top_k_top_p(processed_logits, top_k, top_p)
    # vLLM indexes by the token, and its own kernel also gives 0 for a row with none.
    return draws.tokens.clamp_(min=0), processed_logits


def install() -> None:
    """Replaces vLLM's draw and its two top-k operators.

    Raises:
        RuntimeError: If this version of vLLM calls them with other arguments.
    """
    import vllm
    from vllm import _custom_ops
    from vllm.v1.worker.gpu.sample.sampler import Sampler

    places: list[tuple[Any, Any]] = [
        (Sampler, _sample_random),
        (_custom_ops, top_k_per_row_decode),
        (_custom_ops, top_k_per_row_prefill),
    ]
    for owner, own in places:
        theirs = getattr(owner, own.__name__, None)
        names = [list(inspect.signature(each).parameters) for each in (own, theirs) if each]
        if len(names) < 2 or names[0] != names[1]:
            version = vllm.__version__
            raise RuntimeError(f"vLLM {version} has no {own.__name__} with the arguments of 0.36")
    for owner, own in places:
        setattr(owner, own.__name__, own)
    # Under this name vLLM's own handlers show it.
    logging.getLogger("vllm.wavepick").info("wavepick draws the tokens, and is the per_row top-k")


def register() -> None:
    """vLLM's entry point. It loads every plug-in that is installed, so this one waits to be asked."""
    if os.environ.get("WAVEPICK_VLLM", "0") not in ("", "0"):
        install()
