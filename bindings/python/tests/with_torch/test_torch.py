"""Torch's tensors, on the CPU and on a GPU or else the test runtime."""

import pytest
import torch
from cards import ROCM, Card

import wavepick
from wavepick import _kinds, _torch


class AsCard(_torch.Torch):
    """Tensors on the CPU, which the native part takes for the test runtime's."""

    def __init__(self):
        super().__init__("cpu")
        self.card, self._held = Card(ROCM), []

    def export(self, array, name):
        exported = super().export(array, name)
        if not isinstance(array, torch.Tensor):
            return exported
        self._held.append(array)
        return self.card.label(exported)

    def stream(self):
        return self.card.stream()

    def empty(self, sizes, dtype):
        self._held.append(made := super().empty(sizes, dtype))
        return made

    def results(self, arrays):
        self.card.wait()
        return arrays


@pytest.fixture(params=["cpu", "cuda" if torch.cuda.is_available() else "test runtime"])
def device(request, monkeypatch):
    if request.param != "test runtime":
        return request.param
    monkeypatch.setitem(_kinds._by_device, torch.device("cpu"), AsCard())
    return "cpu"


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_a_models_last_logits(device, logits, dtype):
    rows = torch.tensor(logits, dtype=dtype, device=device, requires_grad=True)[:, -1, :]
    values, indices = wavepick.top_k(rows, 50)
    torch.testing.assert_close(values, torch.topk(rows, 50).values.detach(), rtol=0, atol=0)
    torch.testing.assert_close(indices, rows.argsort(descending=True, stable=True)[:, :50])
    torch.testing.assert_close(wavepick.argmax(rows.T), rows.T.argmax(-1))

    settings = {
        "seed": torch.arange(4),
        "top_p": torch.tensor([0.5, 1, 0.9, 0.2], dtype=torch.float64),
    }
    settings["history"] = torch.arange(40, dtype=torch.int16).reshape(4, 10)
    shared = {"presence_penalty": 3.0, "log_probs": 2, "count_kept": True}
    found = wavepick.sample(
        rows, **{name: own.to(device) for name, own in settings.items()}, **shared
    )
    on_host = {name: own.numpy() for name, own in settings.items()}
    expected = wavepick.sample(rows.detach().float().cpu().numpy(), **on_host, **shared)
    assert found.state is None
    for own, wanted in zip(found[:-1], expected[:-1], strict=True):
        torch.testing.assert_close(
            own, torch.tensor(wanted, device=device), atol=2e-4, rtol=0, equal_nan=True
        )


def test_an_error_names_its_argument(device):
    rows = torch.zeros(2, 3, device=device)
    for message, given, settings in [
        ("logits is float64", rows.double(), {}),
        ("logits is a tensor that DLPack", rows.to_sparse(), {}),
        ("logits is a tensor that DLPack", rows.to("meta"), {}),
        ("top_k is torch.float32", rows, {"top_k": rows[:, 0]}),
    ]:
        with pytest.raises(TypeError, match=message):
            wavepick.sample(given, **settings)


@pytest.mark.parametrize("dynamic", [None, True])
def test_compiled_calls_are_one_graph_with_the_same_results(device, logits, dynamic):
    def step(all_logits, text, position):
        rows = 2 * all_logits[:, -1, :]
        seeded = wavepick.sample(
            rows, temperature=0.8, top_k=20, order="vllm", seed=2**63 + 1, position=position,
            history=text, repetition_penalty=1.5, bias={3: 4.0}, stop_tokens=[], log_probs=("raw", 2),
        )  # fmt: skip
        fields = [field + 1 for field in seeded if field is not None]
        return *fields, *wavepick.top_k(rows, 5, ends=text[:, 0] + 9), wavepick.argmax(rows)

    torch.compiler.reset()
    compiled = torch.compile(step, fullgraph=True, dynamic=dynamic)
    rows, text = torch.tensor(logits, device=device), torch.arange(40, device=device).reshape(4, 10)
    for position in range(12):
        given = rows[: 4 - position % 2], text[: 4 - position % 2], position
        torch.testing.assert_close(compiled(*given), step(*given))


def test_compiled_maps_and_pages_give_the_same_results(device, logits):
    def step(rows, forks, tokens, table):
        draws = wavepick.sample(rows, seed=3, row_map=forks, token_map=tokens, vocabulary=1400)
        found = wavepick.paged_top_k(
            rows, 5, table, page_size=64, page_count=44, table_map=forks[0]
        )
        return draws.tokens + 1, found.places + 1, found.status

    given = logits[:, 0], [[3, 0, 0, 1]] * 2, range(0, 1400, 2), [range(11), range(33, 44)] * 2
    given = [torch.tensor(each, device=device) for each in given]
    torch.testing.assert_close(torch.compile(step, fullgraph=True)(*given), step(*given))


def test_compiled_calls_with_no_seed_stay_random(device):
    @torch.compile(fullgraph=True)
    def twice(rows):
        return torch.cat([wavepick.sample(rows).tokens, wavepick.sample(rows).tokens])

    flat = torch.zeros(3, 100_000, device=device)
    assert len(set(twice(flat).tolist() + twice(flat).tolist())) > 10


def test_a_sampler_steps_in_a_compiled_function(device):
    sampler = wavepick.Sampler(1, device=device, history=8)
    sampler.write(0, temperature=0, presence_penalty=4.0, history=torch.tensor([5]))
    step = torch.compile(lambda rows: sampler.step(2 * rows).tokens + 10)
    rows = torch.tensor([[1.5, 3.0, 2.0]], device=device)
    assert [step(rows).item() for _ in range(3)] == [11, 12, 10]
    assert sampler.read(0).history == [5, 1, 2, 0]
