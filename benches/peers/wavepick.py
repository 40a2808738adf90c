"""Gets wavepick's own times, from `wavepick bench --json`."""

import json
import subprocess
from dataclasses import dataclass

from .errors import BenchError
from .workloads import Workload

# Each backend, and its name in the table. HIP's kernels meet the peers through CUDA.
BACKENDS = {"wgpu": "WGSL", "cuda": "HIP"}


@dataclass(frozen=True)
class Times:
    """One backend's."""

    name: str
    device: str
    micros: dict[str, float]


def run(program: str, backend: str, device: str | None, workloads: list[Workload]) -> Times:
    command = [program, "bench", "--json", f"--backend={backend}"]
    command += [] if device is None else [f"--device={device}"]
    command += [workload.name for workload in workloads]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        raise BenchError(f"{program} bench ended with status {done.returncode}")
    return parse(done.stdout, f"the output of {program}", [backend], workloads)[0]


def parse(lines: bytes, source: str, backends: list[str], workloads: list[Workload]) -> list[Times]:
    """With no `backends`, it takes those that the lines have."""
    micros: dict[str, dict[str, float]] = {backend: {} for backend in BACKENDS}
    devices: dict[str, set[str]] = {backend: set() for backend in BACKENDS}
    try:
        for record in map(json.loads, filter(bytes.strip, lines.splitlines())):
            if record["suite"] == "workloads" and (backend := record["backend"]) in BACKENDS:
                micros[backend][record["workload"]] = float(record["median_us"])
                devices[backend].add(str(record["device"]))
    except (ValueError, KeyError, TypeError):
        raise BenchError(f"{source} is not what `wavepick bench --json` prints") from None
    backends = backends or [backend for backend in BACKENDS if micros[backend]] or ["wgpu"]
    for backend in backends:
        for workload in workloads:
            if not micros[backend].get(workload.name, 0) > 0:
                raise BenchError(f"{source} has no time for {workload.name} on {backend}")
        if len(devices[backend]) > 1:
            names = ", ".join(sorted(devices[backend]))
            raise BenchError(f"{source} has times from several devices: {names}")
    return [Times(BACKENDS[b], min(devices[b]), micros[b]) for b in backends]
