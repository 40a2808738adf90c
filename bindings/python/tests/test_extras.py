"""Transforms, rules on history, the extra samplers, presets and scoring."""

import numpy as np
import pytest

import wavepick
from wavepick import Sampler, Status

LOGS = np.log(np.float32([0.4, 0.3, 0.2, 0.1]))
DRY = {"temperature": 0, "history": [3, 2, 0, 3, 2], "dry_multiplier": 0.5}
KEPT = [
    ({"top_n_sigma": 1}, [0, 1]),
    ({"typical_p": 0.4}, [1, 2]),
    ({"xtc_probability": 1, "xtc_threshold": 0.25}, [1, 2, 3]),
    ({"epsilon_cutoff": 0.15}, [0, 1, 2]),
    ({"eta_cutoff": 0.7}, [0, 1]),
    ({"min_p": 0.9, "min_keep": 3}, [0, 1, 2]),
    ({"mirostat": 2, "mirostat_tau": 1}, [0, 1]),
    (
        {"temperature": 0, "order": "llama-cpp", "dynatemp_range": 1, "dynatemp_exponent": 2},
        [0, 1, 2, 3],
    ),
    ({"min_p": 0.5, "logit_scale": 2}, [0, 1]),
    ({"min_p": 0.9, "soft_cap": 0.1}, [0, 1, 2, 3]),
    ({"preset": "llama-cpp", "top_k": 3}, [0, 1, 2]),
    (DRY, [1]),
    (DRY | {"dry_allowed_length": 3}, [0]),
    (DRY | {"dry_base": 0.5}, [0]),
    (DRY | {"dry_window": 4}, [0]),
    (DRY | {"dry_breakers": {3, 9}}, [0]),
    (DRY | {"dry_breaker_sequences": [[7], (0, 3)]}, [0]),
    ({"history": [2, 0, 2], "no_repeat_ngram": 2}, [1, 2, 3]),
    ({"history": [2], "banned_sequences": [[2, 0], np.array([1]), [3, 2]]}, [2, 3]),
    ({"history": [2], "banned_sequences": np.array([2, 0, -1, 1, -1, -1, 3, 2])}, [2, 3]),
]


@pytest.mark.parametrize(("settings", "kept"), KEPT)
def test_a_setting_acts_in_a_call_and_in_a_slot(place, settings, kept):
    sampler = Sampler(1, device=place.device, history=8, sequences=8, log_probs=4)
    sampler.write(0, log_probs=4, **settings)
    for draws in (
        wavepick.sample(place.put(LOGS), log_probs=4, **settings),
        sampler.step(place.put(LOGS)),
    ):
        assert place.get(draws.best_tokens).tolist() == kept + [-1] * (4 - len(kept))


def test_each_row_has_its_own_sequences(place):
    rows = place.put(np.tile(LOGS, (3, 1)))
    draws = wavepick.sample(
        rows,
        temperature=0,
        history=[2],
        prompt_length=0,
        banned_sequences=[[[2, 0], [1]], None, [[0, -1, 1]]],
        stop_sequences=place.put(np.int64([[9, -1, 2, 2], [0, 0, -1, -1], [-1, 2, 0, -1]])),
    )
    assert place.get(draws.tokens).tolist() == [2, 0, 0]
    assert place.get(draws.status).tolist() == [Status.STOPPED, 0, Status.STOPPED]
    for wrong in [2, 0], ["stop"], [["\n"]], [[1, None]], [[[1], "a"]]:
        with pytest.raises(TypeError, match="banned_sequences must be a list of lists"):
            wavepick.sample(rows, banned_sequences=wrong)
    draws = wavepick.sample(rows, temperature=0, banned_sequences=[{0}, [2**32 + 4, 1]])
    assert place.get(draws.tokens).tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    "settings",
    [{"mirostat": 1, "mirostat_eta": 0.5}, {"adaptive_target": 0.2, "adaptive_decay": 0.5}],
)
def test_a_state_that_is_passed_on_gives_a_slots_text(place, logits, settings):
    sampler, state = Sampler(1, device=place.device), None
    sampler.write(0, seed=4, **settings)
    for step, row in enumerate(logits[:, :1]):
        draws = wavepick.sample(place.put(row), seed=4, position=step, state=state, **settings)
        assert place.get(sampler.step(place.put(row)).tokens) == place.get(draws.tokens)
        state = draws.state
    assert sampler.read(0).state == place.get(state)[0]
    assert np.isnan(place.get(wavepick.sample(place.put(LOGS), mirostat=0).state))


def test_guidance_takes_rows_at_any_spacing(place, logits):
    own, other = logits[:, 0], logits[:, 1].copy()
    expected = (other + 3 * (own - other)).argmax(-1).tolist()
    sampler = Sampler(4, device=place.device)
    for slot in range(4):
        sampler.write(slot, temperature=0, guidance_scale=3)
    own, other = place.put(own), place.put(other)
    draws = wavepick.sample(own, temperature=0, guidance_scale=3, unconditional=other)
    assert place.get(draws.tokens).tolist() == expected
    assert place.get(sampler.step(own, unconditional=other).tokens).tolist() == expected
    for wrong in None, other[:3], other.astype(np.float16):
        with pytest.raises(ValueError, match="unconditional is"):
            wavepick.sample(own, guidance_scale=3, unconditional=wrong)
    with pytest.raises(ValueError, match="guidance"):
        wavepick.sample(own, guidance_scale=3)


def test_scores_have_the_shape_of_the_ids(place, logits):
    ranked = np.argsort(-logits)
    capped = 4 * np.tanh(logits.astype(float) / 4) / 0.5
    expected = capped - np.log(np.exp(capped).sum(-1, keepdims=True))
    scores = wavepick.score(place.put(logits), ranked[..., [0, 99]], temperature=0.5, soft_cap=4)
    assert (place.get(scores.ranks) == [1, 100]).all()
    wanted = np.take_along_axis(expected, ranked[..., [0, 99]], -1)
    np.testing.assert_allclose(place.get(scores.log_probs), wanted, atol=1e-4)
    ids = [ranked[0, 0, 5], -100, 2**32]
    assert place.get(wavepick.score(place.put(logits[0]), ids).ranks).tolist() == [6, -1, -1]
    for ids, message in [([1, 2], "ids is of shape"), (ranked, "ids is 700")]:
        with pytest.raises(ValueError, match=message):
            wavepick.score(place.put(logits), ids)
