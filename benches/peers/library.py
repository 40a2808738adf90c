"""Calls the entry points of a compiled library on PyTorch's tensors and stream."""

import ctypes
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import torch

from .errors import BenchError

Argument: TypeAlias = torch.Tensor | int | float | None


@dataclass(frozen=True)
class Library:
    """A library that could not be built keeps the reason, and fails with it when called."""

    built: Path | BenchError

    def call(self, entry_point: str, *arguments: Argument) -> None:
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        status = self.loaded()[entry_point](*map(to_c, arguments), stream)
        if status != 0:
            raise BenchError(f"{entry_point}: {self.loaded().error_text(status).decode()}")

    def origin(self) -> str:
        return str(self.loaded().origin().decode())

    def loaded(self) -> ctypes.CDLL:
        if isinstance(self.built, BenchError):
            raise self.built
        return load(self.built)


@functools.cache
def load(path: Path) -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(path))
    except OSError as error:
        raise BenchError(str(error)) from None
    library.error_text.restype = library.origin.restype = ctypes.c_char_p
    return library


def to_c(argument: Argument) -> ctypes.c_int | ctypes.c_float | ctypes.c_void_p:
    if isinstance(argument, int):
        return ctypes.c_int(argument)
    if isinstance(argument, float):
        return ctypes.c_float(argument)
    return ctypes.c_void_p(None if argument is None else argument.data_ptr())
