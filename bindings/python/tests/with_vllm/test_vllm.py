"""The plug-in in vLLM's own sampler and indexer, on the CPU. Triton interprets vLLM's kernels."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

import wavepick.vllm

COLUMNS, REQUESTS = 600, 8


@pytest.fixture(scope="module", autouse=True)
def plugged_in():
    settings = {"TRITON_INTERPRET": "1", "CUDA_VISIBLE_DEVICES": "", "WAVEPICK_VLLM": "0"}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setenv(name, value)
        from vllm import plugins
        from vllm.v1.worker.cpu.buffer_utils import UvaBuffer
        from vllm.v1.worker.gpu.sample.sampler import Sampler

        # As in vLLM's own CPU runner.
        patch.setattr("vllm.v1.worker.gpu.buffer_utils.UvaBuffer", UvaBuffer)
        own = Sampler._sample_random
        plugins.load_general_plugins()
        assert Sampler._sample_random is own
        patch.setenv("WAVEPICK_VLLM", "1")
        patch.setattr(plugins, "plugins_loaded", False)
        plugins.load_general_plugins()
        assert Sampler._sample_random.__module__ == "wavepick.vllm"
        yield


def sampler_of(requests, **options):
    from vllm import SamplingParams
    from vllm.v1.worker.gpu.sample.sampler import Sampler
    from vllm.v1.worker.gpu.states import RequestState

    cpu = torch.device("cpu")
    config = SimpleNamespace(speculative_config=None, reasoning_config=None)
    sampler = Sampler(
        config, REQUESTS, COLUMNS, cpu, RequestState(REQUESTS, 64, 64, 0, COLUMNS, cpu), **options
    )
    for entry, settings in requests.items():
        sampler.add_request(entry, SamplingParams(**settings))
    sampler.apply_staged_writes()
    return sampler


def draw(sampler, rows, entries, positions):
    mapping, zeros = (
        torch.tensor(entries, dtype=torch.int32),
        torch.zeros(len(entries), dtype=torch.int32),
    )
    return sampler.sample(
        rows, mapping, mapping, np.array(entries), torch.tensor(positions), zeros, zeros,
        np.full(len(entries), 9), return_logprobs=True,
    )  # fmt: skip


SETTINGS = {
    5: {"temperature": 0.5, "top_k": 20, "top_p": 0.9, "seed": -3},
    0: {"temperature": 0},
    2: {"temperature": 2.0, "min_p": 0.1, "seed": 2**40},
    7: {"seed": 11},
}


def test_its_sampler_gives_wavepicks_tokens_alone_and_in_a_batch(logits):
    sampler, entries = sampler_of(SETTINGS), list(SETTINGS)
    rows = torch.tensor(logits[:, 0, :COLUMNS], dtype=torch.bfloat16)
    for step in range(4):
        positions = [step, 9, 2 * step, 100 + step]
        tokens, _ = draw(sampler, rows, entries, positions)
        assert tokens.dtype == torch.int64
        for row, entry in enumerate(entries):
            expected = wavepick.sample(
                rows[row], order="vllm", position=positions[row], **SETTINGS[entry]
            )
            alone, _ = draw(sampler, rows[row : row + 1], [entry], [positions[row]])
            assert tokens[row] == alone.item() == expected.tokens


def test_processed_log_probs_see_the_filters(logits):
    sampler = sampler_of(SETTINGS, logprobs_mode="processed_logprobs")
    rows = torch.tensor(logits[:1, 0, :COLUMNS])
    tokens, processed = draw(sampler, rows, [5], [0])
    expected = wavepick.sample(rows, count_kept=True, **SETTINGS[5])
    assert processed.isfinite().sum() == expected.kept and processed[0, tokens].isfinite()


def test_a_row_with_no_token_stays_in_the_vocabulary():
    tokens, _ = draw(sampler_of(SETTINGS), torch.full((1, COLUMNS), torch.nan), [7], [0])
    assert tokens.tolist() == [0]


@pytest.mark.parametrize("lengths", [[700, 2, 40], [[699, 700], [0, 1], [33, 5]]])
@pytest.mark.parametrize(("k", "width"), [(32, 32), (32, 40), (1, 4)])
def test_its_indexer_selects_as_its_own_reference_does(logits, lengths, k, width):
    from vllm.model_executor.layers.indexer_topk import SparseIndexerTopk

    rows, found = torch.tensor(logits.reshape(6, -1))[:, :700], []
    for backend in ("per_row", "torch"):
        found.append(torch.full((6, width), 7, dtype=torch.int32)[:, :k])
        SparseIndexerTopk(backend)(
            rows, torch.tensor(lengths, dtype=torch.int32), 2, found[-1], k, 700
        )
    assert found[0].sort().values.tolist() == found[1].sort().values.tolist()


def test_its_prefill_counts_from_each_rows_start():
    from vllm.model_executor.layers.indexer_topk import SparseIndexerTopk

    rows, found = torch.arange(9.0).repeat(3, 1), torch.zeros(3, 2, dtype=torch.int32)
    starts, ends = torch.tensor([[0, 4, 5], [9, 7, 6]], dtype=torch.int32)
    SparseIndexerTopk("per_row").forward_prefill(rows, starts, ends, found, 2)
    assert found.sort().values.tolist() == [[7, 8], [1, 2], [-1, 0]]


def test_another_signature_is_refused(monkeypatch):
    monkeypatch.setattr("vllm._custom_ops.top_k_per_row_decode", lambda logits: None)
    with pytest.raises(RuntimeError, match="has no top_k_per_row_decode with the arguments"):
        wavepick.vllm.install()
