from typing import Any, TypeAlias, final

from ._eager import Split
from ._kinds import Kind
from ._results import Array

__all__ = [
    "Head",
    "Markov",
    "Slots",
    "array_settings",
    "paged_top_k",
    "sample",
    "score",
    "shard_top_k",
    "top_k",
]

_Beside: TypeAlias = tuple[
    Array | None, Array | None, Array | None, Array | None, Array | None, int | None
]

def array_settings() -> list[tuple[str, bool, bool]]: ...
def top_k(
    kind: Kind,
    logits: Array,
    k: int,
    switches: tuple[bool, bool, bool],
    ranges: tuple[Array | None, Array | None, Array | None],
    sequences: tuple[int, int],
    out: Array | None,
) -> tuple[Array | None, Array]: ...
def paged_top_k(
    kind: Kind,
    logits: Array,
    k: int,
    switches: tuple[bool, bool],
    ranges: tuple[Array | None, Array | None, Array | None],
    sequences: tuple[int, int],
    pages: tuple[Array, Array | None, int, int],
) -> list[Array]: ...
def sample(
    kind: Kind,
    logits: Array,
    shared: dict[str, Any],
    arrays: list[tuple[str, Array, bool]],
    beside: _Beside,
    count_kept: bool,
    split: Split | None,
) -> list[Array | None]: ...
def shard_top_k(kind: Kind, logits: Array, k: int, largest: bool, split: Split) -> list[Array]: ...
def score(
    kind: Kind, logits: Array, ids: Array, factors: tuple[float, float, float], order: str
) -> list[Array]: ...

@final
class Head:
    def __new__(cls, kind: Kind, weights: Array, format: str | None, products: str) -> Head: ...
    def describe(self) -> tuple[int, int, str]: ...
    def logits(self, kind: Kind, hidden: Array) -> Array: ...

@final
class Markov:
    def __new__(cls, kind: Kind, embeddings: Array, weights: Array) -> Markov: ...
    def draft(
        self, kind: Kind, logits: Array, first_token: Array, noise: tuple[Slots, int] | None
    ) -> list[Array]: ...

@final
class Slots:
    def __new__(
        cls, kind: Kind, slots: int, capacity: tuple[int, int, int, int], log_probs: int | None
    ) -> Slots: ...
    def write(self, slot: int, settings: dict[str, Any]) -> None: ...
    def write_settings(self, slot: int, settings: dict[str, Any]) -> None: ...
    def append(self, slot: int, added: list[int]) -> None: ...
    def truncate(self, slot: int, length: int) -> None: ...
    def fork(self, slot: int, to: int, stream: int) -> None: ...
    def clear(self, slot: int) -> None: ...
    def read(
        self, slot: int
    ) -> tuple[int, list[int], int, int, int | None, int | None, int, float | None]: ...
    def step(
        self,
        kind: Kind,
        logits: Array,
        slot_map: Array | None,
        beside: _Beside,
        count_kept: bool,
        extras: tuple[tuple[Array, Array | None, Array | None] | None, Split | None],
    ) -> list[Array | None]: ...
