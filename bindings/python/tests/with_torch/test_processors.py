"""Each sampler that transformers has too, against its processor in f64, on real logits."""

from pathlib import Path

import numpy as np
import pytest
import torch
import transformers as hf

import wavepick

DATA = Path(__file__).parents[4] / "data"


@pytest.fixture(params=["smollm2.npy", "gpt2.npy"])
def logits(request):
    return torch.from_numpy(np.load(DATA / request.param))


def assert_keeps(logits, settings, fewest, most, history=None):
    """Between what two lists of processors keep, and with the first's probabilities if that is all."""
    draws = wavepick.sample(logits, history=history, count_kept=True, log_probs=256, **settings)
    fewest, most = (hf.LogitsProcessorList(own)(history, logits.double()) for own in (fewest, most))
    counts = fewest.isfinite().sum(-1)
    assert (counts <= draws.kept).all() and (draws.kept <= most.isfinite().sum(-1)).all()
    is_exact = (counts == draws.kept)[:, None] & (draws.best_tokens >= 0)
    assert is_exact.any()
    expected = fewest.log_softmax(-1).gather(-1, draws.best_tokens.clamp(min=0)).float()
    torch.testing.assert_close(
        draws.best_log_probs[is_exact], expected[is_exact], atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("temperature", [0.7, 1.4])
@pytest.mark.parametrize("top_k", [50, 5000])
def test_filters(logits, temperature, top_k):
    before = [hf.TemperatureLogitsWarper(temperature), hf.TopKLogitsWarper(top_k)]
    for name, kind, values, slack in [
        ("typical_p", hf.TypicalLogitsWarper, [0.2, 0.6, 0.95], -1e-5),
        ("epsilon_cutoff", hf.EpsilonLogitsWarper, [3e-4, 0.02, 0.9], 1e-4),
        ("eta_cutoff", hf.EtaLogitsWarper, [3e-4, 0.02, 0.9], 1e-4),
    ]:
        for value in values:
            fewest, most = ([*before, kind(value * (1 + own))] for own in (slack, -slack))
            assert_keeps(
                logits, {"temperature": temperature, "top_k": top_k, name: value}, fewest, most
            )


def test_min_keep(logits):
    for name, kind in [
        ("min_p", hf.MinPLogitsWarper),
        ("epsilon_cutoff", hf.EpsilonLogitsWarper),
        ("top_p", hf.TopPLogitsWarper),
        ("typical_p", hf.TypicalLogitsWarper),
    ]:
        own = [kind(0.3, min_tokens_to_keep=7)]
        assert_keeps(logits, {name: 0.3, "min_keep": 7}, own, own)


def test_rules_on_history(logits):
    likely = logits.topk(4).indices
    history = likely.gather(-1, torch.randint(4, (len(logits), 60), generator=torch.manual_seed(1)))
    for size in range(1, 5):
        own = [hf.NoRepeatNGramLogitsProcessor(size)]
        assert_keeps(logits, {"no_repeat_ngram": size}, own, own, history)
    words = [[*text[60 - row % 4 :], text[0]] for row, text in enumerate(history.tolist())]
    own = [hf.NoBadWordsLogitsProcessor(words)]
    assert_keeps(logits, {"banned_sequences": words}, own, own, history)


def test_guidance_and_the_soft_cap(logits):
    own, other = logits.chunk(2)
    guided = hf.ClassifierFreeGuidanceLogitsProcessor(3.0)(own, logits.double())
    capped = 0.5 * 30 * torch.tanh(own.double() / 30)
    for expected, settings in [
        (guided, {"guidance_scale": 3.0, "unconditional": other}),
        (capped, {"soft_cap": 30.0, "logit_scale": 0.5}),
    ]:
        draws = wavepick.sample(own, log_probs=50, **settings)
        expected = expected.log_softmax(-1).gather(-1, draws.best_tokens).float()
        torch.testing.assert_close(draws.best_log_probs, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "call", [lambda own: own, lambda own: torch.compile(own, fullgraph=True, backend="aot_eager")]
)
def test_scores_and_a_state_are_the_same_under_the_compiler(logits, call):
    def both(logits, ids):
        return wavepick.score(logits, ids, temperature=2), wavepick.sample(
            logits, mirostat=2, seed=1, banned_sequences=[[3]], count_kept=True
        )

    ids = logits.topk(300).indices[:, ::7]
    scores, draws = call(both)(logits, ids)
    torch.testing.assert_close(
        scores.log_probs, (logits / 2).log_softmax(-1).gather(-1, ids), atol=1e-4, rtol=0
    )
    assert (scores.ranks[:, :5] == torch.arange(1, 35, 7)).all()
    assert draws.log_probs is None and draws.state.equal(both(logits, ids)[1].state)
