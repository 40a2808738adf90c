"""A whole run: the card, the libraries, wavepick, the peers and the table."""

import contextlib
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch

from . import card, table
from .build import LIBRARIES, build
from .errors import BenchError
from .library import Library
from .race import Race
from .wavepick import Times
from .worker import Worker
from .workloads import Workload


def compare(
    workloads: list[Workload], time_wavepick: Callable[[], Times], folder: Path, nvcc: str | None
) -> None:
    worker = Worker()
    try:
        card_name, arch = worker.do(card.describe)
        # wavepick gets the card to itself.
        worker.stop()
        own = time_wavepick()
        libraries = {name: built_library(name, arch, folder, nvcc) for name in LIBRARIES}
        race, start = Race(worker, libraries), time.monotonic()
        outcomes = {workload: race.run(workload) for workload in workloads}
        print(f"the peers took {time.monotonic() - start:.0f} s", file=sys.stderr, flush=True)

        print(table.report(own, outcomes))
        print(f"- microseconds a call; wavepick ran through {own.backend} on {own.device}")
        print(f"- the peers ran on {card_name}, with PyTorch {torch.__version__}")
        if own.device != card_name:
            print("- the two devices have different names, so the ratios may mean nothing")
        for name, library in libraries.items():
            # A library that does not load is already among the faults.
            with contextlib.suppress(BenchError):
                print(f"- {name}: {worker.do(library.origin)}")
    finally:
        worker.stop()


def built_library(name: str, arch: str, folder: Path, nvcc: str | None) -> Library:
    try:
        return Library(build(name, arch, folder, nvcc))
    except BenchError as error:
        print(f"warning: {error}", file=sys.stderr, flush=True)
        return Library(BenchError(f"{name} is not built"))
