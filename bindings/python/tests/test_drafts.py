"""Verification, and the maps of rows and tokens."""

import numpy as np
import pytest

import wavepick
from wavepick import Sampler, Status

SETTINGS = {"temperature": 2.0, "top_k": 30, "presence_penalty": 3.0, "seed": 5}


def filled(device, slots=2, **settings):
    sampler = Sampler(slots, device=device, history=16, log_probs=2)
    for slot in range(slots):
        sampler.write(slot, stream=slot, **settings)
    return sampler


def test_a_short_row_shares_the_noise_of_the_whole_one(place, logits):
    tokens, row_map = np.random.default_rng(2).permutation(2000)[:700], [[3, 3, 0], [1, 3, 3]]
    whole = np.full((4, 2000), -np.inf, np.float32)
    whole[:, tokens] = logits[:, 0]
    expected = wavepick.sample(whole[row_map, :], **SETTINGS).tokens
    maps = {"row_map": row_map, "token_map": tokens, "vocabulary": 2000}
    found = wavepick.sample(place.put(logits[:, 0]), **maps, **SETTINGS)
    assert place.get(found.tokens).tolist() == expected.tolist() and len(set(expected[1])) > 1
    stepped = filled(place.device, 6, **SETTINGS).step(place.put(logits[:, 0]), **maps)
    assert place.get(stepped.tokens).tolist() == expected.tolist()


@pytest.mark.parametrize("is_tree", [False, True])
def test_verification_gives_the_text_of_plain_steps(place, logits, is_tree):
    row, plain = logits[0, :1], filled(None, **SETTINGS)
    a, b, c = (int(plain.step(row, [1]).tokens[0]) for _ in range(3))
    other = int(plain.step(row, [0]).tokens[0])
    # Slot 1's drafts, two rows of padding, and slot 0 with none.
    drafts = [b, a, c, b, 0, 0, 0, 0] if is_tree else [a, b, a, c, 0, 0, 0, 0]
    parents = [-1, -1, 0, 1, 9, 9, 9, 9] if is_tree else None
    sampler, slot_map = filled(place.device, log_probs=2, **SETTINGS), [1] * 5 + [-1, -1, 0]
    found = sampler.verify(
        place.put(row), slot_map, drafts, parents=parents, row_map=[0] * 8, count_kept=True
    )
    tokens = ([a, -1, b, -1, c] if is_tree else [a, b, c, -1, -1]) + [-1, -1, other]
    is_drawn = np.array(tokens) >= 0
    assert place.get(found.draws.tokens).tolist() == tokens
    assert (place.get(found.draws.status) == np.where(is_drawn, 0, Status.SKIPPED)).all()
    assert (place.get(found.draws.kept) == 30 * is_drawn).all()
    assert ((place.get(found.draws.best_tokens)[:, 1] >= 0) == is_drawn).all()
    assert place.get(found.accepted).tolist() == [2] + [-1] * 6 + [0]
    assert place.get(found.next_tokens).tolist() == [c] + [-1] * 6 + [other]
    assert place.get(found.path).tolist() == [1, 3] + [-1] * 6 if is_tree else found.path is None
    assert [sampler.read(slot).history for slot in (1, 0)] == [[a, b, c], [other]]


def test_padding_needs_no_row_of_logits(place, logits):
    sampler, row = filled(place.device, temperature=0), place.put(logits[0, :1])
    stepped = sampler.step(row, [0, -1], row_map=[0, -1])
    verified = sampler.verify(row, [-1, 1], [0], row_map=[-1, 0]).draws
    assert place.get(stepped.tokens).tolist() == [logits[0, 0].argmax(), -1]
    assert place.get(verified.status).tolist() == [Status.SKIPPED, 0]
    assert place.get(sampler.verify(row, [0], []).accepted).tolist() == [0]


def test_rejection_sampling_keeps_a_likely_draft_and_redraws_from_the_residual(place):
    slots, even = 12, np.array([[0, 0, -np.inf]], np.float32)
    drafts = np.repeat([0, 2] * (slots // 2), 2)
    # Not dense, and with garbage in each sequence's last row.
    probs = np.tile(np.array([[0.5, 0, 0.5, 7], [np.nan] * 4], np.float32), (slots, 1))[:, :3]
    found = filled(place.device, slots, seed=1).verify(
        place.put(even),
        np.arange(slots).repeat(2),
        drafts,
        draft_probs=place.put(probs),
        row_map=[0] * 2 * slots,
    )
    assert place.get(found.draws.tokens)[::2].tolist() == [0, 1] * (slots // 2)
    assert place.get(found.accepted)[::2].tolist() == [1, 0] * (slots // 2)


@pytest.mark.parametrize(
    "name, bad",
    [
        ("parents", {"parents": [0, 0]}),
        ("row_map", {"row_map": [2, 0]}),
        ("token_map", {"token_map": [0, 1, 3], "vocabulary": 3}),
    ],
)
def test_a_bad_entry_is_an_error_on_the_host_and_a_status_on_a_card(card, name, bad):
    rows = np.zeros((2, 3), np.float32)
    here, there = filled(None, seed=1), filled(card.device, seed=1)
    with pytest.raises(ValueError, match=f"^{name} is"):
        here.verify(rows, [0, 0], [1, 1], **bad)
    found = there.verify(card.put(rows), [0, 0], [1, 1], **bad)
    assert card.get(found.draws.status)[0] == Status.BAD_MAP
    assert here.read(0).position == there.read(0).position == 0


@pytest.mark.parametrize("entry, shown", [(-5, -5), (-(2**32) - 1, -(2**31)), (2**32, 2**31 - 1)])
def test_a_bad_entry_is_shown_as_given_and_never_wraps(entry, shown):
    with pytest.raises(ValueError, match=f"^row_map is {shown} for row 1"):
        wavepick.sample(np.zeros((2, 3), np.float32), row_map=[0, entry])


@pytest.mark.parametrize(
    "name, bad",
    [
        ("drafts", {"drafts": []}),
        ("slot_map", {"slot_map": None}),
        ("parents", {"parents": [-1] * 3}),
        ("draft_probs", {"draft_probs": np.ones((2, 4))}),
        ("draft_probs", {"draft_probs": np.ones((2, 3)), "parents": [-1, -1]}),
        ("vocabulary", {"token_map": [0, 1, 2]}),
        ("token_map", {"vocabulary": 3}),
        ("token_map", {"token_map": [0, 1], "vocabulary": 3}),
        ("vocabulary", {"token_map": [0, 1, 2], "vocabulary": 2**40}),
    ],
)
def test_a_bad_shape_is_named(place, name, bad):
    arguments = {"slot_map": [0, 0], "drafts": [1, 1]} | bad
    with pytest.raises(ValueError, match=f"^{name} is"):
        filled(place.device).verify(place.put(np.zeros((2, 3), np.float32)), **arguments)
