"""What the peers have in common."""

from collections.abc import Callable
from dataclasses import dataclass

import torch

# Queues one call's work, and gives the tensor that will hold its indices or tokens.
Call = Callable[[], torch.Tensor]
# Binds a top-k to its logits, values and indices. With no values, it need not write them.
Selector = Callable[[torch.Tensor, torch.Tensor | None, torch.Tensor], Callable[[], None]]
# Queues a softmax of the logits, and gives the probabilities.
Softmax = Callable[[torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class Mode:
    """One way for a peer to do a workload. `prepare` takes the logits, and must pickle."""

    peer: str
    name: str
    prepare: Callable[[torch.Tensor], Call]


def ints(logits: torch.Tensor, *shape: int) -> torch.Tensor:
    """Zeros on the same device as the logits."""
    return logits.new_zeros(shape, dtype=torch.int32)


def giving(answer: torch.Tensor, launch: Callable[[], None]) -> Call:
    def call() -> torch.Tensor:
        launch()
        return answer

    return call


def indices_alone(selector: Selector, k: int, logits: torch.Tensor) -> Call:
    indices = ints(logits, len(logits), k)
    return giving(indices, selector(logits, None, indices))
