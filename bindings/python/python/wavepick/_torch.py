"""Torch's tensors, on one device and its current stream."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch.utils.dlpack import to_dlpack

from ._kinds import Kind
from ._results import Array

_NAMES = "float32", "float16", "bfloat16", "int32", "int64"
_TYPES = {name: getattr(torch, name) for name in _NAMES}
_KEPT_WORDS = 2**18


def random_seed(device: torch.device) -> torch.Tensor:
    """From torch's own generator, which moves on in a graph too."""
    return torch.randint(2**63 - 1, (1,), device=device)


class Torch(Kind):
    def __init__(self, device: Any) -> None:
        super().__init__()
        # A tensor's device has its number, where "cuda" has none.
        try:
            self.device = torch.empty(0, device=device).device
        except (AssertionError, RuntimeError) as error:
            raise ValueError(f"device is {device!r}, which torch cannot use: {error}") from None
        self._is_gpu = self.device.type == "cuda"
        # `new_empty` has fewer arguments to parse than `torch.empty`.
        self._makers = {
            name: torch.empty(0, dtype=dtype, device=self.device).new_empty
            for name, dtype in _TYPES.items()
        }
        self._kept: tuple[Array, int] | None = None

    def export(self, array: Array, name: str) -> object:
        if not isinstance(array, torch.Tensor):
            return super().export(array, name)
        if self._is_gpu and array.is_cpu and self._is_captured():
            raise ValueError(f"{name} is on the CPU, but must be on the GPU for a graph to read it")
        try:
            # `__dlpack__` would make the default stream wait, which ruins a capture.
            return to_dlpack(array.resolve_neg() if array.is_neg() else array)
        except (BufferError, RuntimeError) as error:
            raise TypeError(f"{name} is a tensor that DLPack does not give: {error}") from None

    def empty(self, sizes: tuple[int, ...], dtype: str) -> tuple[Array, int]:
        array = self._makers[dtype](sizes)
        return array, array.data_ptr()

    def scratch(self, words: int) -> tuple[Array, int]:
        # Calls on the default stream can share theirs: they are never captured, and each holds the
        # GIL through all its launches.
        if words > _KEPT_WORDS or self.stream() != 0:
            return super().scratch(words)
        self._kept = self._kept or super().scratch(_KEPT_WORDS)
        return self._kept

    def part(self, words: Array, first: int, sizes: Sequence[int], dtype: str) -> Array:
        part = words[first : first + math.prod(sizes) * _TYPES[dtype].itemsize // 4]
        part = part if dtype == "int32" else part.view(_TYPES[dtype])
        return part if len(sizes) == 1 else part.view(sizes)

    def stream(self) -> int:
        # As in Triton and Inductor: `current_stream()` takes microseconds to build its object.
        return int(torch._C._cuda_getCurrentRawStream(self.device.index))

    def seed_for_replays(self) -> Array | None:
        return random_seed(self.device) if self._is_gpu and self._is_captured() else None

    def _is_captured(self) -> bool:
        # The default stream never is.
        if self.stream() == 0:
            return False
        with torch.cuda.device(self.device):
            return bool(torch.cuda.is_current_stream_capturing())
