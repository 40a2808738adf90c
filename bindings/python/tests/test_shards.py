"""A split vocabulary, with the test as the collective."""

import numpy as np
import pytest
from cards import Host

import wavepick
from wavepick import Sampler, Shard, Status

# Uneven, unaligned and with 20 columns of padding.
CUTS = [(0, 301), (301, 320), (320, 720)]


@pytest.fixture
def rows(logits):
    return logits[:, 0]


def on_shards(place, rows, call, cuts=CUTS):
    """Each rank's result of `call(rank, shard, logits)`, and the bytes a row of each gather."""
    padded = place.put(np.pad(rows, ((0, 0), (0, 20)), constant_values=99))
    offers = [
        call(rank, Shard(first, 700, len(cuts), widest=380, seed=3), padded[:, first:end])
        for rank, (first, end) in enumerate(cuts)
    ]
    results, sizes = [None], []
    while results[0] is None:
        gathered = np.concatenate([place.get(offer.record) for offer in reversed(offers)])
        sizes.append(gathered.nbytes // len(cuts) // len(rows))
        results = [offer.merge(place.put(gathered)) for offer in offers]
    with pytest.raises(ValueError, match="merged already"):
        offers[0].merge(place.put(gathered))
    return results, sizes


def filled(device, **settings):
    sampler = Sampler(4, device=device, history=16)
    for slot in range(4):
        sampler.write(slot, seed=slot, presence_penalty=3.0, **settings)
    return sampler


def test_top_k_and_argmax_are_those_of_the_whole_row(place, rows):
    rows = rows.astype(np.float16)
    expected = wavepick.top_k(rows, 25, largest=False)
    results, _ = on_shards(place, rows, lambda _, shard, own: shard.top_k(own, 25, largest=False))
    for values, indices, status in results:
        assert place.get(indices).tolist() == expected.indices.tolist()
        assert place.get(values).tolist() == expected.values.tolist()
        assert place.get(status).tolist() == [0] * 4
    results, _ = on_shards(place, rows, lambda _, shard, own: shard.argmax(own))
    assert place.get(results[1]).tolist() == wavepick.argmax(rows).tolist()


@pytest.mark.parametrize(
    ("settings", "sizes"),
    [
        ({"top_k": [1, 40, 256, 0], "min_p": 0.01}, [2096]),
        ({"top_p": 0.9, "temperature": 2.0}, [3120, 3120]),
        ({"top_k": 300, "top_p": 0.9}, [1568]),
        ({"top_k": 5, "exchange": "logits"}, [1568]),
    ],
)
def test_sampling_takes_the_least_exchange(place, rows, settings, sizes):
    masks = np.random.default_rng(2).integers(-(2**31), 2**31, (4, 22), np.int32)
    settings = settings | {"seed": 7, "masks": masks, "bias": {310: 4.0}}
    results, sent = on_shards(place, rows, lambda _, shard, own: shard.sample(own, **settings))
    settings.pop("exchange", None)
    expected = wavepick.sample(rows, **settings).tokens.tolist()
    assert [place.get(draws.tokens).tolist() for draws in results] == [expected] * 3
    assert sent == sizes


@pytest.mark.parametrize(
    ("names", "sizes"),
    [("temperature min_p", [2096]), ("top_p", [3120, 3120]), ("top_k top_p", [1568])],
)
def test_arrays_on_a_card_get_an_exchange_for_whatever_they_hold(card, rows, names, sizes):
    arrays = {name: np.full(4, 0.5, np.float32) for name in names.split()}
    if "top_k" in arrays:
        arrays["top_k"] = np.array([0, 5, 300, 600], np.int32)
    given = {name: card.put(array) for name, array in arrays.items()}
    results, sent = on_shards(card, rows, lambda _, shard, own: shard.sample(own, seed=1, **given))
    expected = wavepick.sample(rows, seed=1, **arrays).tokens
    assert card.get(results[0].tokens).tolist() == expected.tolist() and sent == sizes


def test_without_a_seed_the_shards_share_a_new_one(place, rows):
    results, _ = on_shards(place, rows, lambda _, shard, own: shard.sample(own, log_probs=2))
    shard = Shard(0, 700, 1, seed=3)
    expected = wavepick.sample(rows, seed=(seed := shard.new_seed()), log_probs=2)
    assert place.get(results[2].tokens).tolist() == expected.tokens.tolist()
    assert place.get(results[2].best_log_probs) == pytest.approx(expected.best_log_probs, abs=1e-4)
    assert shard.new_seed() != seed
    with pytest.raises(ValueError, match="seed is missing"):
        Shard(0, 700, 1).sample(place.put(rows))
    greedy = Shard(0, 700, 1).sample(place.put(rows), temperature=0)
    assert place.get(greedy.merge(greedy.record).tokens).tolist() == rows.argmax(1).tolist()


def test_slots_stay_in_step_as_their_settings_change(place, rows):
    whole, *ranks = (filled(device, top_k=9) for device in [None] + [place.device] * 3)
    for gathers, edit in [
        (1, lambda sampler: sampler.append(0, [5])),
        (2, lambda sampler: sampler.write_settings(1, seed=1, top_p=0.8)),
        (2, lambda sampler: (sampler.fork(1, 3, 9), sampler.write(1, temperature=0))),
        (1, lambda sampler: sampler.clear(3)),
    ]:
        for sampler in (whole, *ranks):
            edit(sampler)
        slots = [2, -1, 0, 1]
        results, sent = on_shards(
            place, rows, lambda rank, shard, own, at=slots: shard.step(ranks[rank], own, at)
        )
        expected = whole.step(rows, slots).tokens.tolist()
        assert [place.get(draws.tokens).tolist() for draws in results] == [expected] * 3
        assert len(sent) == gathers
    assert [sampler.read(0) for sampler in ranks] == [whole.read(0)] * 3


@pytest.mark.parametrize("by_rejection", [False, True])
def test_verification_is_that_of_the_whole_rows(place, rows, by_rejection):
    whole, plain, *ranks = (filled(own, top_p=0.9) for own in [None] * 2 + [place.device] * 3)
    drafts = [int(plain.step(rows[row : row + 1], [1]).tokens[0]) for row in range(2)] + [0, 0]
    given = {"slot_map": [1, 1, 1, -1], "drafts": drafts}
    if by_rejection:
        given["draft_probs"] = np.full((4, 700), 1 / 700, np.float32)
    results, _ = on_shards(
        place, rows, lambda rank, shard, own: shard.verify(ranks[rank], own, **given)
    )
    expected = whole.verify(rows, **given)
    assert expected.accepted[0] == 2
    for found in results:
        assert place.get(found.draws.tokens).tolist() == expected.draws.tokens.tolist()
        assert place.get(found.accepted).tolist() == expected.accepted.tolist()


@pytest.mark.parametrize(
    ("cuts", "seeds", "message"),
    [
        ([(0, 352), (344, 700)], [1, 1], "an overlap at token 344"),
        ([(0, 344), (352, 700)], [1, 1], "a gap at token 344"),
        ([(0, 352), (352, 700)], [1, 2], "shard"),
    ],
)
def test_bad_shards_give_no_token(place, rows, cuts, seeds, message):
    def call(rank, shard, own):
        return shard.sample(own, seed=seeds[rank], top_k=5)

    if place.device is None:
        with pytest.raises(ValueError, match=message):
            on_shards(place, rows, call, cuts)
        return
    for draws in on_shards(place, rows, call, cuts)[0]:
        assert place.get(draws.tokens).tolist() == [-1] * 4
        assert place.get(draws.status).tolist() == [Status.BAD_SHARDS] * 4


def test_a_shard_that_lacks_a_stage_stops_the_others(card, rows):
    ranks = [filled(card.device, guidance_scale=2.0, top_k=20) for _ in CUTS]

    def call(rank, shard, own):
        return shard.step(ranks[rank], own, unconditional=own if rank else None)

    for draws in on_shards(card, rows, call)[0]:
        assert card.get(draws.status).tolist() == [Status.BAD_SHARDS] * 4


@pytest.mark.parametrize("name", ["drafts", "draft_probs"])
def test_the_cpu_refuses_shards_whose_drafts_differ(rows, name):
    ranks = [filled(None) for _ in CUTS]
    given = {"drafts": np.zeros(4, np.int32), "draft_probs": np.zeros((4, 700), np.float32)}

    def call(rank, shard, own):
        return shard.verify(ranks[rank], own, [0] * 4, **given | {name: given[name] + (rank > 0)})

    with pytest.raises(ValueError, match="drafts"):
        on_shards(Host(), rows, call)


def test_the_cpu_refuses_a_count_that_its_exchange_cannot_give(rows):
    with pytest.raises(ValueError, match="exchange is masses, but must be logits"):
        Shard(0, 700, 1).sample(rows, seed=1, top_p=0.9, count_kept=True, exchange="masses")


def test_bad_arguments_are_named(place, rows):
    rows, shard = place.put(rows), Shard(0, 700, 2)
    offer = shard.top_k(rows, 2)
    for error, message, call in [
        (ValueError, "gathered is of 84 words, but must be 2", lambda: offer.merge(offer.record)),
        (TypeError, "gathered is float32", lambda: offer.merge(rows)),
        (ValueError, "shards is 0", lambda: Shard(0, 700, 0).argmax(rows)),
        (ValueError, "first_token is -1", lambda: Shard(-1, 700, 2).argmax(rows)),
        (ValueError, "exchange is", lambda: shard.sample(rows, seed=1, exchange="all")),
        (ValueError, "widest", lambda: shard.sample(rows, seed=1, exchange="logits")),
    ]:
        with pytest.raises(error, match=message):
            call()
