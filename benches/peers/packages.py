"""Finds files in the installed packages, which are never imported."""

import importlib.metadata
from pathlib import Path

from .errors import BenchError


def installed(package: str, path: str) -> Path:
    return Path(str(distribution(package).locate_file(path)))


def version(package: str) -> str:
    return distribution(package).version


def distribution(package: str) -> importlib.metadata.Distribution:
    try:
        return importlib.metadata.distribution(package)
    except importlib.metadata.PackageNotFoundError:
        raise BenchError(f"{package} is not installed; see benches/peers/README.md") from None
