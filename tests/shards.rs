//! A split vocabulary on the CPU: what it sends, and what it refuses. The conformance list has its answers.

use wavepick::{Draft, Exchange, LogProbs, Logits, Order, Result, Sampling, Shape, Shard, TopK};

const VOCABULARY: usize = 151_936;

fn seeded() -> Sampling {
    Sampling::new().seed(1)
}

fn row(columns: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(1);
    Vec::from_iter((0..columns).map(|_| 8.0 * rng.f32()))
}

#[test]
fn each_request_takes_the_exchange_and_the_bytes_that_the_manual_gives() {
    use Exchange::*;
    let (shard, own) = (Shard::new(0, VOCABULARY, 8), row(VOCABULARY / 8));
    let full = seeded().top_k(256).top_p(0.9).bias(&[(5, 1.0)]);
    for (request, exchange, bytes) in [
        (seeded().temperature(0.0), Candidates, 2096),
        (seeded(), Candidates, 2096),
        (seeded().min_p(0.1), Candidates, 2096),
        (full.clone().typical_p(0.9).log_probs(LogProbs::Raw, 20), Candidates, 3280),
        (full.clone().log_probs(LogProbs::Raw, 120), Candidates, 4080),
        (seeded().top_p(0.9), Masses, 3120),
        (seeded().top_k(257), Masses, 3120),
        (full.order(Order::SGLANG), Masses, 3120),
        (seeded().top_k(257).top_p(0.9), Logits, 48 + VOCABULARY / 2),
        (seeded().top_p(0.9).log_probs(LogProbs::Final, 0), Logits, 48 + VOCABULARY / 2),
        (seeded().top_k(50).top_n_sigma(1.0), Logits, 48 + VOCABULARY / 2),
    ] {
        assert_eq!(Exchange::least_for(&request, VOCABULARY, false), exchange, "{request:?}");
        let record = shard.sampling(&own[..], &request, exchange).unwrap().offer().unwrap();
        assert_eq!(4 * record.len(), bytes, "{request:?}");
    }
    assert_eq!(4 * shard.offer_top_k(&own[..], &TopK::new(256)).unwrap().len(), 272 + 256 * 8);
}

#[test]
fn bad_calls_name_their_cause() {
    use Exchange::*;
    let (shard, own, request) = (Shard::new(0, 600, 2), row(300), seeded());
    let (rows, options) = (wavepick::Logits::new(&own, Shape::new(1, 300)), TopK::new(2));
    let offer = |shard: Shard, request: &Sampling, exchange| {
        shard.sampling(rows, request, exchange)?.offer()
    };
    let steps = shard.sampling(rows, &request, Candidates).unwrap();
    let record = steps.offer().unwrap();
    let (no_drafts, tokens) = ([Draft::new(&[])], Vec::from_iter(0..300));
    let verifying = shard.verifying(rows, &request, &no_drafts, Candidates).unwrap();
    let refusals: [(&str, Result<()>); 14] = [
        ("shards is 0", offer(Shard::new(0, 600, 0), &request, Candidates).map(drop)),
        ("shards is 257", offer(Shard::new(0, 600, 257), &request, Candidates).map(drop)),
        ("seed is missing", offer(shard, &Sampling::new(), Candidates).map(drop)),
        ("exchange is candidates", offer(shard, &seeded().top_p(0.5), Candidates).map(drop)),
        ("columns is 300", offer(shard.widest(299), &request, Logits).map(drop)),
        (
            "token_map is set",
            shard.sampling(rows.token_map(&tokens, 600), &request, Logits).map(drop),
        ),
        ("exchange is candidates", steps.weigh(&record.repeat(2)).map(drop)),
        ("gathered", steps.merge(&record).map(drop)),
        ("shards is a list with an overlap", steps.merge(&record.repeat(2)).map(drop)),
        ("drafts is missing", steps.merge_drafts(&record.repeat(2)).map(drop)),
        ("drafts is passed", verifying.merge(&record.repeat(2)).map(drop)),
        ("lengths is set", shard.offer_top_k(rows.lengths(&[5]), &options).map(drop)),
        ("index_order is set", shard.offer_top_k(rows, &TopK::new(2).index_order(true)).map(drop)),
        ("gathered", shard.merge_top_k::<f32>(usize::MAX >> 40, &options, &record).map(drop)),
    ];
    for (start, result) in refusals {
        let message = result.unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    }
}

/// A record that was damaged on its way may give a wrong token, but only one of the vocabulary.
#[test]
fn damaged_records_cause_no_panic() {
    let (whole, rng) = (row(600), &mut fastrand::Rng::with_seed(2));
    let requests = [seeded().top_k(9), seeded().top_p(0.9), seeded().top_k(40).typical_p(0.5)];
    let mut merged = 0;
    for turn in 0..3000 {
        let request = requests[turn % 3].clone().log_probs(LogProbs::Raw, 3).bias(&[(1, 1.0)]);
        let exchange = [Exchange::Masses, Exchange::Logits][usize::from(turn % 5 == 0)];
        let on = |first| {
            let own = Logits::new(&whole[first..first + 300], Shape::new(1, 300));
            Shard::new(first, 600, 2).sampling(own, &request, exchange).unwrap()
        };
        let ranks = [on(0), on(300)];
        let mut all = ranks.each_ref().map(|own| own.offer().unwrap()).concat();
        let mut damaged = |all: &[u32]| {
            let (mut all, width, any) = (all.to_vec(), all.len() / 2, rng.u32(..));
            let place = rng.usize(..2) * width + (rng.usize(..width) >> rng.u32(..7));
            all[place] = rng.choice([0, 300, 600, u32::MAX, any]).unwrap();
            all
        };
        if exchange == Exchange::Masses {
            drop(ranks[0].weigh(&damaged(&all)));
            all = ranks.each_ref().map(|own| own.weigh(&all).unwrap()).concat();
        }
        if let Ok(draws) = ranks[1].merge(&damaged(&all)) {
            assert!(draws[0].token.is_none_or(|token| token < 600), "turn {turn}");
            merged += 1;
        }
    }
    assert!((1000..3000).contains(&merged), "{merged}");
}
