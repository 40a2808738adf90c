from typing import Any, TypeAlias, final

from ._kinds import Kind
from ._results import Array

__all__ = ["Slots", "array_settings", "sample", "top_k"]

_Masks: TypeAlias = tuple[Array | None, Array | None]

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
def sample(
    kind: Kind,
    logits: Array,
    shared: dict[str, Any],
    arrays: list[tuple[str, Array, bool]],
    masks: _Masks,
    count_kept: bool,
) -> list[Array | None]: ...

@final
class Slots:
    def __new__(
        cls, kind: Kind, slots: int, capacity: tuple[int, int, int], log_probs: int | None
    ) -> Slots: ...
    def write(self, slot: int, settings: dict[str, Any]) -> None: ...
    def write_settings(self, slot: int, settings: dict[str, Any]) -> None: ...
    def append(self, slot: int, added: list[int]) -> None: ...
    def truncate(self, slot: int, length: int) -> None: ...
    def fork(self, slot: int, to: int, stream: int) -> None: ...
    def clear(self, slot: int) -> None: ...
    def read(self, slot: int) -> tuple[int, list[int], int, int, int | None, int | None, int]: ...
    def step(
        self, kind: Kind, logits: Array, slot_map: Array | None, masks: _Masks, count_kept: bool
    ) -> list[Array | None]: ...
