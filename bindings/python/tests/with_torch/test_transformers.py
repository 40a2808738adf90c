"""`generate` on a real model, against transformers' own."""

import pytest
import torch
import transformers as hf

import wavepick
import wavepick.transformers
from wavepick.transformers import generate

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPTS = ["Once upon a time, in a town by the sea,", "My list:", "The capital of France"]


@pytest.fixture(scope="module")
def model():
    return hf.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)


@pytest.fixture(scope="module")
def tokenizer():
    return hf.AutoTokenizer.from_pretrained(MODEL, padding_side="left")


@pytest.fixture
def inputs(tokenizer):
    return tokenizer(PROMPTS, return_tensors="pt", padding=True)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"repetition_penalty": 1.3, "no_repeat_ngram_size": 2, "min_new_tokens": 9},
        {
            "repetition_penalty": 1.3,
            "exponential_decay_length_penalty": (4, 1.5),
            "renormalize_logits": True,
        },
        {"logits_processor": [hf.TypicalLogitsWarper(0.2), hf.EpsilonLogitsWarper(0.01)]},
        {"logits_processor": [hf.TopKLogitsWarper(3, filter_value=99.0)]},
    ],
)
def test_greedy_text_and_scores_are_transformers_own(model, inputs, settings):
    settings = settings | {
        "max_new_tokens": 20,
        "return_dict_in_generate": True,
        "output_scores": True,
    }
    expected = model.generate(**inputs, do_sample=False, **settings)
    found = model.generate(**inputs, do_sample=False, custom_generate=generate, **settings)
    assert found.sequences.tolist() == expected.sequences.tolist()
    torch.testing.assert_close(found.scores, expected.scores)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"temperature": 0.7, "top_k": 0, "top_p": 0.9},
        {"temperature": 1.2, "top_k": 40, "top_p": 0.95, "min_p": 0.05, "repetition_penalty": 1.2},
        {"top_k": 0, "typical_p": 0.6, "no_repeat_ngram_size": 1},
        {
            "temperature": 1.3,
            "epsilon_cutoff": 3e-3,
            "eta_cutoff": 0.02,
            "bad_words_ids": [[314], [260, 253]],
        },
    ],
)
def test_each_step_keeps_transformers_own_tokens(model, inputs, settings, monkeypatch):
    reports = []

    def reporting(scores, **given):
        reports.append(wavepick.sample(scores, count_kept=True, log_probs=256, **given))
        return reports[-1]

    monkeypatch.setattr(wavepick.transformers, "sample", reporting)
    # The settings come from the model's own config.
    monkeypatch.setattr(
        model, "generation_config", hf.GenerationConfig(do_sample=True, pad_token_id=2, **settings)
    )
    asked = {"max_new_tokens": 16, "return_dict_in_generate": True, "output_scores": True}
    output = model.generate(**inputs, custom_generate=generate, seed=3, **asked)
    assert output.sequences[:, -16:].T.tolist() == [draws.tokens.tolist() for draws in reports]
    for scores, draws in zip(output.scores, reports, strict=True):
        assert scores.isfinite().sum(-1).tolist() == draws.kept.tolist()
        expected = scores.log_softmax(-1).gather(-1, draws.best_tokens.clamp(min=0))
        is_kept = draws.best_tokens >= 0
        torch.testing.assert_close(
            draws.best_log_probs[is_kept], expected[is_kept], atol=1e-4, rtol=0
        )
    assert max(draws.kept.max() for draws in reports) < 10_000


def test_a_seeded_request_is_the_same_alone_and_in_a_batch(model, tokenizer, inputs):
    settings = {"do_sample": True, "top_p": 0.9, "repetition_penalty": 1.2, "max_new_tokens": 12}
    settings |= {"min_new_tokens": 12, "custom_generate": generate}
    batch = model.generate(
        **inputs, seed=[5, 6, 7], return_dict_in_generate=True, output_logits=True, **settings
    )
    # The model's own logits change with padding, so the batch's are played again.
    logits = iter(batch.logits)

    def replay(module, given, output):
        return next(logits)[1:2, None]

    with model.lm_head.register_forward_hook(replay):
        alone = model.generate(**tokenizer(PROMPTS[1], return_tensors="pt"), seed=6, **settings)
    assert alone[0, -12:].tolist() == batch.sequences[1, -12:].tolist()


def test_choices_differ_and_torchs_seed_repeats_a_run(model, inputs):
    def texts(**more):
        settings = {"do_sample": True, "max_new_tokens": 8, "num_return_sequences": 2}
        return model.generate(**inputs, custom_generate=generate, **settings, **more).tolist()

    assert len({tuple(text) for text in texts(seed=[1, 1, 1])}) == 6
    hf.set_seed(4)
    first, second = texts(), texts()
    hf.set_seed(4)
    assert texts() == first != second


def test_a_text_is_the_same_in_one_call_and_in_pieces(model, inputs):
    settings = {
        "do_sample": True,
        "temperature": 50.0,
        "top_k": 0,
        "seed": 3,
        "custom_generate": generate,
    }
    text = prompt = inputs.input_ids[:1]
    for _ in range(4):
        text = model.generate(text, max_new_tokens=1, **settings)
    assert text.tolist() == model.generate(prompt, max_new_tokens=4, **settings).tolist()


def test_criteria_see_real_scores_and_a_stopped_row_may_have_no_token(model, inputs):
    seen = []

    def stops_the_first(ids, scores, **_):
        seen.append(scores[-1].clone())
        return torch.arange(len(ids)) == 0

    def bans_it_afterwards(ids, scores):
        scores[0] -= torch.inf if ids.shape[1] > inputs.input_ids.shape[1] else 0
        return scores

    settings = {"stopping_criteria": [stops_the_first], "logits_processor": [bans_it_afterwards]}
    settings |= {"max_new_tokens": 3, "return_dict_in_generate": True, "output_scores": True}
    found, expected = (
        model.generate(**inputs, custom_generate=own, **settings) for own in (generate, None)
    )
    assert found.sequences.tolist() == expected.sequences.tolist()
    torch.testing.assert_close(seen[:3], seen[3:])


def test_a_streamer_gets_every_token(model, tokenizer):
    def wrapped(*given, **named):
        return generate(*given, **named)

    streamer = hf.TextIteratorStreamer(tokenizer, timeout=1)
    prompt = tokenizer(PROMPTS[0], return_tensors="pt")
    output = model.generate(**prompt, max_new_tokens=6, streamer=streamer, custom_generate=wrapped)
    assert "".join(streamer) == tokenizer.decode(output[0])


def test_what_it_cannot_do_is_an_error(model, inputs):
    for error, message, settings in [
        (ValueError, "beam_search", {"num_beams": 2}),
        (ValueError, "top_h is set", {"do_sample": True, "top_h": 0.5}),
        (ValueError, "bad_words_ids has 49152", {"bad_words_ids": [[7, 49152]]}),
        (ValueError, "seed is for 2 prompts", {"do_sample": True, "seed": [1, 2]}),
        (
            RuntimeError,
            "no token to draw",
            {"logits_processor": [lambda _, scores: scores * torch.nan]},
        ),
    ]:
        with pytest.raises(error, match=message):
            model.generate(**inputs, max_new_tokens=2, custom_generate=generate, **settings)
