"""Times calls as src/bin/wavepick/workloads/timer.rs does: in graphs, back to back, between events."""

import itertools
import statistics

import torch

from .mode import Call

BATCH_MICROS, BUSY_MICROS = 2_000, 1_000_000
MOST_CALLS_A_BATCH = 200
LEAST_TIMED_BATCHES, MOST_TIMED_BATCHES = 5, 333


class Batch:
    """A graph of calls. The current stream must not be the default one."""

    def __init__(self, call: Call, calls: int) -> None:
        # The graph has only the addresses of the call's buffers, so the call must outlive it.
        self.call, self.calls = call, calls
        # A first call loads the kernels, which is better not done in a capture.
        call()
        torch.cuda.synchronize()
        self.graph = torch.cuda.CUDAGraph()
        self.graph.capture_begin()
        for _ in range(calls):
            self.answer = call()
        self.graph.capture_end()
        # No answer from before the graph ran may pass a check.
        self.answer.fill_(-1)

    @classmethod
    def filled(cls, call: Call, micros_once: float) -> "Batch":
        return cls(call, how_many(BATCH_MICROS, micros_once, 1, MOST_CALLS_A_BATCH))


def how_many(budget: float, each: float, least: int, most: int) -> int:
    return min(max(int(budget / max(each, 1)), least), most)


def replay(batches: list[Batch]) -> list[float]:
    """The microseconds of each batch. The card never waits for the host between them."""
    events = [torch.cuda.Event(enable_timing=True) for _ in range(len(batches) + 1)]
    events[0].record()
    for batch, event in zip(batches, events[1:], strict=True):
        batch.graph.replay()
        event.record()
    torch.cuda.synchronize()
    return [1000 * start.elapsed_time(end) for start, end in itertools.pairwise(events)]


def medians(batches: list[Batch]) -> list[float]:
    """The microseconds of a call in each batch. They share a second, and its last third counts."""
    # A graph's first replay also uploads it.
    replay(batches)
    turns = how_many(BUSY_MICROS / 3, sum(replay(batches)), LEAST_TIMED_BATCHES, MOST_TIMED_BATCHES)
    warm_up = batches * (2 * turns)
    times = replay(warm_up + [batch for batch in batches for _ in range(turns)])[len(warm_up) :]
    return [
        statistics.median(times[place * turns : (place + 1) * turns]) / batch.calls
        for place, batch in enumerate(batches)
    ]
