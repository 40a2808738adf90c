"""The output head and the Markov draft."""

from pathlib import Path

import numpy as np
import pytest

from wavepick import Head, Markov, Sampler, Status

QUANT = Path(__file__).parents[3] / "data/quant"
HIDDEN = np.load(QUANT / "hidden.npy")


def weights(name):
    return np.load(QUANT / f"{name}_weights.npy")


@pytest.mark.parametrize("name", ["q4_0", "q4_k", "q5_k", "q6_k", "q8_0", "f16", "bf16"])
def test_the_head_gives_the_gguf_packages_products(place, name):
    head = Head(place.put(weights(name)), name)
    assert (head.rows, head.width, head.products) == (67, 768, "vectors")
    logits = place.get(head.logits(place.put(HIDDEN)))
    np.testing.assert_allclose(logits, np.load(QUANT / f"{name}_logits.npy"), rtol=0, atol=1e-4)
    assert np.array_equal(place.get(head.logits(place.put(HIDDEN[1]))), logits[1])


@pytest.mark.parametrize("products", ["vectors", "matrices", "rounded_matrices"])
def test_any_view_and_batch_of_hidden_states_has_the_same_logits(place, products):
    head = Head(place.put(weights("f16").view(np.float16)), products=products)
    assert head.products == (products if place.device else "vectors")
    narrow = HIDDEN.astype(np.float16)
    logits = place.get(head.logits(place.put(narrow)))
    expected = narrow.astype(np.float64) @ weights("f16").view(np.float16).astype(np.float64).T
    np.testing.assert_allclose(logits, expected, rtol=0, atol=1e-3)
    many = np.tile(narrow, (12, 2, 1, 1))
    assert np.array_equal(place.get(head.logits(place.put(many)[:, -1])), [logits] * 12)
    shifted = np.append(narrow[0, 0], narrow[0])[1:]
    assert np.array_equal(place.get(head.logits(place.put(shifted))), logits[0])
    assert place.get(head.logits(place.put(narrow[:0]))).shape == (0, 67)


def test_a_head_names_what_is_wrong(place):
    given = place.put(weights("q6_k"))
    for arguments, error, message in [
        ((given,), ValueError, "format is missing"),
        ((given, "Q3_K"), ValueError, "must be one of Q4_K"),
        ((given, "Q4_K"), ValueError, r"of shape \[67, 630\].*multiple of 144"),
        ((given[0], "Q6_K"), ValueError, "must be a matrix"),
        ((given[:0], "Q6_K"), ValueError, "rows is 0"),
        ((place.put(HIDDEN),), TypeError, "weights is float32"),
        ((place.put(HIDDEN.astype(np.float16)), "BF16"), TypeError, "uint8 for BF16"),
    ]:
        with pytest.raises(error, match=message):
            Head(*arguments)
    with pytest.raises(ValueError, match="products is .* one of vectors"):
        Head(given, "Q6_K", products="fast")
    with pytest.raises(ValueError, match=r"hidden is of shape \[3, 384\].*rows of 768"):
        Head(given, "Q6_K").logits(place.put(HIDDEN[:, :384]))


def test_all_of_a_call_is_on_one_device(card):
    given, logits = weights("q8_0"), np.zeros((2, 67), np.float32)
    with pytest.raises(ValueError, match="hidden is on the CPU"):
        Head(card.put(given), "Q8_0").logits(HIDDEN)
    with pytest.raises(ValueError, match="weights is on the CPU"):
        Markov(card.put(given), given)
    with pytest.raises(ValueError, match="sampler is on the CPU"):
        Markov(card.put(given), card.put(given)).draft(card.put(logits), 0, Sampler(1))


def test_a_card_reads_any_run_of_rows_in_place(card):
    given = card.put(weights("q4_0")[:, :18].copy())
    head = Head(given[1:], "Q4_0")
    given[:] = 0
    assert not card.get(head.logits(card.put(HIDDEN[:, :32]))).any()


def test_a_draft_follows_its_matrices(place):
    w1 = weights("q8_0")
    w2, logits = w1[::-1], np.random.default_rng(3).standard_normal((5, 67)).astype(np.float32)
    identity = np.eye(768, dtype=np.float32)
    embeddings, token, expected = Head(w1, "Q8_0").logits(identity).T, 9, []
    for row in logits:
        token = int(np.argmax(row + embeddings[::-1] @ embeddings[token]))
        expected.append(token)
    markov = Markov(place.put(w1), place.put(w2))
    for first in (9, place.put(np.array([9], np.int32))):
        tokens, status = map(place.get, markov.draft(place.put(logits), first))
        assert (tokens.tolist(), status) == (expected, Status.OK)
    if place.device:
        tokens, status = map(place.get, markov.draft(place.put(logits), 67))
        assert (tokens.tolist(), status) == ([-1] * 5, Status.BAD_TOKEN)
    else:
        with pytest.raises(ValueError, match="first_token is 67"):
            markov.draft(logits, 67)


def test_a_draft_of_the_targets_logits_is_all_accepted_with_its_noise(place, logits):
    zeros, rows = place.put(np.zeros((700, 34), np.uint8)), place.put(logits.reshape(12, 700))
    sampler = Sampler(2, device=place.device, history=16)
    sampler.write(1, temperature=3.0)
    drafted = Markov(zeros, zeros).draft(rows[:11], 0, sampler, slot=1).tokens
    found = sampler.verify(rows, [1] * 12, drafted)
    assert place.get(found.draws.tokens)[:11].tolist() == place.get(drafted).tolist()
    assert place.get(drafted).tolist() != logits.argmax(-1).ravel()[:11].tolist()
