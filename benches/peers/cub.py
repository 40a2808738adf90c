"""CUB's modes, for top-k and argmax."""

from collections.abc import Callable
from functools import partial

import torch

from .library import Library
from .mode import Call, Mode, Selector, giving, indices_alone, ints
from .workloads import Workload

PEER = "CUB"
# The bounds on a row that cuda/cub_top_k.cu is compiled for.
BLOCK_BOUNDS, CLUSTER_BOUND = (256, 4096), 1 << 21
SCRATCH_BYTES = 16 << 20


def modes(workload: Workload, libraries: dict[str, Library]) -> list[Mode]:
    if workload.top_p is not None:
        return []
    found = [
        Mode(PEER, name, partial(indices_alone, selector, workload.k))
        for name, selector in selectors(workload, libraries).items()
    ]
    if workload.k == 1 and workload.rows == 1:
        found.append(Mode(PEER, "argmax", partial(row_argmax, libraries["cub_argmax"])))
    elif workload.k == 1:
        found.append(Mode(PEER, "argmax", partial(segmented_argmax, libraries["cub_argmax"])))
    return found


def selectors(workload: Workload, libraries: dict[str, Library]) -> dict[str, Selector]:
    library = libraries["cub_top_k"]
    found: dict[str, Selector] = {}
    if bounds := [bound for bound in BLOCK_BOUNDS if workload.columns <= bound]:
        found["block top-k"] = partial(batched_top_k, library, min(bounds))
    found["cluster top-k"] = partial(batched_top_k, library, CLUSTER_BOUND)
    if workload.rows == 1:
        found["device top-k"] = partial(row_top_k, library)
    return found


def scratch(logits: torch.Tensor) -> tuple[torch.Tensor, int]:
    return logits.new_empty(SCRATCH_BYTES, dtype=torch.uint8), SCRATCH_BYTES


def top_k_buffers(
    logits: torch.Tensor, values: torch.Tensor | None, indices: torch.Tensor
) -> tuple[torch.Tensor | int, ...]:
    """CUB always writes the values."""
    written = logits.new_empty(indices.shape) if values is None else values
    return logits, written, indices, *scratch(logits)


def batched_top_k(
    library: Library,
    bound: int,
    logits: torch.Tensor,
    values: torch.Tensor | None,
    indices: torch.Tensor,
) -> Callable[[], None]:
    buffers = top_k_buffers(logits, values, indices)
    return partial(library.call, "batched_top_k", *buffers, *logits.shape, indices.shape[1], bound)


def row_top_k(
    library: Library, logits: torch.Tensor, values: torch.Tensor | None, indices: torch.Tensor
) -> Callable[[], None]:
    buffers = top_k_buffers(logits, values, indices)
    return partial(library.call, "row_top_k", *buffers, logits.shape[1], indices.shape[1])


def row_argmax(library: Library, logits: torch.Tensor) -> Call:
    index = ints(logits, 1, 1)
    buffers = top_k_buffers(logits, None, index)
    return giving(index, partial(library.call, "row_argmax", *buffers, logits.shape[1]))


def segmented_argmax(library: Library, logits: torch.Tensor) -> Call:
    rows, columns = logits.shape
    starts = torch.arange(rows + 1, dtype=torch.int32, device=logits.device) * columns
    # Each pair is an index, and then the bits of its value.
    pairs = ints(logits, rows, 2)
    buffers = logits, starts, pairs, *scratch(logits)
    return giving(pairs[:, :1], partial(library.call, "segmented_argmax", *buffers, rows))
