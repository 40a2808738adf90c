"""SGLang's modes: its top-k v2, argmax, softmax and draw, whatever its heuristics would choose."""

import itertools
from collections.abc import Callable
from functools import partial

import torch

from .library import Library
from .mode import Call, Mode, Softmax, giving, ints
from .workloads import VOCABULARY, Workload

PEER = "SGLang"
# SGLang keeps a row up to this long in one block's registers, and has so many clusters in its pool.
LONGEST_IN_A_BLOCK, POOL_CLUSTERS = 16_384, 30
# What cuda/sglang_sampling.cu is compiled for: blocks and threads by columns, and a draw's blocks.
SOFTMAX_SHAPES = {
    4096: ((1, 256), (1, 512), (4, 256)),
    VOCABULARY: ((4, 512), (8, 256), (8, 512), (10, 512), (15, 256), (16, 512)),
}
DRAW_CLUSTERS = (8, 13, 15)


def modes(workload: Workload, libraries: dict[str, Library]) -> list[Mode]:
    ways: dict[str, Callable[[torch.Tensor], Call]] = {}
    if workload.top_p is None:
        library, k = libraries["sglang_top_k"], workload.k
        ways["block"] = partial(top_k, library, "block_top_k", k, ())
        if workload.columns > LONGEST_IN_A_BLOCK:
            for size in (8, 16):
                ways[f"cluster of {size}"] = partial(top_k, library, "cluster_top_k", k, (size,))
            if workload.rows > POOL_CLUSTERS:
                ways["pool"] = partial(pool_top_k, library, k)
        if k == 1:
            ways["argmax"] = partial(argmax, libraries["sglang_argmax"])
    elif workload.top_p == 1 and not workload.k:
        for size in DRAW_CLUSTERS:
            ways[f"draw in {size} blocks"] = partial(draw, libraries["sglang_sampling"], size)
    return [Mode(PEER, name, prepare) for name, prepare in ways.items()]


def softmaxes(workload: Workload, libraries: dict[str, Library]) -> dict[str, Softmax]:
    """For the peers that take probabilities."""
    library = libraries["sglang_sampling"]
    return {
        f"softmax in {blocks} × {threads}": partial(softmax, library, blocks, threads)
        for blocks, threads in SOFTMAX_SHAPES.get(workload.columns, ())
    }


def top_k(
    library: Library, entry_point: str, k: int, cluster: tuple[int, ...], logits: torch.Tensor
) -> Call:
    rows, columns = logits.shape
    indices = ints(logits, rows, k)
    buffers = logits, ints(logits, rows) + columns, indices
    return giving(indices, partial(library.call, entry_point, *buffers, rows, columns, k, *cluster))


def pool_top_k(library: Library, k: int, logits: torch.Tensor) -> Call:
    """The plan is not timed, as it depends only on the lengths of the rows."""
    rows, columns = logits.shape
    indices = ints(logits, rows, k)
    # The length above which a row is the pool's, and the count of those. Then each, and its length.
    plan = indices.new_tensor([(0, rows), *((row, columns) for row in range(rows))])
    buffers = logits, plan, indices
    return giving(indices, partial(library.call, "pool_top_k", *buffers, rows, columns, k))


def argmax(library: Library, logits: torch.Tensor) -> Call:
    indices = ints(logits, len(logits), 1)
    buffers = logits, indices, ints(logits, len(logits)).long()
    cores = torch.cuda.get_device_properties(logits.device).multi_processor_count
    return giving(indices, partial(library.call, "argmax", *buffers, *logits.shape, cores))


def softmax(library: Library, blocks: int, threads: int, logits: torch.Tensor) -> torch.Tensor:
    probabilities = torch.empty_like(logits)
    library.call("softmax", logits, probabilities, *logits.shape, blocks, threads)
    return probabilities


def draw(library: Library, blocks: int, logits: torch.Tensor) -> Call:
    rows, columns = logits.shape
    tokens, seeds = ints(logits, rows, 1).long(), itertools.count()
    top_ks = ints(logits, rows) + columns
    buffers = logits, torch.empty_like(logits), top_ks, logits.new_empty(rows), tokens
    launch = partial(library.call, "draw", *buffers, rows, columns, blocks)
    return giving(tokens, lambda: launch(next(seeds)))
