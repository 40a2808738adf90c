"""Gets wavepick's own times, from `wavepick bench --json`."""

import json
import subprocess
from dataclasses import dataclass

from .errors import BenchError
from .workloads import Workload


@dataclass(frozen=True)
class Times:
    backend: str
    device: str
    micros: dict[str, float]


def run(program: str, backend: str, device: str | None, workloads: list[Workload]) -> Times:
    command = [program, "bench", "--json", f"--backend={backend}"]
    command += [] if device is None else [f"--device={device}"]
    command += [workload.name for workload in workloads]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        raise BenchError(f"{program} bench ended with status {done.returncode}")
    return parse(done.stdout, f"the output of {program}", backend, workloads)


def parse(lines: bytes, source: str, backend: str, workloads: list[Workload]) -> Times:
    try:
        records = [json.loads(line) for line in lines.splitlines() if line.strip()]
        wanted = [r for r in records if (r["suite"], r["backend"]) == ("workloads", backend)]
        micros = {record["workload"]: float(record["median_us"]) for record in wanted}
        devices = sorted({record["device"] for record in wanted})
    except (ValueError, KeyError, TypeError):
        raise BenchError(f"{source} is not what `wavepick bench --json` prints") from None
    for workload in workloads:
        if not micros.get(workload.name, 0) > 0:
            raise BenchError(f"{source} has no time for {workload.name} on {backend}")
    if len(devices) > 1:
        raise BenchError(f"{source} has times from several devices: {', '.join(devices)}")
    return Times(backend, devices[0], micros)
