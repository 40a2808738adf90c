import threading
import time

import numpy as np
import pytest

import wavepick
from wavepick import Mapped, Status

BY_ROW = {
    "temperature": [0.7, 0.0, 1.3, 2.0],
    "top_k": [50, 0, 400, 5],
    "top_p": [0.9, 1.0, 0.5, 1.0],
    "min_p": [0.0, 0.0, 0.01, 0.2],
    "seed": [1, 2**63 + 5, 3, -4],
    "stream": [0, 9, 2**32 - 1, 1],
    "position": [5, 0, 7, 2**31],
    "repetition_penalty": [1.0, 3.0, 1.2, 1.0],
    "frequency_penalty": [0.0, 0.5, 0.0, 2.0],
    "presence_penalty": [0.3, 0.0, 0.0, 1.0],
    "penalty_window": [2, 300, 10, 99],
    "history": [[1, 2, 3], list(range(400)), [], [7]],
    "prompt_length": [1, 0, 0, 1],
    "stop_tokens": [[9], [], [5, 4, 3], [8]],
    "min_tokens": [0, 0, 4, 0],
    "max_tokens": [3, 500, 9, 0],
    "bias": [{3: 9.0}, {}, {1: -np.inf, 0: 4.0}, {}],
}
REPORTS = {"log_probs": 3, "count_kept": True}


def assert_same(found, expected, get=np.asarray):
    for own, wanted in zip(found, expected, strict=True):
        assert (own is None) == (wanted is None)
        if own is not None:
            np.testing.assert_allclose(get(own), wanted, atol=2e-4)


def test_each_row_draws_as_its_own_request_does(place, logits):
    rows = logits[:, -1]
    sampler = wavepick.Sampler(4, log_probs=3)
    for row in range(4):
        sampler.write(row, log_probs=3, **{name: values[row] for name, values in BY_ROW.items()})
    expected = sampler.step(rows, count_kept=True)
    assert expected.tokens[3] == -1 and expected.status[3] == Status.MAX_TOKENS | Status.SKIPPED
    assert_same(wavepick.sample(place.put(rows), **BY_ROW, **REPORTS), expected, place.get)


def test_an_engines_arrays_are_taken_as_they_are(place, logits):
    rows, entries = logits[:, 0], [5, 0, 3, 0]
    seeds, text = np.int64([7, 0, 0, -8, 0, 2**40]), np.arange(60).reshape(6, 10)
    top_k, lengths = np.int32([-1, 20, 2**30, 3]), np.int64([10, 0, 4, 9])
    shared = {"frequency_penalty": 2.0, "top_p": 0.9, "order": "sglang"} | REPORTS
    history = [
        text[entry, :length].tolist() for entry, length in zip(entries, lengths, strict=True)
    ]
    expected = wavepick.sample(
        rows, seed=seeds[entries], history=history, top_k=[0, 20, 0, 3], **shared
    )
    found = wavepick.sample(
        place.put(rows),
        index_map=place.put(np.int32(entries)),
        seed=Mapped(place.put(seeds)),
        history=Mapped(place.put(text)),
        history_length=place.put(lengths),
        top_k=place.put(top_k),
        **shared,
    )
    assert_same(found, expected, place.get)


def test_streams_default_to_the_row_for_one_seed_and_to_0_for_many(place):
    flat = place.put(np.zeros((6, 5000), np.float32))

    def tokens(**settings):
        return place.get(wavepick.sample(flat, **settings).tokens).tolist()

    assert tokens(seed=7) == tokens(seed=7, stream=list(range(6))) == tokens(seed=np.int64([7]))
    assert len(set(tokens(seed=7))) == 6
    assert tokens(seed=[7] * 6) == tokens(seed=7, stream=0) == tokens(seed=7)[:1] * 6
    assert tokens(seed=Mapped([7]), index_map=[0] * 6) == tokens(seed=7, stream=0)
    assert tokens(seed=7, position=2) == tokens(seed=7, history=[4, 4]) != tokens(seed=7)
    for stream in (None, 3, [3] * 6):
        assert len(set(tokens(stream=stream) + tokens(stream=stream))) > 9


def test_other_forms_of_a_setting_mean_the_same(place, logits):
    shared = {"seed": 4, "presence_penalty": 9.0, "min_tokens": 1, "log_probs": ("adjusted", 256)}
    rows = place.put(logits[0, :, :200])
    for name, usual, others in [
        ("history", [[1, 2], [], [0]], [[np.array([1, 2]), None, range(1)]]),
        ("history", [[5, 6]] * 3, [[5, 6], range(5, 7), np.uint16([5, 6])]),
        ("stop_tokens", [[2]] * 3, [2, {2}, [2], [{2}, (2,), [2, 2]]]),
        ("bias", [{1: 2.0}, {}, {}], [[[(1, 2.0)], None, []]]),
        ("bias", [{1: 2.0}] * 3, [{1: 2}, [(1, 2.0)], [[1, 1], [1, 1]]]),
        ("seed", [7] * 3, [np.broadcast_to(7, 3)]),
    ]:
        expected = wavepick.sample(logits[0, :, :200], count_kept=True, **shared | {name: usual})
        for other in others:
            found = wavepick.sample(rows, count_kept=True, **shared | {name: other})
            assert_same(found, expected, place.get)


def test_draws_follow_the_distribution():
    shares = np.float32([0.5, 0.25, 0.15, 0.1])
    draws = wavepick.sample(
        np.broadcast_to(np.log(shares), (40_000, 4)), top_k=3, seed=1, log_probs=4
    )
    expected = np.append(shares[:3] / 0.9, 0)
    assert np.abs(np.bincount(draws.tokens, minlength=4) / 40_000 - expected).max() < 0.01
    np.testing.assert_allclose(draws.log_probs, np.log(expected[draws.tokens]), atol=1e-4)
    assert draws.best_tokens[0].tolist() == [0, 1, 2, -1] and np.isnan(draws.best_log_probs[0, 3])


def test_results_have_the_leading_dimensions(place, logits):
    draws = wavepick.sample(place.put(logits), temperature=np.zeros((4, 3)), log_probs=("raw", 2))
    np.testing.assert_array_equal(place.get(draws.tokens), logits.argmax(-1))
    assert draws.best_logits.shape == (4, 3, 2) and draws.kept is None
    assert wavepick.sample(place.put(logits[0, 0])).tokens.shape == ()
    assert wavepick.sample(place.put(logits[:0, 0]), top_k=[]).tokens.shape == (0,)


def test_masks_and_rows_with_no_token(place):
    rows = place.put(np.float32([[1, 2, 3], [1, 2, 3], [np.nan, 2, 1]]))
    draws = wavepick.sample(
        rows, temperature=0, masks=place.put(np.int32([[1], [0]])), mask_map=[0, 1, -1]
    )
    assert place.get(draws.tokens).tolist() == [0, -1, 1]
    assert place.get(draws.status).tolist() == [Status.OK, Status.NOTHING_KEPT, Status.HAD_NAN]
    assert place.get(wavepick.sample(rows, masks=np.uint32([2])).tokens).tolist() == [1, 1, 1]


def test_a_graph_reads_its_arrays_at_each_replay(card, logits):
    rows, position = logits[:, 0], card.put(np.int64([0]))
    settings = {"seed": 3, "temperature": [1, 2, 3, 4], "bias": {1: 2.0}}
    draws, replay = card.capture(
        lambda: wavepick.sample(card.put(rows), position=position, **settings)
    )
    for position[0] in range(3):
        replay()
        expected = wavepick.sample(rows, position=int(position[0]), **settings)
        np.testing.assert_array_equal(card.get(draws.tokens), expected.tokens)


def test_a_bad_value_on_the_card_spoils_only_its_row(card, logits):
    draws = wavepick.sample(card.put(logits[0]), temperature=card.put(np.float32([0, -1, 0])))
    assert card.get(draws.status).tolist() == [0, Status.BAD_SETTINGS, 0]
    assert card.get(draws.tokens).tolist() == [logits[0, 0].argmax(), -1, logits[0, 2].argmax()]


def test_other_threads_run_while_the_cpu_works():
    rows = np.broadcast_to(
        np.random.default_rng(0).standard_normal(1 << 20, np.float32), (96, 1 << 20)
    )
    for call in (lambda: wavepick.sample(rows, top_p=0.9), lambda: wavepick.top_k(rows, 5000)):
        worker, times = threading.Thread(target=call), [time.perf_counter()]
        worker.start()
        while worker.is_alive():
            time.sleep(0.001)
            times.append(time.perf_counter())
        assert len(times) > 10 and np.diff(times).max() < (times[-1] - times[0]) / 2


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"temperature": -1}, ValueError, "temperature is -1"),
        ({"temperature": [1, np.nan]}, ValueError, "temperature is NaN for row 1"),
        ({"temperature": [1, 1, 1]}, ValueError, "temperature is for 3 rows, but must be for 2"),
        ({"temperature": "hot"}, TypeError, "temperature is"),
        ({"temprature": 1}, TypeError, "temprature is not a setting"),
        ({"top_p": 1.5}, ValueError, "top_p is 1.5"),
        ({"top_k": -1}, ValueError, "top_k is -1"),
        ({"top_k": 0.5}, TypeError, "top_k is 0.5"),
        ({"top_k": [0.5, 1]}, TypeError, "top_k is float64"),
        ({"seed": 2**64}, ValueError, "seed is 18446744073709551616"),
        ({"order": "mine"}, ValueError, 'order is "mine"'),
        ({"log_probs": 257}, ValueError, "log_probs is 257"),
        ({"log_probs": ("cooked", 1)}, ValueError, "log_probs is of kind"),
        ({"bias": {1: np.inf}}, ValueError, "bias is inf for token 1"),
        ({"bias": [1, 2]}, TypeError, "bias must be a dict"),
        ({"bias": {"1": 2}}, TypeError, "bias has a token id"),
        ({"log_probs": False}, TypeError, "log_probs is False"),
        ({"history": [1], "history_length": [1, 2]}, ValueError, "history_length is 2 for row 1"),
        ({"seed": Mapped([1, 2]), "index_map": [0, 2]}, ValueError, "index_map is 2 for row 1"),
        ({"history": 3}, ValueError, "history is a scalar"),
        ({"history_length": [1, 1]}, ValueError, "history is missing"),
        ({"seed": Mapped([1, 2])}, ValueError, "index_map is missing"),
        ({"min_tokens": 2, "max_tokens": 1}, ValueError, "min_tokens is 2"),
        ({"masks": np.zeros((2, 1), bool)}, TypeError, "masks is bool"),
        ({"masks": np.zeros((3, 1), np.int32)}, ValueError, "masks is for 3 rows"),
    ],
)
def test_an_error_names_its_argument(place, settings, error, message):
    with pytest.raises(error, match=message):
        wavepick.sample(place.put(np.zeros((2, 3), np.float32)), **settings)


def test_an_array_on_a_card_does_not_serve_logits_on_the_host(card, logits):
    with pytest.raises((TypeError, ValueError), match="top_k is"):
        wavepick._native.sample(
            card, logits[0], {}, [("top_k", card.put([1, 2, 3]), False)], (None,) * 6, False, None
        )
