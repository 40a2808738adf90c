"""PyTorch's modes, from its eager operators."""

from functools import partial

import torch

from .mode import Call, Mode
from .workloads import Workload

PEER = "PyTorch"


def modes(workload: Workload) -> list[Mode]:
    if workload.top_p is None and workload.k == 1:
        return [Mode(PEER, "argmax", argmax), Mode(PEER, "max", maximum)]
    if workload.top_p is None:
        return [Mode(PEER, "topk", partial(top_k, workload.k))]
    if workload.top_p == 1 and not workload.k:
        return [Mode(PEER, "Gumbel race", gumbel_race)]
    name = "topk and draw" if workload.k else "sort and draw"
    return [Mode(PEER, name, partial(filtered_draw, workload.k, workload.top_p))]


def argmax(logits: torch.Tensor) -> Call:
    return lambda: logits.argmax(dim=1, keepdim=True)


def maximum(logits: torch.Tensor) -> Call:
    return lambda: logits.max(dim=1, keepdim=True).indices


def top_k(k: int, logits: torch.Tensor) -> Call:
    return lambda: logits.topk(k, dim=1, sorted=False).indices


def gumbel_race(logits: torch.Tensor) -> Call:
    """This is `multinomial`'s own race, without its checks or a softmax before it."""
    noise = torch.empty_like(logits)
    return lambda: (logits - noise.exponential_().log_()).argmax(dim=1, keepdim=True)


def filtered_draw(k: int, top_p: float, logits: torch.Tensor) -> Call:
    """Two searches of the running mass, which spare a mask and a second pass over the row."""
    bar = logits.new_full((len(logits), 1), top_p)

    def call() -> torch.Tensor:
        values, order = logits.topk(k, dim=1) if k else logits.sort(dim=1, descending=True)
        running_mass = values.softmax(dim=1).cumsum(dim=1)
        kept_mass = running_mass.gather(1, torch.searchsorted(running_mass, bar))
        return order.gather(1, torch.searchsorted(running_mass, torch.rand_like(bar) * kept_mass))

    return call
