"""Lays the times out as Markdown."""

import statistics

from .answers import WrongAnswer
from .race import PEERS, Outcome
from .wavepick import Times
from .workloads import Workload

HEADINGS = ["workload", "shape", "wavepick", *PEERS, "peer / wavepick", "fastest peer"]


def report(own: Times, outcomes: dict[Workload, list[Outcome]]) -> str:
    lines, ratios = [], []
    for workload, found in outcomes.items():
        micros = own.micros[workload.name]
        cells = [workload.name, f"{workload.rows} × {workload.columns}", f"{micros:.1f}"]
        cells += [peer_cell([o for o in found if o.peer == peer]) for peer in PEERS]
        if best := fastest(found):
            ratios.append(best[0] / micros)
            lines.append([*cells, f"{ratios[-1]:.2f}", best[1]])
        else:
            lines.append([*cells, "", ""])
    notes = faults(outcomes)
    if ratios:
        mean = f"{statistics.geometric_mean(ratios):.2f} over {len(ratios)} of {len(lines)}"
        notes.append(f"- geometric mean of peer / wavepick: {mean}; above 1, wavepick is faster")
    return "\n".join([*markdown(lines), "", *notes])


def fastest(outcomes: list[Outcome]) -> tuple[float, str] | None:
    times = [(o.result, f"{o.peer}: {o.mode}") for o in outcomes if isinstance(o.result, float)]
    return min(times, default=None)


def peer_cell(outcomes: list[Outcome]) -> str:
    if best := fastest(outcomes):
        return f"{best[0]:.1f}"
    if any(isinstance(outcome.result, WrongAnswer) for outcome in outcomes):
        return "wrong"
    return "failed" if outcomes else ""


def faults(outcomes: dict[Workload, list[Outcome]]) -> list[str]:
    """A line for each way in which a mode went wrong, with the workloads where it did."""
    places: dict[str, list[str]] = {}
    for workload, found in outcomes.items():
        for outcome in found:
            if not isinstance(outcome.result, float):
                verdict = "was wrong" if isinstance(outcome.result, WrongAnswer) else "failed"
                fault = f"{outcome.peer}: {outcome.mode} {verdict} ({outcome.result})"
                places.setdefault(fault, []).append(workload.name)
    return [f"- {fault} on {', '.join(names)}" for fault, names in places.items()]


def markdown(lines: list[list[str]]) -> list[str]:
    """The first and last columns hold words, and the rest hold figures."""
    widths = [max(map(len, column)) for column in zip(HEADINGS, *lines, strict=True)]

    def join(cells: list[str]) -> str:
        figures = map(str.rjust, cells[1:-1], widths[1:-1])
        padded = [cells[0].ljust(widths[0]), *figures, cells[-1].ljust(widths[-1])]
        return f"| {' | '.join(padded)} |"

    rule = ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:-1]), "-" * widths[-1]]
    return [join(cells) for cells in [HEADINGS, rule, *lines]]
