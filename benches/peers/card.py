"""All the work that touches the card. It runs in the worker."""

import functools

import torch

from .answers import WrongAnswer, check
from .errors import BenchError
from .inputs import make_logits
from .mode import Mode
from .timing import Batch, medians, replay
from .workloads import Workload

CHECKED_DRAWS = 8


def describe() -> tuple[str, str]:
    """The card's name, and its architecture as nvcc spells it."""
    if not torch.cuda.is_available():
        raise BenchError("PyTorch finds no NVIDIA GPU; --build-only needs none")
    major, minor = torch.cuda.get_device_capability()
    return torch.cuda.get_device_name(), f"sm_{major}{minor}"


@functools.cache
def leave_default_stream() -> None:
    torch.cuda.set_stream(torch.cuda.Stream())


@functools.lru_cache(maxsize=1)
def resident_logits(workload: Workload) -> torch.Tensor:
    leave_default_stream()
    # The last workload's graphs still hold their memory.
    torch.cuda.empty_cache()
    return make_logits(workload, "cuda")


def try_alone(workload: Workload, mode: Mode) -> float:
    """Checks a mode, in a graph and out of one, and gives the rough microseconds of a call."""
    logits = resident_logits(workload)
    call = mode.prepare(logits)
    for _ in range(1 if workload.top_p is None else CHECKED_DRAWS):
        check(workload, logits, call())
    batch = Batch(call, 1)
    micros = min(replay([batch] * 3))
    check(workload, logits, batch.answer)
    return micros


def time_together(workload: Workload, tried: list[tuple[Mode, float]]) -> list[float | BenchError]:
    """Times modes that worked alone, and checks the last answer of each."""
    logits = resident_logits(workload)
    batches = [Batch.filled(mode.prepare(logits), micros) for mode, micros in tried]
    outcomes: list[float | BenchError] = []
    for batch, micros in zip(batches, medians(batches), strict=True):
        try:
            check(workload, logits, batch.answer)
            outcomes.append(micros)
        except WrongAnswer as fault:
            # A traceback would keep the graphs until the collector ran, perhaps in a capture.
            outcomes.append(fault.with_traceback(None))
    return outcomes
