//! Every filter in its turn on a slice of the ranking, and the draw. `docs/kernels.md` has the arithmetic.

use wavepick::Order;

use super::arithmetic::{ONE, coin, gumbel, mass, min_p_distance, minus_log2, scores, word};
use super::arithmetic::{draft_coin, word_from};
use super::row::rounded;
use crate::conformance::settings::Sampling;

const SLACK: i64 = 64;
const FAR: i64 = u32::MAX as i64;

pub(super) struct Chain<'a> {
    values: &'a [f32],
    request: &'a Sampling,
    pub kept: &'a [u32],
    /// The kept tokens, and the banned ones that llama.cpp would still list.
    candidates: usize,
    pub temperature: f32,
}

fn log2(value: i64) -> i64 {
    let length = i64::from(value.ilog2()) + 1;
    (length * ONE - minus_log2(((i128::from(value) << 32) >> length) as i64, 32)).max(0)
}

fn float(fixed: i64) -> f32 {
    fixed as f32 / ONE as f32
}

fn fixed(value: f32) -> i64 {
    ((f64::from(value) * ONE as f64) as i64).clamp(0, FAR)
}

/// 2^(exponent − distance).
fn exp2(exponent: i64, distance: i64) -> f32 {
    rounded(
        mass((distance % ONE) as u64) as f64 * 2f64.powi((exponent - 40 - distance / ONE) as i32),
    ) as f32
}

fn clamped(value: f32) -> f32 {
    value.clamp(f32::MIN, f32::MAX)
}

fn fraction(share: f32) -> i128 {
    (f64::from(share) * 2f64.powi(32)).ceil() as i128
}

fn surprise(share: f32) -> i64 {
    if share == 0.0 { i64::MAX / 2 } else { min_p_distance(share) as i64 }
}

impl<'a> Chain<'a> {
    pub fn new(values: &'a [f32], kept: &'a [u32], request: &'a Sampling) -> Self {
        Self { values, request, kept, candidates: values.len(), temperature: request.temperature }
    }

    fn has(&self, switch: fn(Order, bool) -> Order) -> bool {
        switch(self.request.order, true) == self.request.order
    }

    fn position(&self) -> u32 {
        self.request.position.unwrap_or(self.request.history.len() as u32)
    }

    fn distances(&self) -> Vec<i64> {
        let score = scores(self.temperature);
        let of = |token: u32| score(self.values[token as usize]);
        self.kept
            .iter()
            .map(|&token| of(self.kept[0]).abs_diff(of(token)).min(FAR as u64) as i64)
            .collect()
    }

    fn total(&self) -> i64 {
        self.distances().iter().map(|&distance| mass(distance as u64) as i64).sum()
    }

    /// The surprise of the best token.
    fn least(&self) -> i64 {
        (log2(self.total()) - 40 * ONE).max(0)
    }

    fn mean(&self) -> i64 {
        let weighted = |own: i64| {
            (i128::from(mass((own % ONE) as u64)) * i128::from(own)) >> (24 + own / ONE).min(99)
        };
        fixed(self.distances().into_iter().map(weighted).sum::<i128>() as f32 / self.total() as f32)
    }

    fn within(&self, reach: i64) -> usize {
        self.distances().iter().filter(|&&distance| distance <= reach).count()
    }

    fn top_k(&mut self, k: usize) {
        (self.kept, self.candidates) =
            (&self.kept[..k.min(self.kept.len())], self.candidates.min(k));
    }

    fn keep(&mut self, first: usize, end: usize) {
        self.kept = &self.kept[first..end.max(first + self.request.min_keep).min(self.kept.len())];
        self.candidates = self.candidates.min(self.request.min_keep).max(self.kept.len());
    }

    /// How many of some distances come before the one that takes their mass to a share of the total, or past it.
    fn before_crossing(
        &self,
        distances: impl Iterator<Item = i64>,
        share: f32,
        passes: bool,
    ) -> usize {
        let (bar, mut through) =
            (i128::from(self.total()) * fraction(share) + i128::from(passes), 0);
        let falls_short = |distance: &i64| {
            through += i128::from(mass(*distance as u64)) << 32;
            through < bar.max(1)
        };
        distances.take_while(falls_short).count()
    }

    fn top_p(&mut self) {
        let drops = self.has(Order::drop_crossing_token);
        let before = self.before_crossing(self.distances().into_iter(), self.request.top_p, drops);
        self.keep(0, (before + usize::from(!drops)).max(1));
    }

    fn typical_p(&mut self) {
        let (distances, mean, is_first) =
            (self.distances(), self.mean(), self.has(Order::typical_first));
        let gap = |rank: usize| (distances[rank] - mean).abs().min(FAR - 1);
        let id = |rank: usize| i64::from(self.kept[rank]);
        let mut ranks = Vec::from_iter(0..self.kept.len());
        ranks.sort_by_key(|&rank| {
            (gap(rank), if distances[rank] < mean { !id(rank) } else { id(rank) })
        });
        let in_turn = ranks.iter().map(|&rank| distances[rank]);
        let count = self.before_crossing(in_turn, self.request.typical_p, is_first) + 1;
        let count = count.max(self.request.min_keep).min(ranks.len());
        let ties =
            ranks[count..].iter().filter(|&&rank| !is_first && gap(rank) == gap(ranks[count - 1]));
        let taken = Vec::from_iter(ranks[..count].iter().chain(ties).copied());
        self.keep(*taken.iter().min().unwrap(), taken.iter().max().unwrap() + 1);
    }

    fn top_n_sigma(&mut self) {
        let best = self.values[self.kept[0] as usize];
        let bar = if best.is_finite() {
            clamped(best - clamped(self.request.top_n_sigma * self.sigma()))
        } else {
            best
        };
        self.kept =
            &self.kept[..self.kept.partition_point(|&token| self.values[token as usize] >= bar)];
    }

    fn sigma(&self) -> f32 {
        let finite = || self.values.iter().filter(|value| value.is_finite());
        let power =
            finite().map(|value| i64::from(value.abs().to_bits() >> 23)).max().unwrap().max(1)
                - 127;
        let step = if (0..=6).contains(&power) { 6 } else { power } - 20;
        let top = 2f64.powi(21);
        let on_grid = |&value: &f32| {
            ((f64::from(value) / 2f64.powi(step as i32)).round().clamp(1.0 - top, top - 1.0) + top)
                as i64
        };
        let (count, sum) = (finite().count() as i64, finite().map(on_grid).sum::<i64>());
        let mean = (sum as f32 / count as f32 + 0.5) as i64;
        match finite().map(|value| (on_grid(value) - mean).pow(2)).sum() {
            0 => 0.0,
            spread => exp2(step + 32, (64 * ONE + log2(count) - log2(spread)) / 2 - SLACK),
        }
    }

    fn xtc(&mut self) {
        let Sampling { seed, stream, xtc_probability, xtc_threshold, min_keep, .. } = *self.request;
        let acts = i128::from(coin(seed, stream, self.position())) < fraction(xtc_probability);
        let dropped = self.within(surprise(xtc_threshold) + SLACK - self.least()).saturating_sub(1);
        if acts && xtc_threshold <= 0.5 && self.candidates - dropped >= min_keep {
            (self.kept, self.candidates) = (&self.kept[dropped..], self.candidates - dropped);
        }
    }

    fn dynamic_temperature(&mut self) {
        let Sampling { temperature, dynatemp_range: range, dynatemp_exponent: exponent, .. } =
            *self.request;
        self.temperature = 1.0;
        let (entropy, most) = (self.mean() + self.least(), log2(self.candidates.max(2) as i64));
        let share = match entropy {
            0 => 0_f32.powf(exponent),
            _ => exp2(0, fixed(float((log2(most) - log2(entropy)).max(0)) * exponent)),
        };
        let (low, high) = ((temperature - range).max(0.0), clamped(temperature + range));
        self.temperature = clamped(low + (high - low) * share);
    }

    fn mu(&self) -> f32 {
        self.request.state.unwrap_or(clamped(2.0 * self.request.mirostat_tau))
    }

    fn zipf_k(&self) -> usize {
        let step = |rank: usize| minus_log2(rank as i64, 32) - minus_log2(rank as i64 + 1, 32);
        let (distances, ranks) = (self.distances(), 1..self.kept.len().min(100));
        let products: i64 =
            ranks.clone().map(|rank| step(rank) * (distances[rank] - distances[rank - 1])).sum();
        let s = products as f32 / ranks.map(|rank| step(rank).pow(2)).sum::<i64>() as f32;
        let bits = float(log2(self.values.len() as i64));
        let x = (s - 1.0).abs() * bits;
        let falling = exp2(0, fixed(x));
        let ratio =
            if x < 0.03125 { std::f32::consts::LOG2_E + x / 2.0 } else { x / (1.0 - falling) };
        let factor = if s < 1.0 { ratio / bits * falling } else { ratio / bits };
        let log_k = clamped(self.mu() + (10.0 - float(surprise(factor / 1024.0)))) / s.max(1e-45);
        (mass((21 * ONE - fixed(log_k)).max(0) as u64) >> 19).max(1) as usize
    }

    pub fn filter(&mut self) {
        let request = self.request;
        if request.mirostat == 0 && self.has(Order::temperature_last) {
            self.temperature = 1.0;
        }
        match request.mirostat {
            _ if self.temperature == 0.0 || self.kept.len() == 1 && request.mirostat != 0 => return,
            1 => return self.top_k(self.zipf_k()),
            2 => {
                return self.top_k(
                    self.within(fixed(self.mu()).min(200 * ONE) + SLACK - self.least()).max(1),
                );
            }
            _ => (),
        }
        let (is_whole, is_typical_first) =
            (self.has(Order::top_p_of_whole_row), self.has(Order::typical_first));
        let is_min_p_first = self.has(Order::min_p_first) && !is_whole;
        let mut stage = |is_on: bool, filter: &dyn Fn(&mut Self)| is_on.then(|| filter(self));
        let min_p = |chain: &mut Self| chain.keep(0, chain.within(surprise(request.min_p)));
        let cutoff = |chain: &Self, share| (surprise(share) + SLACK - chain.least()).max(0);
        stage(request.top_p < 1.0 && is_whole, &Self::top_p);
        stage(request.top_n_sigma > 0.0, &Self::top_n_sigma);
        stage(request.min_p > 0.0 && is_min_p_first, &min_p);
        stage(request.top_k > 0, &|chain| chain.top_k(request.top_k));
        stage(request.typical_p < 1.0 && is_typical_first, &Self::typical_p);
        stage(request.top_p < 1.0 && !is_whole, &Self::top_p);
        stage(request.min_p > 0.0 && !is_min_p_first, &min_p);
        stage(request.typical_p < 1.0 && !is_typical_first, &Self::typical_p);
        stage(request.epsilon_cutoff > 0.0, &|chain| {
            chain.keep(0, chain.within(cutoff(chain, request.epsilon_cutoff)))
        });
        stage(request.eta_cutoff > 0.0, &|chain| {
            let by_entropy = surprise(request.eta_cutoff) / 2 + chain.mean() + SLACK;
            chain.keep(0, chain.within(cutoff(chain, request.eta_cutoff).max(by_entropy)));
        });
        stage(request.xtc_probability > 0.0, &Self::xtc);
        self.temperature = request.temperature;
        if request.dynatemp_range > 0.0 {
            self.dynamic_temperature();
        }
    }

    /// The token, and the state after it.
    pub fn draw(&mut self) -> (u32, Option<f32>) {
        let request = self.request;
        if self.temperature == 0.0 {
            (self.kept, self.temperature) = (&self.kept[..1], 1.0);
        }
        let (distances, total, target) =
            (self.distances(), self.total() as f32, request.adaptive_target);
        let (chance, mean) = (
            |rank: usize| mass(distances[rank] as u64) as f32 / total,
            request.state.unwrap_or(target),
        );
        let lag = |rank: usize| {
            let gap = (chance(rank) - (2.0 * target - mean).clamp(0.0, 1.0)).abs() * (10.0 / 3.0);
            if target < 0.0 { distances[rank] } else { fixed(gap * gap / (gap + 1.0) * 14.426_95) }
        };
        let noise = |token| gumbel(word(request.seed, request.stream, self.position(), token));
        let finish = |&rank: &usize| (noise(self.kept[rank]) - lag(rank), !self.kept[rank]);
        let rank = (0..self.kept.len()).max_by_key(finish).unwrap();

        let state = request.is_stateful().then(|| {
            let (decay, error) = (
                request.adaptive_decay.min(0.99),
                float(distances[rank] + self.least()) - request.mirostat_tau,
            );
            clamped(match request.mirostat {
                0 => decay * mean + (1.0 - decay) * chance(rank),
                _ => self.mu() - clamped(request.mirostat_eta * error),
            })
        });
        (self.kept[rank], state)
    }

    /// Rejection sampling, after the plain draw. `None` leaves that as it is.
    pub fn accept_or_redraw(&self, draft: u32, probs: &[f32]) -> Option<u32> {
        let chance = |token: u32| probs.get(token as usize).filter(|&&own| own > 0.0 && own <= 1.0);
        chance(draft)?;
        let masses =
            Vec::from_iter(self.distances().iter().map(|&own| i128::from(mass(own as u64))));
        let total: i128 = masses.iter().sum();
        // A chance from 2⁻⁶² up has no bit below 2⁻⁸⁵, and a lesser one has no share.
        let share = |token| {
            let fixed = (f64::from(*chance(token).unwrap_or(&0.0)) * 2f64.powi(85)) as i128;
            (total * (fixed >> 40) + ((total * (fixed % (1 << 40))) >> 40)) >> 45
        };
        let (seed, stream, position) = (self.request.seed, self.request.stream, self.position());
        let weighed = || self.kept.iter().copied().zip(masses.iter().copied());
        let own = weighed().find(|&(token, _)| token == draft).map_or(0, |(_, mass)| mass);
        if share(draft) * i128::from(draft_coin(seed, stream, position)) < own << 32 {
            return Some(draft);
        }
        let noise = |token| gumbel(word_from(seed, stream, position, token, [3, 4]));
        let left = weighed().map(|(token, mass)| (token, (mass - share(token)) as i64));
        let finish = |&(token, left): &(u32, i64)| (log2(left) + noise(token), !token);
        left.filter(|&(_, left)| left > 0).max_by_key(finish).map(|(token, _)| token)
    }
}
