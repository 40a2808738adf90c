"""`wavepick.distributed` in real processes, with gloo and on models' logits."""

import datetime
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.distributed as dist

import wavepick
from wavepick import Sampler, Shard
from wavepick import distributed as split

DATA = Path(__file__).parents[4] / "data"
REQUESTS = [
    {"temperature": 0},
    {},
    {"top_k": 40, "top_p": 0.95, "min_p": 0.05, "order": "llama-cpp"},
    {"top_k": 256, "log_probs": ("raw", 5), "count_kept": True},
    {"min_p": 0.02, "bias": {49_000: 9.0, 13: -np.inf}, "log_probs": ("adjusted", 3)},
    {"top_p": 0.9, "temperature": 1.5},
    {"top_k": 1000, "temperature": 2.0},
    {"top_k": 1000, "top_p": 0.9, "log_probs": 2},
    {"typical_p": 0.9, "top_k": 100, "soft_cap": 30.0},
    {"mirostat": 2},
]


def part_of(rows, group, is_even):
    """This rank's shard and columns. Even ones are padded as an engine pads them."""
    rank, ranks, size = dist.get_rank(group), dist.get_world_size(group), rows.shape[1]
    if is_even:
        padded = torch.nn.functional.pad(rows, (0, -size % (64 * ranks)), value=1e4)
        own = padded.chunk(ranks, dim=1)[rank]
        return split.shard_of(own.shape[1], group, vocabulary=size), own
    own = rows.tensor_split([13, 5001, 40_000][: ranks - 1], dim=1)[rank]
    return split.shard_of(own.shape[1], group), own


def assert_same(found, expected):
    for own, wanted in zip(found, expected, strict=True):
        if isinstance(own, tuple):
            assert_same(own, wanted)
        else:
            torch.testing.assert_close(own, wanted, rtol=0, atol=1e-4, equal_nan=True)


def stateless(rows, shard, own, group):
    assert_same(split.top_k(own, 300, shard, group)[:2], wavepick.top_k(rows, 300))
    assert split.argmax(own, shard, group).equal(wavepick.argmax(rows))
    words = (len(rows), -(-rows.shape[1] // 32))
    masks = torch.randint(2**31, words, dtype=torch.int32, generator=torch.manual_seed(1))
    for seed, request in enumerate(REQUESTS * 2):
        given = request | {"seed": seed, "masks": masks if seed >= len(REQUESTS) else None}
        assert_same(split.sample(own, shard, group, **given), wavepick.sample(rows, **given))


def decoding(rows, shard, own, group):
    """A text that runs ahead makes the drafts, of which the last is wrong."""
    sampler, whole, ahead = (Sampler(len(rows)) for _ in range(3))
    for slot in range(len(rows)):
        seed, filters = shard.new_seed(), [{"top_k": 50}, {"top_p": 0.95}][slot % 2]
        for each in sampler, whole, ahead:
            each.write(slot, seed=seed, temperature=1.3, frequency_penalty=2.0, **filters)
    for _ in range(8):
        assert_same(split.step(sampler, own, shard, group), whole.step(rows))
        ahead.step(rows)
    drafts = [int(ahead.step(rows[:1], [1]).tokens) + (step == 2) for step in range(3)]
    given = {"slot_map": [1] * 4, "drafts": drafts, "row_map": [0] * 4}
    found = split.verify(sampler, own, shard=shard, group=group, **given)
    assert_same(found, whole.verify(rows, **given))
    assert found.accepted[0] == 2 and sampler.read(1) == whole.read(1)


def unseeded(shard, own):
    drawn = [split.sample(own, shard, temperature=9.0).tokens.tolist() for _ in range(2)]
    every = [None] * shard.shards
    dist.all_gather_object(every, drawn)
    assert every == [drawn] * shard.shards and drawn[0] != drawn[1]


def faults(shard, own):
    """Every rank gets the error, and the group can go on."""
    is_odd = dist.get_rank() == 1
    moved = [
        Shard(shard.first_token + is_odd * by, shard.vocabulary, shard.shards) for by in (-1, 1)
    ]
    for message, call in [
        ("an overlap", lambda: split.argmax(own, moved[0])),
        ("a gap", lambda: split.sample(own, moved[1], seed=1)),
        ("shard", lambda: split.sample(own, shard, seed=int(is_odd))),
        ("shard", lambda: split.sample(own, shard, seed=1, top_k=5 + is_odd)),
        ("disagree", lambda: split.sample(own, shard, seed=1, top_p=0.5 if is_odd else 1.0)),
        ("disagree", lambda: split.top_k(own[: 1 + is_odd], 5, shard)),
        ("top_p is|rank 1 refused", lambda: split.sample(own, shard, seed=1, top_p=1.0 + is_odd)),
        ("vocabulary is", lambda: split.shard_of(9, vocabulary=5 + is_odd)),
        ("columns is", lambda: split.shard_of(-9 if is_odd else 9)),
        ("the group's", lambda: split.argmax(own, Shard(0, 9, 7))),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    for given in {"logits": own.float().numpy()}, {"logits": own, "bias": "x"}:
        with pytest.raises(TypeError if is_odd else ValueError):
            split.sample(shard=shard, **(given if is_odd else {"logits": own}))


def on_rank(rank, ranks, store):
    timeout = datetime.timedelta(seconds=60)
    dist.init_process_group("gloo", f"file://{store}", timeout, ranks, rank)
    for name, dtype in [("xlmr_f16", None), ("gpt2", None), ("smollm2", torch.bfloat16)]:
        rows = torch.from_numpy(np.load(DATA / f"{name}.npy")).to(dtype)
        for is_even in False, True:
            shard, own = part_of(rows, None, is_even)
            stateless(rows, shard, own, None)
            decoding(rows, shard, own, None)
    faults(shard, own)
    unseeded(shard, own)
    compiled = torch.compile(lambda own: split.argmax(2 * own, shard) + 1, backend="eager")
    assert compiled(own).equal(wavepick.argmax(rows) + 1)
    # A group whose ranks are not the world's.
    pair = dist.new_group([ranks - 2, ranks - 1])
    if rank >= ranks - 2:
        stateless(rows, *part_of(rows, pair, True), pair)
    dist.destroy_process_group()


@pytest.mark.parametrize("ranks", [2, 3, 4])
def test_every_rank_gets_the_unsplit_results(ranks, tmp_path):
    torch.multiprocessing.spawn(on_rank, (ranks, tmp_path / "store"), ranks)
