"""Lays the times out as Markdown."""

import statistics

from .answers import WrongAnswer
from .race import Outcome
from .wavepick import Times
from .workloads import Workload

WORDS = ("workload", "shape", "peer", "mode")


def report(own: list[Times], outcomes: dict[Workload, list[Outcome]]) -> str:
    headings = ["workload", "shape", *(times.name for times in own), "fastest peer", "peer"]
    headings += [*(f"peer / {times.name}" for times in own), "mode"]
    ratios: dict[str, dict[str, float]] = {times.name: {} for times in own}
    lines = []
    for workload, found in outcomes.items():
        name = workload.name
        cells = [f"`{name}`", shape(workload), *(f"{times.micros[name]:.1f}" for times in own)]
        if best := fastest(found):
            micros, peer, mode = best
            cells += [f"{micros:.1f}", peer]
            for times in own:
                ratios[times.name][name] = micros / times.micros[name]
                cells.append(f"{ratios[times.name][name]:.2f}")
            cells.append(mode)
        lines.append(cells + [""] * (len(headings) - len(cells)))
    scores = [score(backend, found) for backend, found in ratios.items() if found]
    return "\n".join([*markdown(headings, lines), "", *scores, *faults(outcomes)])


def shape(workload: Workload) -> str:
    words = [f"{workload.rows:,} × {workload.columns:,}"]
    words += [f"k {workload.k:,}"] if workload.k > 1 else []
    words += [f"p {workload.top_p}"] if workload.top_p not in (None, 1) else []
    return ", ".join(words + (["masked"] if workload.is_masked else []))


def fastest(outcomes: list[Outcome]) -> tuple[float, str, str] | None:
    times = [(o.result, o.peer, o.mode) for o in outcomes if isinstance(o.result, float)]
    return min(times, default=None)


def score(backend: str, ratios: dict[str, float]) -> str:
    mean = statistics.geometric_mean(ratios.values())
    losses = [name for name, ratio in ratios.items() if ratio <= 1]
    return (
        f"- {backend} is {mean:.2f} times as fast as the fastest peer in the geometric mean. "
        f"It is ahead on {len(ratios) - len(losses)} of {len(ratios)}, and behind on {len(losses)}"
        + (f": {', '.join(losses)}." if losses else ".")
    )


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


def markdown(headings: list[str], lines: list[list[str]]) -> list[str]:
    """Words go to the left, and figures to the right."""
    columns = []
    for heading, *cells in zip(headings, *lines, strict=True):
        width = max(map(len, [heading, *cells]))
        pad, end = (str.ljust, "-") if heading in WORDS else (str.rjust, ":")
        columns.append([pad(cell, width) for cell in [heading, end.rjust(width, "-"), *cells]])
    return [f"| {' | '.join(cells)} |" for cells in zip(*columns, strict=True)]
