"""The workloads of src/bin/wavepick/workloads/selection.rs that a peer can do."""

from dataclasses import dataclass

from .errors import BenchError

VOCABULARY = 151_936


@dataclass(frozen=True)
class Workload:
    """Top-k, or with a `top_p` a draw. Only a draw may have no `k`."""

    name: str
    rows: int
    columns: int
    k: int = 0
    top_p: float | None = None
    is_masked: bool = False


WORKLOADS = (
    Workload("topk-codebook", 1, 4096, k=50),
    Workload("topk-codebook-256", 1, 4096, k=256),
    Workload("topk-vocab", 1, VOCABULARY, k=50),
    Workload("topk-200k", 1, 200_000, k=40),
    Workload("topk-vocab-batch", 64, VOCABULARY, k=50),
    Workload("topk-sparse-10k", 24, 10_000, k=512),
    Workload("topk-sparse-100k", 24, 100_000, k=512),
    Workload("topk-sparse-100k-masked", 24, 100_000, k=512, is_masked=True),
    Workload("topk-sparse-1m", 24, 1_000_000, k=512),
    Workload("topk-sparse-1m-batch", 96, 1_000_000, k=512),
    Workload("topk-sparse-1m-masked", 96, 1_000_000, k=512, is_masked=True),
    Workload("topk-large-k", 64, 131_072, k=2048),
    Workload("topk-many-rows", 4096, 4096, k=32),
    Workload("topk-router", 16_384, 256, k=8),
    Workload("argmax-vocab", 1, VOCABULARY, k=1),
    Workload("argmax-verify", 6, 129_280, k=1),
    Workload("argmax-batch", 256, VOCABULARY, k=1),
    Workload("sample-codebook", 1, 4096, k=50, top_p=0.8),
    Workload("sample-top-k", 1, VOCABULARY, k=50, top_p=0.8),
    Workload("sample-top-k-no-promise", 1, VOCABULARY, k=50, top_p=0.8),
    Workload("sample-top-k-batch", 64, VOCABULARY, k=50, top_p=0.8),
    Workload("sample-plain", 1, VOCABULARY, top_p=1.0),
    Workload("sample-plain-batch", 64, VOCABULARY, top_p=1.0),
    Workload("sample-top-p", 1, VOCABULARY, top_p=0.9),
    Workload("sample-top-p-batch", 64, VOCABULARY, top_p=0.9),
)


def choose(words: list[str]) -> list[Workload]:
    """As in `wavepick bench`, a whole name chooses one workload, and the start of a name many."""
    names = [workload.name for workload in WORKLOADS]
    wanted: set[str] = set()
    for word in words or [""]:
        matches = [word] if word in names else [name for name in names if name.startswith(word)]
        if not matches:
            known = ", ".join(names)
            raise BenchError(f"no workload with a peer starts with {word}; there are: {known}")
        wanted.update(matches)
    return [workload for workload in WORKLOADS if workload.name in wanted]
