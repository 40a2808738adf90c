"""A whole run: the card, the libraries, wavepick, the peers and the table."""

import contextlib
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch

from . import card, table, vllm
from .build import build_all
from .errors import BenchError
from .library import Library
from .race import Race
from .wavepick import Times
from .worker import Worker
from .workloads import Workload


def compare(
    workloads: list[Workload],
    time_wavepick: Callable[[], list[Times]],
    folder: Path,
    nvcc: str | None,
) -> None:
    worker = Worker()
    try:
        card_name, arch = worker.do(card.describe)
        # wavepick gets the card to itself.
        worker.stop()
        own = time_wavepick()
        libraries = {name: Library(built) for name, built in build_all(arch, folder, nvcc).items()}
        race, start = Race(worker, libraries), time.monotonic()
        outcomes = {workload: race.run(workload) for workload in workloads}
        print(f"the peers took {time.monotonic() - start:.0f} s", file=sys.stderr, flush=True)

        print(table.report(own, outcomes))
        print("- times are microseconds a call; above a ratio of 1, wavepick is faster")
        print(f"- the peers ran on {card_name}, with PyTorch {torch.__version__}")
        for times in own:
            doubt = "" if card_name in times.device else ", so its ratios may mean nothing"
            print(f"- {times.name} ran on {times.device}{doubt}")
        origins = {name: library.origin for name, library in libraries.items()}
        for name, origin in {**origins, "vllm": vllm.origin}.items():
            # A peer that does not load is already among the faults.
            with contextlib.suppress(BenchError):
                print(f"- {name}: {worker.do(origin)}")
    finally:
        worker.stop()
