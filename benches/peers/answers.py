"""Checks an answer against the operation's definition, so that no peer judges itself."""

import torch

from .errors import BenchError
from .workloads import Workload

# The peers sum their probabilities in f32.
MASS_TOLERANCE = 1e-4


class WrongAnswer(BenchError):
    """A peer ran, and its answer is not one that the operation allows."""


def check(workload: Workload, logits: torch.Tensor, answer: torch.Tensor) -> None:
    """An answer has k indices, or one token, for each row."""
    width = workload.k if workload.top_p is None else 1
    if answer.shape != (workload.rows, width):
        raise WrongAnswer(f"the answer has the shape {tuple(answer.shape)}")
    require((answer >= 0) & (answer < workload.columns), "an index is outside its row")
    if workload.top_p is None:
        check_top_k(logits, answer.long())
    else:
        check_draw(logits, answer.long(), workload.k or workload.columns, workload.top_p)


def check_top_k(logits: torch.Tensor, indices: torch.Tensor) -> None:
    """Distinct indices have the true values when they leave out none above their least."""
    require(indices.sort(dim=1).values.diff(dim=1) != 0, "an index comes twice")
    values = logits.gather(1, indices)
    least = values.amin(dim=1, keepdim=True)
    is_complete = (logits > least).sum(dim=1) == (values > least).sum(dim=1)
    require(is_complete, "a greater value is left out")


def check_draw(logits: torch.Tensor, tokens: torch.Tensor, k: int, top_p: float) -> None:
    """Top-p measures against what top-k kept, and the token that crosses it stays."""
    kept = logits.sort(dim=1, descending=True).values[:, :k]
    drawn = logits.gather(1, tokens)
    require(drawn >= kept[:, -1:], "a token is outside the top k")
    mass_above = (kept.double().softmax(dim=1) * (kept > drawn)).sum(dim=1)
    require(mass_above < top_p + MASS_TOLERANCE, "a token is outside the top p")


def require(holds: torch.Tensor, fault: str) -> None:
    if not holds.all():
        raise WrongAnswer(fault)
