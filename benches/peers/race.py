"""Takes every mode of every peer through the workloads, and goes on past any that fails."""

import sys
from dataclasses import dataclass
from functools import partial

from . import cake, card, cub, flashinfer, pytorch, sglang, vllm
from .errors import BenchError
from .library import Library
from .mode import Mode
from .worker import Hang, Worker
from .workloads import Workload


@dataclass(frozen=True)
class Outcome:
    """A mode has either its microseconds or its fault."""

    peer: str
    mode: str
    result: float | BenchError


class Race:
    def __init__(self, worker: Worker, libraries: dict[str, Library]) -> None:
        self.worker, self.libraries = worker, libraries
        self.hung: set[tuple[str, str]] = set()

    def run(self, workload: Workload) -> list[Outcome]:
        modes = pytorch.modes(workload) + vllm.modes(workload)
        for compiled in (sglang.modes, cake.modes, flashinfer.modes, cub.modes):
            modes += compiled(workload, self.libraries)
        results = {mode: self.try_alone(workload, mode) for mode in modes}
        if tried := [(mode, once) for mode, once in results.items() if isinstance(once, float)]:
            try:
                timed = self.worker.do(partial(card.time_together, workload, tried))
            except BenchError as error:
                timed = [BenchError(f"while it was timed beside the others: {error}")] * len(tried)
            results.update(zip([mode for mode, _ in tried], timed, strict=True))
        outcomes = [Outcome(mode.peer, mode.name, result) for mode, result in results.items()]
        note(workload, outcomes)
        return outcomes

    def try_alone(self, workload: Workload, mode: Mode) -> float | BenchError:
        if (mode.peer, mode.name) in self.hung:
            return BenchError("left out, because it hung on an earlier workload")
        try:
            return self.worker.do(partial(card.try_alone, workload, mode))
        except BenchError as error:
            if isinstance(error, Hang):
                self.hung.add((mode.peer, mode.name))
            return error


def note(workload: Workload, outcomes: list[Outcome]) -> None:
    """Every mode's time goes out as progress, since the table has only the fastest."""
    for peer in dict.fromkeys(outcome.peer for outcome in outcomes):
        own = [
            f"{o.mode} {o.result:.1f}" if isinstance(o.result, float) else f"{o.mode} ({o.result})"
            for o in outcomes
            if o.peer == peer
        ]
        print(f"{workload.name}, {peer}: {'; '.join(own)}", file=sys.stderr, flush=True)
