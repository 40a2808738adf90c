//! Holds the transforms, the extra samplers and scoring to their formulas in f64, within the tolerances
//! that docs/samplers.md states, on real logits.

mod common;

use fastrand::Rng;
use wavepick::{Draw, LogProbs, Logits, Order, Picker, Sampling, Scoring, Shape};

/// On a share of the mass, and relative to a bar on a probability.
const SHARE: f64 = 1e-5;
const BAR: f64 = 1e-4;

/// The best of a real row, best first, at a temperature.
struct Softmax {
    logits: Vec<f32>,
    temperature: f32,
    shares: Vec<f64>,
    entropy: f64,
}

impl Softmax {
    fn new(logits: Vec<f32>, temperature: f32) -> Self {
        let weight = |&logit: &f32| {
            ((f64::from(logit) - f64::from(logits[0])) / f64::from(temperature)).exp()
        };
        let total: f64 = logits.iter().map(weight).sum();
        let shares = Vec::from_iter(logits.iter().map(|logit| weight(logit) / total));
        let entropy = shares.iter().map(|&own| -own * own.max(1e-300).ln()).sum();
        Self { logits, temperature, shares, entropy }
    }

    fn draw(&self, request: Sampling) -> Draw {
        let request = request.temperature(self.temperature).seed(1).log_probs(LogProbs::Final, 2);
        Picker::cpu().sample(&self.logits, &request).unwrap().remove(0)
    }

    /// How many reach a bar that is a little higher, and a little lower.
    fn reaching(&self, bar: f64) -> [usize; 2] {
        [BAR, -BAR]
            .map(|slack| self.shares.partition_point(|&own| own >= bar * (1.0 + slack)).max(1))
    }

    #[track_caller]
    fn assert_keeps(&self, request: Sampling, [fewest, most]: [usize; 2]) -> Draw {
        let draw = self.draw(request.clone());
        let kept = draw.kept.unwrap() as usize;
        assert!((fewest..=most).contains(&kept), "{kept} is not in {fewest}..={most}: {request:?}");
        draw
    }
}

fn for_real_rows(check: impl Fn(&Softmax, &mut Rng)) {
    let rng = &mut Rng::with_seed(1);
    for mut row in ["smollm2.npy", "gpt2.npy"].into_iter().flat_map(common::real_rows) {
        row.sort_by(|a, b| b.total_cmp(a));
        for length in [3, 40, 40, 300, 3000, row.len()] {
            check(&Softmax::new(row[..length].to_vec(), 0.5 + rng.f32()), rng);
        }
    }
}

#[test]
fn the_cutoffs_and_xtc_have_their_bars() {
    for_real_rows(|row, rng| {
        let bar = 10_f32.powf(-0.4 - 5.0 * rng.f32());
        let eta = f64::from(bar).min(f64::from(bar).sqrt() * (-row.entropy).exp());
        row.assert_keeps(Sampling::new().epsilon_cutoff(bar), row.reaching(bar.into()));
        row.assert_keeps(Sampling::new().eta_cutoff(bar), row.reaching(eta));
        let [most, fewest] = row.reaching(bar.into()).map(|likely| row.logits.len() + 1 - likely);
        row.assert_keeps(Sampling::new().xtc_probability(1.0).xtc_threshold(bar), [fewest, most]);
    });
}

#[test]
fn xtc_acts_as_often_as_its_chance() {
    let request = Sampling::new().xtc_probability(0.3).seed(5);
    let requests = Vec::from_iter((0..20_000).map(|position| request.clone().position(position)));
    let logits = Logits::new(&[0.1, 0.0_f32], Shape::new(requests.len(), 2).with_stride(0));
    let draws = Picker::cpu().sample(logits, &requests).unwrap();
    let count = |is: fn(&&Draw) -> bool| draws.iter().filter(is).count() as f64 / 20_000.0;
    assert!((count(|draw| draw.kept == Some(1)) - 0.3).abs() < 0.01);
    // So its coin says nothing of the tokens' noise.
    assert!((count(|draw| draw.token == Some(0)) - 0.7 * 0.525).abs() < 0.01);
}

#[test]
fn top_n_sigma_has_the_rows_deviation() {
    for_real_rows(|row, rng| {
        let (logits, count) =
            (row.logits.iter().map(|&own| f64::from(own)), row.logits.len() as f64);
        let mean = logits.clone().sum::<f64>() / count;
        let sigma = (logits.clone().map(|own| (own - mean).powi(2)).sum::<f64>() / count).sqrt();
        let (n, largest) =
            (5.0 * rng.f32(), logits.clone().fold(0.0, |most, own| own.abs().max(most)));
        let bars = [-1e-4, 1e-4]
            .map(|slack| f64::from(row.logits[0]) - f64::from(n) * (sigma + slack * largest));
        let counts = bars.map(|bar| logits.clone().filter(|&own| own >= bar).count().max(1));
        row.assert_keeps(Sampling::new().top_n_sigma(n), counts);
    });
}

#[test]
fn typical_p_keeps_a_share_around_the_entropy() {
    for_real_rows(|row, rng| {
        let share = rng.f32();
        let request =
            Sampling::new().typical_p(share).order(Order::TRANSFORMERS.typical_first(true));
        let gap = |own: f64| (-own.ln() - row.entropy).abs();
        let draw = row.draw(request);
        let kept = &row.shares[draw.best[0].token as usize..][..draw.kept.unwrap() as usize];
        let (furthest, share) = (gap(kept[0]).max(gap(kept[kept.len() - 1])), f64::from(share));
        let within = |limit: f64| row.shares.iter().filter(|&&own| gap(own) <= limit).sum::<f64>();
        assert!(
            within(furthest - BAR) <= share + SHARE && kept.iter().sum::<f64>() >= share - SHARE
        );
        assert!(kept.iter().sum::<f64>() >= within(furthest - BAR) - 1e-12);
    });
}

#[test]
fn dynamic_temperature_follows_the_entropy() {
    for_real_rows(|row, rng| {
        let (range, exponent) = (rng.f32(), 0.3 + 2.0 * rng.f32());
        let request =
            Sampling::new().temperature(1.2).dynatemp_range(range).dynatemp_exponent(exponent);
        let chosen = wavepick::explain(&row.logits, &request).unwrap()[1].temperature.unwrap();
        let entropy =
            Softmax::new(row.logits.clone(), 1.0).entropy / (row.logits.len() as f64).ln();
        let at = |entropy: f64| {
            1.2 + f64::from(range) * (2.0 * entropy.max(0.0).powf(exponent.into()) - 1.0)
        };
        assert!((at(entropy - 1e-4) - 1e-5..at(entropy + 1e-4) + 1e-5).contains(&chosen.into()));
    });
}

#[test]
fn mirostat_keeps_its_count_and_moves_its_state() {
    for_real_rows(|row, rng| {
        let mu = 14.0 * rng.f32();
        let (mut products, mut squares) = (0.0, 0.0);
        for (rank, pair) in (1..100).map(f64::from).zip(row.shares.windows(2)) {
            products += (1.0 / rank).ln_1p() * (pair[0] / pair[1]).ln();
            squares += (1.0 / rank).ln_1p().powi(2);
        }
        let (s, size) = (products / squares, row.logits.len() as f64);
        let k = ((s - 1.0) * f64::from(mu).exp2() / (1.0 - size.powf(1.0 - s))).powf(1.0 / s);
        let zipf = [0.999, 1.001].map(|slack| (k * slack).clamp(1.0, size) as usize);
        for (version, counts) in [(1, zipf), (2, row.reaching((-f64::from(mu)).exp2()))] {
            let draw = row.assert_keeps(
                Sampling::new().mirostat(version).mirostat_eta(1.0).state(mu),
                counts,
            );
            let total: f64 = row.shares[..draw.kept.unwrap() as usize].iter().sum();
            let surprise = -(row.shares[draw.token.unwrap() as usize] / total).log2();
            assert!((f64::from(draw.state.unwrap() - mu) + surprise - 5.0).abs() < 1e-4);
        }
    });
}

#[test]
fn adaptive_p_draws_by_the_reshaped_logits_and_moves_its_mean() {
    const DRAWS: usize = 40_000;
    let row = Softmax::new(vec![2.0, 1.2, 0.9, 0.0, -3.0], 1.0);
    let request = Sampling::new().adaptive_target(0.3).adaptive_decay(0.5).state(0.35).seed(2);
    let requests =
        Vec::from_iter((0..DRAWS as u32).map(|position| request.clone().position(position)));
    let logits = Logits::new(&row.logits, Shape::new(DRAWS, 5).with_stride(0));
    let draws = Picker::cpu().sample(logits, &requests).unwrap();
    let gaps = row.shares.iter().map(|own| (own - 0.25).abs() / 0.3);
    let weights = Vec::from_iter(gaps.map(|gap| (-10.0 * gap * gap / (1.0 + gap)).exp()));
    let mut chi_square = 0.0;
    for (token, share) in row.shares.iter().enumerate() {
        let own = Vec::from_iter(draws.iter().filter(|draw| draw.token == Some(token as u32)));
        assert!((f64::from(own[0].state.unwrap()) - (0.35 + share) / 2.0).abs() < SHARE);
        let expected = DRAWS as f64 * weights[token] / weights.iter().sum::<f64>();
        chi_square += (own.len() as f64 - expected).powi(2) / expected;
    }
    // The 99.9th percentile with 4 degrees of freedom.
    assert!(chi_square < 18.47, "{chi_square}");
}

#[test]
fn the_soft_cap_is_near_tanh_and_keeps_the_order() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..300 {
        let cap = 10_f32.powf(8.0 * rng.f32() - 4.0);
        let mut row = Vec::from_iter(
            (0..256).map(|_| cap * (2.0 * rng.f32() - 1.0) * 10_f32.powf(1.5 - 5.0 * rng.f32())),
        );
        row.sort_by(|a, b| b.total_cmp(a));
        let request = Sampling::new().soft_cap(cap).log_probs(LogProbs::Raw, 256);
        for (place, best) in
            Picker::cpu().sample(&row, &request).unwrap()[0].best.iter().enumerate()
        {
            let (logit, cap) = (f64::from(row[place]), f64::from(cap));
            let error = (f64::from(best.logit) - cap * (logit / cap).tanh()).abs();
            assert!(
                best.token as usize == place && error <= (3e-7 * cap).min(3e-5 * logit.abs()),
                "{logit} {cap}"
            );
        }
    }
}

#[test]
fn scores_are_the_log_softmax_and_the_rank() {
    for_real_rows(|row, rng| {
        let ids = Vec::from_iter((0..9).map(|_| rng.u32(..row.logits.len() as u32)));
        let scores = Picker::cpu()
            .score(&row.logits, &ids, &Scoring::new(9).temperature(row.temperature))
            .unwrap();
        for ((id, rank), log_prob) in ids.into_iter().zip(scores.ranks).zip(scores.log_probs) {
            assert!(
                rank == id + 1 && (f64::from(log_prob) - row.shares[id as usize].ln()).abs() < 1e-4
            );
        }
    });
}

#[test]
fn a_state_cannot_be_verified() {
    let logits = Logits::new(&[0.0_f32; 4], Shape::new(2, 2));
    for (request, name) in [
        (Sampling::new().mirostat(1), "mirostat"),
        (Sampling::new().adaptive_target(0.2), "adaptive_target"),
    ] {
        let error = Picker::cpu().verify(logits, &request, &[&[0]]).unwrap_err().to_string();
        assert!(error.starts_with(name) && error.contains("verif"), "{error}");
    }
}
