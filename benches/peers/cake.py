"""The modes of FlashInfer's cake_sampling: its top-k alone, and its draw after SGLang's softmax."""

import itertools
from functools import partial

import torch

from . import sglang
from .cake_source import KERNELS, SAMPLERS
from .library import Library
from .mode import Call, Mode, Softmax, giving, ints
from .workloads import Workload

PEER = "cake"
THREADS, MOST_SELECTED, MOST_DRAWN_FROM = 512, 1024, 64
# Up to here a row fits the registers of a kernel that does not stream.
LONGEST_HELD = 16_384


def modes(workload: Workload, libraries: dict[str, Library]) -> list[Mode]:
    library, k, top_p = libraries["cake"], workload.k, workload.top_p
    if not 0 < k <= (MOST_SELECTED if top_p is None else MOST_DRAWN_FROM):
        return []
    kernels = [kernel for kernel in KERNELS if suits(kernel, workload.columns)]
    if top_p is None:
        return [Mode(PEER, kernel, partial(top_k, library, kernel, k)) for kernel in kernels]
    return [
        Mode(
            f"{sglang.PEER} + {PEER}",
            f"{name}, {kernel}",
            partial(draw, library, kernel, softmax, k, top_p),
        )
        for kernel in kernels
        if kernel in SAMPLERS
        for name, softmax in sglang.softmaxes(workload, libraries).items()
    ]


def suits(kernel: str, columns: int) -> bool:
    blocks, values = (word[1:] for word in kernel.split("_")[:2])
    if values.endswith("s"):
        return columns > LONGEST_HELD
    return columns <= int(blocks) * THREADS * int(values)


def outputs(logits: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The values, indices and counts, which every call writes."""
    shape = len(logits), MOST_SELECTED
    return logits.new_empty(shape), ints(logits, *shape), ints(logits, len(logits))


def top_k(library: Library, kernel: str, k: int, logits: torch.Tensor) -> Call:
    """It takes the logits for probabilities, which is right where the k-th is positive."""
    values, indices, counts = outputs(logits)
    buffers = logits, values, indices, counts, None
    settings = KERNELS.index(kernel), *logits.shape, k, 1.0, 0
    return giving(indices[:, :k], partial(library.call, "select_and_draw", *buffers, *settings))


def draw(
    library: Library, kernel: str, softmax: Softmax, k: int, top_p: float, logits: torch.Tensor
) -> Call:
    tokens, seeds = ints(logits, len(logits), 1), itertools.count()
    rest = *outputs(logits), tokens, KERNELS.index(kernel), *logits.shape, k, top_p
    return giving(
        tokens, lambda: library.call("select_and_draw", softmax(logits), *rest, next(seeds))
    )
