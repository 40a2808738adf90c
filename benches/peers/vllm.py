"""vLLM's modes: its Gumbel draw in Triton, which at a temperature of 0 is its argmax."""

import functools
import importlib.util
import sys
from types import ModuleType

import torch

from .mode import Call, Mode
from .packages import installed, version
from .workloads import Workload

PEER = "vLLM"
SOURCE = "vllm/v1/worker/gpu/sample/gumbel.py"


def modes(workload: Workload) -> list[Mode]:
    if workload.top_p is None and workload.k == 1:
        return [Mode(PEER, "argmax", functools.partial(draw, 0.0))]
    if workload.top_p == 1 and not workload.k:
        return [Mode(PEER, "Gumbel draw", functools.partial(draw, 1.0))]
    return []


def origin() -> str:
    return f"vLLM-{version('vllm')} source, Triton {version('triton')}"


@functools.cache
def gumbel() -> ModuleType:
    """Loads the one file, with stand-ins for its two imports that would bring in the engine."""
    import triton

    stand_in("vllm.triton_utils", triton=triton, tl=triton.language)
    # Only a draft's cache of logits calls this.
    stand_in("vllm.v1.worker.gpu.spec_decode.draft_logits", draft_logits_row=None)
    spec = importlib.util.spec_from_file_location("vllm_gumbel", installed("vllm", SOURCE))
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def stand_in(name: str, **members: object) -> None:
    sys.modules[name] = ModuleType(name)
    vars(sys.modules[name]).update(members)


def draw(temperature: float, logits: torch.Tensor) -> Call:
    sample = gumbel().gumbel_sample
    # Each row is a request of its own, whose number is also its seed and its position.
    numbers = torch.arange(len(logits), device=logits.device)
    arguments = logits, numbers.int(), logits.new_full(numbers.shape, temperature), numbers, numbers
    return lambda: sample(*arguments, apply_temperature=False, is_drafting=False).unsqueeze(1)
