"""What the native part asks of the caller's array library."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._results import Array

# DLPack's device types for the CPU, and for CUDA's and ROCm's pinned memory.
_ON_HOST = (1, 3, 11)


def is_tensor(array: object) -> bool:
    """Whether it is torch's. A program that has not imported torch has none."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def is_traced(array: object) -> bool:
    """Whether `torch.compile` is tracing the call that got it."""
    torch = sys.modules.get("torch")
    return torch is not None and torch.compiler.is_compiling() and isinstance(array, torch.Tensor)


class Kind:
    """Results on the host: NumPy's, or those of the library whose namespace this is."""

    def __init__(self, namespace: Any = None) -> None:
        self._namespace = namespace

    def export(self, array: Array, name: str) -> object:
        """Something to take by DLPack, with no wait for a device."""
        if isinstance(array, np.ndarray):
            return array
        if is_tensor(array):
            return kind_of(array).export(array, name)
        if hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] in _ON_HOST:
            return array
        kind = type(array).__name__
        raise TypeError(f"{name} is a {kind}, but must be a torch tensor, or an array on the CPU")

    def dense(self, array: Array) -> Array:
        """A contiguous copy."""
        if is_tensor(array):
            return array.clone(memory_format=sys.modules["torch"].contiguous_format)
        return np.array(np.from_dlpack(array), order="C")

    def empty(self, sizes: tuple[int, ...], dtype: str) -> tuple[Array, int]:
        """A dense array, and its address."""
        if dtype == "bfloat16":
            raise TypeError("logits is bfloat16, whose values need a torch tensor to hold them")
        array = np.empty(sizes, dtype)
        return array, array.ctypes.data

    def scratch(self, words: int) -> tuple[Array, int]:
        """The same for a call's working memory, of at least this size."""
        return self.empty((words,), "int32")

    def part(self, words: Array, first: int, sizes: Sequence[int], dtype: str) -> Array:
        """A view of an int32 array's memory, from one of its words."""
        return np.ndarray(sizes, dtype, words, 4 * first)

    def stream(self) -> int:
        """The device's current stream."""
        return 0

    def seed_for_replays(self) -> Array | None:
        """While a graph is being captured, a seed that is new at each replay."""
        return None

    def results(self, arrays: Sequence[Array | None]) -> Sequence[Any]:
        if self._namespace is None:
            return arrays
        return [None if array is None else self._namespace.asarray(array) for array in arrays]


NUMPY = Kind()
_by_device: dict[object, Kind] = {}


def kind_of(logits: Array) -> Kind:
    if is_tensor(logits):
        return _by_device.get(logits.device) or on_device(logits.device)
    if isinstance(logits, np.ndarray) or not hasattr(logits, "__array_namespace__"):
        return NUMPY
    return Kind(logits.__array_namespace__())


def on_device(device: object) -> Kind:
    """Torch's, on a device or what names one."""
    from ._torch import Torch

    kind = Torch(device)
    return _by_device.setdefault(kind.device, kind)
