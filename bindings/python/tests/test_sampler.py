import numpy as np
import pytest

import wavepick
from wavepick import Sampler, Status

SETTINGS = {"temperature": 2.0, "top_k": 30, "presence_penalty": 1.0, "seed": 5}


def test_steps_and_edits_give_the_tokens_of_sample(place, logits):
    rows = logits[:3, 0]
    sampler = Sampler(4, device=place.device, history=32)
    sampler.write(2, history=np.array([1, 2]), **SETTINGS)
    sampler.append(2, 3)
    sampler.append(2, [4, 5])
    sampler.truncate(2, 4)
    sampler.fork(2, 0, stream=8)
    texts = [[1, 2, 3, 4], [], [1, 2, 3, 4]]
    for step in range(4):
        settings = SETTINGS | {"top_k": 30 if step < 2 else 3}
        for slot in (0, 2):
            sampler.write_settings(slot, **settings)
        draws = sampler.step(place.put(rows), [2, -1, 0])
        expected = wavepick.sample(
            rows, history=texts, stream=[0, 0, 8], **settings
        ).tokens.tolist()
        assert place.get(draws.tokens).tolist() == [expected[0], -1, expected[2]]
        assert place.get(draws.status).tolist() == [0, Status.SKIPPED, 0]
        texts = [text + [token] for text, token in zip(texts, expected, strict=True)]


def test_a_graph_of_one_step_decodes_a_text(card, logits):
    samplers = [Sampler(1, device=device, history=8, stop_tokens=1) for device in ("card", None)]
    for sampler in samplers:
        sampler.write(0, stop_tokens={699}, max_tokens=5, **SETTINGS)
    _, replay = card.capture(lambda: samplers[0].step(card.put(logits[0, :1])))
    for _ in range(7):
        replay()
        last = samplers[1].step(logits[0, :1])
    assert last.tokens == -1 and samplers[1].read(0)[3:] == (5, None, Status.MAX_TOKENS, 5, None)
    assert samplers[0].read(0) == samplers[1].read(0)


def test_the_seed_that_is_read_repeats_a_random_text(place):
    flat, sampler = place.put(np.zeros((1, 9000), np.float32)), Sampler(1, device=place.device)
    texts, seed = [], None
    for _ in range(2):
        sampler.write(0, seed=seed)
        texts.append([place.get(sampler.step(flat).tokens).item() for _ in range(4)])
        seed = sampler.read(0).seed
    assert texts[0] == texts[1] and len(set(texts[0])) > 2


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda sampler: sampler.write(2), ValueError, "slot is 2, but must be below"),
        (lambda sampler: sampler.write(-1), ValueError, "slot is -1"),
        (lambda sampler: sampler.write(0, top_p=2), ValueError, "top_p is 2"),
        (lambda sampler: sampler.write(0, top_p=[1, 1]), TypeError, "top_p is"),
        (lambda sampler: sampler.write(0, history=[-1]), ValueError, "history is"),
        (lambda sampler: sampler.write(0, log_probs=0), ValueError, "log_probs is 0"),
        (lambda sampler: sampler.write(0, index_map=[0]), TypeError, "index_map is not a setting"),
        (lambda sampler: sampler.append(1, [1]), ValueError, "slot is 1, which is empty"),
        (
            lambda sampler: sampler.clear(0) or sampler.read(0),
            ValueError,
            "slot is 0, which is empty",
        ),
        (lambda sampler: sampler.fork(0, 0, 1), ValueError, "to is 0"),
        (lambda sampler: Sampler(1, history=-1), ValueError, "history is -1"),
    ],
)
def test_an_error_names_its_argument(place, call, error, message):
    sampler = Sampler(2, device=place.device)
    sampler.write(0)
    with pytest.raises(error, match=message):
        call(sampler)


def test_a_step_that_fails_on_the_host_changes_no_request(logits):
    sampler = Sampler(3)
    for slot in (0, 1):
        sampler.write(slot, history=[slot])
    for message, arguments in [
        ("slot is 2, which is empty", {}),
        ("slot_map is 1 twice", {"slot_map": [1, 0, 1]}),
        ("slot_map is 2147483647, but must be -1, or below", {"slot_map": [2**32, 1, -1]}),
        ("mask_map is 4", {"slot_map": [1, 0, -1], "masks": np.int32([1]), "mask_map": [4, 0, 0]}),
    ]:
        with pytest.raises(ValueError, match=message):
            sampler.step(logits[0], **arguments)
    assert [sampler.read(slot).history for slot in (0, 1)] == [[0], [1]]


def test_logits_must_lie_with_the_slots(card, logits):
    with pytest.raises(ValueError, match="logits is on the CPU, but must be on ROCm device 0"):
        Sampler(3, device="card").step(logits[0])
