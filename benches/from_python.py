"""Times the Python package beside torch, transformers and FlashInfer, and prints Markdown tables.

It needs torch and transformers. On the CPU there are no graphs, and FlashInfer is left out.
"""

import argparse
import importlib.util
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType

import torch
import transformers as hf

import wavepick
from wavepick.transformers import generate

Call = Callable[[], object]
COLUMNS, CALLS, ROUNDS, NEW_TOKENS = 151_936, 50, 9, 64


def wait(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.synchronize(device)


def microseconds(call: Call, device: torch.device, calls: int) -> tuple[float, float]:
    """Medians for a call: until it returns, and until the device has finished it."""
    times = []
    for _ in range(ROUNDS + 1):
        wait(device)
        start = time.perf_counter()
        for _ in range(calls):
            call()
        returned = time.perf_counter()
        wait(device)
        times.append((returned - start, time.perf_counter() - start))
    returned, finished = (
        statistics.median(own) * 1e6 / calls for own in zip(*times[1:], strict=True)
    )
    return returned, finished


def in_a_graph(call: Call, device: torch.device) -> str:
    if device.type != "cuda":
        return ""
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        for _ in range(CALLS):
            call()
    return f"{microseconds(graph.replay, device, 1)[1] / CALLS:.1f}"


def by_processors(processors: hf.LogitsProcessorList, logits: torch.Tensor) -> torch.Tensor:
    return torch.multinomial(processors(None, logits).softmax(-1), 1)


def by_flashinfer(sampling: ModuleType, logits: torch.Tensor, top_k: int) -> object:
    if top_k:
        return sampling.top_k_top_p_sampling_from_logits(logits, top_k, 0.9)
    return sampling.top_p_sampling_from_probs(sampling.softmax(logits), 0.9)


def contenders(logits: torch.Tensor) -> Iterator[tuple[str, str, Call]]:
    flashinfer = None
    if logits.is_cuda and importlib.util.find_spec("flashinfer"):
        flashinfer = importlib.import_module("flashinfer")
    yield "top-k 50", "wavepick", partial(wavepick.top_k, logits, 50)
    yield "top-k 50", "torch", partial(torch.topk, logits, 50)
    if flashinfer:
        yield "top-k 50", "FlashInfer", partial(flashinfer.top_k, logits, 50, sorted=True)
    for top_k in (50, 0):
        name = "top-k 50 and top-p 0.9" if top_k else "top-p 0.9"
        yield name, "wavepick", partial(wavepick.sample, logits, top_k=top_k, top_p=0.9, seed=1)
        warpers = [hf.TopKLogitsWarper(top_k)] if top_k else []
        processors = hf.LogitsProcessorList([*warpers, hf.TopPLogitsWarper(0.9)])
        yield name, "transformers", partial(by_processors, processors, logits)
        if flashinfer:
            yield name, "FlashInfer", partial(by_flashinfer, flashinfer.sampling, logits, top_k)


def time_calls(device: torch.device) -> None:
    print(
        "| rows | call | by | host µs | eager µs | µs in a graph |\n| ---: | --- | --- | ---: | ---: | ---: |"
    )
    for rows in (1, 64):
        for name, who, call in contenders(3 * torch.randn(rows, COLUMNS, device=device)):
            host, eager = microseconds(call, device, CALLS if device.type == "cuda" else 1)
            print(
                f"| {rows} | {name} | {who} | {host:.1f} | {eager:.1f} | {in_a_graph(call, device)} |"
            )


def time_generate(device: torch.device, name: str) -> None:
    model = hf.AutoModelForCausalLM.from_pretrained(
        name, dtype="auto" if device.type == "cuda" else torch.float32
    )
    model.to(device)
    settings = {
        "do_sample": True,
        "temperature": 0.8,
        "top_k": 0,
        "top_p": 0.9,
        "repetition_penalty": 1.1,
    }
    settings |= {"min_new_tokens": NEW_TOKENS, "max_new_tokens": NEW_TOKENS, "pad_token_id": 0}
    print("\n| rows | tokens a second | with wavepick |\n| ---: | ---: | ---: |")
    for rows in (1, 16):
        prompt = torch.arange(100, 116, device=device).repeat(rows, 1)
        run = partial(model.generate, prompt, attention_mask=torch.ones_like(prompt), **settings)
        times: list[list[float]] = [[], []]
        for _ in range(4):
            for own, custom in zip(times, (None, generate), strict=True):
                start = time.perf_counter()
                run(custom_generate=custom).cpu()
                own.append(time.perf_counter() - start)
        plain, ours = (rows * NEW_TOKENS / statistics.median(own[1:]) for own in times)
        print(f"| {rows} | {plain:.1f} | {ours:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=torch.device, default="cuda")
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a folder or a name"
    )
    arguments = parser.parse_args()
    torch.manual_seed(0)
    time_calls(arguments.device)
    time_generate(arguments.device, arguments.model)


if __name__ == "__main__":
    main()
