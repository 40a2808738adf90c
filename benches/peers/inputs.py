"""Logits with the same distribution as wavepick's."""

import math

import torch

from .workloads import Workload

SAMPLING_SPREAD, TEMPERATURE = 3.0, 0.8
KEPT_BLOCKS, BLOCK = 2048, 8


def make_logits(workload: Workload, device: str) -> torch.Tensor:
    """A draw's logits come divided by the temperature, which not every sampler takes."""
    generator = torch.Generator(device).manual_seed(0)
    logits = torch.randn(workload.rows, workload.columns, generator=generator, device=device)
    if workload.is_masked:
        blocks = logits.view(workload.rows, -1, BLOCK)
        shuffled = torch.rand(blocks.shape[:2], generator=generator, device=device).argsort(dim=1)
        blocks.masked_fill_((shuffled >= KEPT_BLOCKS).unsqueeze(2), -math.inf)
    return logits if workload.top_p is None else logits.mul_(SAMPLING_SPREAD / TEMPERATURE)
