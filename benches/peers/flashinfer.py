"""FlashInfer's modes: the algorithms in its C++ headers, whatever its heuristics would choose."""

import itertools
from collections.abc import Callable
from functools import lru_cache, partial

import torch

from . import cub, sglang
from .library import Library
from .mode import Call, Mode, Selector, Softmax, indices_alone, ints
from .workloads import Workload

PEER = "FlashInfer"
# These two are as in FlashInfer's Python wrappers.
ROW_STATE_INTS = (1 << 20) // 4
LEAST_COLUMNS_FOR_A_CLUSTER = 8192
CLUSTER_SIZES = (1, 2, 4, 8)


def modes(workload: Workload, libraries: dict[str, Library]) -> list[Mode]:
    found = selectors(workload, libraries)
    if workload.top_p is None:
        return [Mode(PEER, name, partial(indices_alone, found[name], workload.k)) for name in found]

    library, k, top_p = libraries["flashinfer_sampling"], workload.k, workload.top_p
    ways: dict[str, Callable[[torch.Tensor], Call]] = {}
    softmaxes: dict[str, Softmax] = {
        "own softmax": partial(own_softmax, library),
        "PyTorch's softmax": partial(torch.softmax, dim=1),
    }
    for name, softmax in softmaxes.items():
        sampler = partial(draw, library, softmax, top_p)
        if k:
            ways[f"mask, {name}"] = partial(mask_first, libraries["flashinfer_top_k"], k, sampler)
        else:
            ways[name] = sampler
    if k:
        # This follows FlashInfer's fast path, whose top-k may be CUB's, but leaves out its sort.
        sampler = partial(draw, library, softmaxes["PyTorch's softmax"], top_p)
        found |= {f"CUB's {name}": way for name, way in cub.selectors(workload, libraries).items()}
        for name, selector in found.items():
            ways[f"{name} and draw"] = partial(select_first, selector, k, sampler)
    elif top_p == 1:
        ways["from logits"] = partial(draw_from_logits, library)
    own = [Mode(PEER, name, prepare) for name, prepare in ways.items()]
    if k:
        return own
    return own + [
        Mode(f"{sglang.PEER} + {PEER}", name, partial(draw, library, softmax, top_p))
        for name, softmax in sglang.softmaxes(workload, libraries).items()
    ]


def selectors(workload: Workload, libraries: dict[str, Library]) -> dict[str, Selector]:
    found: dict[str, Selector] = {
        "filtered": partial(filtered_top_k, libraries["flashinfer_top_k"]),
        "radix": partial(radix_top_k, libraries["flashinfer_top_k"]),
    }
    for size in CLUSTER_SIZES if workload.columns >= LEAST_COLUMNS_FOR_A_CLUSTER else (1,):
        found[f"cluster of {size}"] = partial(cluster_top_k, libraries["flashinfer_clusters"], size)
    return found


def filtered_top_k(
    library: Library, logits: torch.Tensor, values: torch.Tensor | None, indices: torch.Tensor
) -> Callable[[], None]:
    sizes = *logits.shape, indices.shape[1]
    return partial(library.call, "filtered_top_k", logits, values, indices, *sizes)


def radix_top_k(
    library: Library, logits: torch.Tensor, values: torch.Tensor | None, indices: torch.Tensor
) -> Callable[[], None]:
    buffers = logits, values, indices, ints(logits, ROW_STATE_INTS)
    return partial(library.call, "radix_top_k", *buffers, *logits.shape, indices.shape[1])


def cluster_top_k(
    library: Library,
    size: int,
    logits: torch.Tensor,
    values: torch.Tensor | None,
    indices: torch.Tensor,
) -> Callable[[], None]:
    buffers = logits, values, indices, overflow_for(logits)
    return partial(library.call, "clustered_top_k", *buffers, *logits.shape, indices.shape[1], size)


@lru_cache(maxsize=1)
def overflow_for(logits: torch.Tensor) -> torch.Tensor:
    """It is four times the size of the logits, so every size of cluster shares one."""
    return ints(logits, *logits.shape, 4)


def own_softmax(library: Library, logits: torch.Tensor) -> torch.Tensor:
    probabilities = torch.empty_like(logits)
    library.call("softmax", logits, probabilities, *logits.shape)
    return probabilities


def draw(library: Library, softmax: Softmax, top_p: float, logits: torch.Tensor) -> Call:
    """Each call has a new seed, because the rounds of rejection, and so the time, depend on it."""
    tokens, seeds = ints(logits, len(logits), 1).long(), itertools.count()
    valid = logits.new_empty(len(logits), dtype=torch.bool)

    def call() -> torch.Tensor:
        library.call("draw", softmax(logits), tokens, valid, *logits.shape, top_p, next(seeds))
        return tokens

    return call


def draw_from_logits(library: Library, logits: torch.Tensor) -> Call:
    tokens, seeds = ints(logits, len(logits), 1).long(), itertools.count()

    def call() -> torch.Tensor:
        library.call("draw_from_logits", logits, tokens, *logits.shape, next(seeds))
        return tokens

    return call


def mask_first(
    library: Library, k: int, sampler: Callable[[torch.Tensor], Call], logits: torch.Tensor
) -> Call:
    masked, states = torch.empty_like(logits), ints(logits, ROW_STATE_INTS)
    draw_from_masked = sampler(masked)

    def call() -> torch.Tensor:
        library.call("mask_top_k", logits, masked, states, *logits.shape, k)
        return draw_from_masked()

    return call


def select_first(
    selector: Selector, k: int, sampler: Callable[[torch.Tensor], Call], logits: torch.Tensor
) -> Call:
    values, indices = logits.new_empty(len(logits), k), ints(logits, len(logits), k)
    select, draw_place = selector(logits, values, indices), sampler(values)

    def call() -> torch.Tensor:
        select()
        return indices.gather(1, draw_place())

    return call
