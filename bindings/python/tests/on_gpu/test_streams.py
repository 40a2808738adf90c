"""What only a real card under torch can show. With none, these fail."""

import pytest
import torch

import wavepick
from wavepick import distributed


@pytest.fixture
def rows():
    return 3 * torch.randn(4, 151_936, device="cuda", dtype=torch.bfloat16)


def test_calls_follow_the_current_stream_and_do_not_wait(rows):
    def calls():
        return wavepick.argmax(rows), wavepick.sample(
            rows, top_k=[1, 1, 1, 1], bias={0: 1.0}
        ).tokens

    with torch.cuda.stream(stream := torch.cuda.Stream()):
        # A kernel's first launch waits for the device, as CUDA loads it only then.
        torch.cuda.synchronize()
        rows[:, 77] = 0
        calls()
        torch.cuda._sleep(1)
        torch.cuda.synchronize()
        torch.cuda._sleep(1_000_000_000)
        rows[:, 77] = 100
        found = calls()
        assert not stream.query()
        assert [each.tolist() for each in found] == [[77] * 4] * 2


def test_a_graph_replays_with_new_logits_positions_and_noise(rows):
    position, sampler = (
        torch.zeros(1, dtype=torch.int64, device="cuda"),
        wavepick.Sampler(4, device="cuda"),
    )
    for slot in range(4):
        sampler.write(slot, seed=7, stream=slot, top_p=0.9)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        best = wavepick.top_k(rows, 50)
        seeded = wavepick.sample(rows, seed=7, position=position, top_p=0.9)
        stepped, unseeded = sampler.step(rows), wavepick.sample(torch.zeros_like(rows))
    seen = set()
    for step in range(5):
        rows.normal_(0, 3)
        position.fill_(step)
        graph.replay()
        expected = wavepick.sample(rows.cpu(), seed=7, position=step, top_p=0.9).tokens.tolist()
        assert seeded.tokens.tolist() == stepped.tokens.tolist() == expected
        assert torch.equal(best.indices.cpu(), wavepick.top_k(rows.cpu(), 50).indices)
        seen.update(unseeded.tokens.tolist())
    assert len(seen) > 17


def test_compiling_with_graphs(rows):
    def step(rows, position):
        return wavepick.sample(rows + 1, seed=3, position=position, top_k=40).tokens

    compiled = torch.compile(step, mode="reduce-overhead", fullgraph=True)
    for position in torch.arange(5, device="cuda"):
        assert compiled(rows, position).tolist() == step(rows, position).tolist()


def test_a_tensor_on_the_card_does_not_serve_logits_on_the_host(rows):
    with pytest.raises(ValueError, match="temperature is on (CUDA|ROCm) device 0"):
        wavepick.sample(rows.cpu(), temperature=rows[:, 0].abs())


@pytest.mark.parametrize("products", ["vectors", "matrices"])
def test_a_graph_goes_from_a_models_own_head_to_a_token(products):
    layer = torch.nn.Linear(1024, 50_001, bias=False, device="cuda", dtype=torch.bfloat16)
    hidden = torch.randn(40, 3, 1024, device="cuda", dtype=torch.bfloat16)
    head = wavepick.Head(layer.weight, products=products)
    assert head.products == products
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        logits = head.logits(hidden[:, -1])
        best = wavepick.argmax(logits)
    hidden.normal_()
    graph.replay()
    expected = hidden[:, -1].double() @ layer.weight.double().T
    assert (logits - expected).abs().max() < 1e-4
    assert torch.equal(best, logits.argmax(-1))
    assert torch.equal(head.logits(hidden[7, -1]), logits[7])


def test_a_split_step_goes_through_the_collective_in_a_graph(rows, tmp_path):
    torch.distributed.init_process_group("nccl", f"file://{tmp_path}/store", world_size=1, rank=0)
    shard = distributed.shard_of(rows.shape[1])
    sampler, whole = wavepick.Sampler(4, device="cuda"), wavepick.Sampler(4)
    for slot in range(4):
        for each in sampler, whole:
            each.write(slot, seed=slot, top_p=0.9, top_k=50 * (slot % 2))
    assert distributed.argmax(rows, shard).equal(wavepick.argmax(rows))
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        draws = distributed.step(sampler, rows, shard)
        with pytest.raises(ValueError, match="seed is missing"):
            distributed.sample(rows, shard)
    for _ in range(5):
        rows.normal_(0, 3)
        graph.replay()
        assert draws.tokens.tolist() == whole.step(rows.cpu()).tokens.tolist()
    del graph
    torch.distributed.destroy_process_group()


@pytest.mark.parametrize("settings", [{"top_k": 50}, {"top_p": 0.9}, {"top_k": 999, "top_p": 0.9}])
def test_shards_on_one_card_give_the_unsplit_tokens(rows, settings):
    offers = [
        wavepick.Shard(18_992 * rank, 151_936, 8).sample(own, seed=7, **settings)
        for rank, own in enumerate(rows.chunk(8, dim=1))
    ]
    results = [None]
    while results[0] is None:
        gathered = torch.cat([offer.record for offer in offers])
        results = [offer.merge(gathered) for offer in offers]
    expected = wavepick.sample(rows.cpu(), seed=7, **settings).tokens.tolist()
    assert [draws.tokens.tolist() for draws in results] == [expected] * 8
