//! From the flags of `wavepick sample` to its requests.

use anyhow::{Result, ensure};
use wavepick::{LogProbs, Sampling};

use crate::arguments;
use crate::lists::joined;
use crate::output::note;

pub struct Settings {
    pub draws: usize,
    pub log_probs: Option<usize>,
    request: Sampling,
    first_position: u32,
    is_greedy: bool,
    /// One for all the rows, or one for each.
    seeds: Vec<Option<u64>>,
    allowed: Option<Vec<u32>>,
}

impl Settings {
    pub fn new(flags: &arguments::Sample) -> Result<Self> {
        let unless_minus_one = |name: &str, count: i64, otherwise: usize| {
            ensure!(count >= -1, "{name} is {count}, but must be at least -1");
            Ok(usize::try_from(count).unwrap_or(otherwise))
        };
        let history = joined(&flags.history)?.unwrap_or_default();
        let stop_tokens = joined(&flags.stop)?.unwrap_or_default();
        let mut request = Sampling::new()
            .temperature(flags.temperature)
            .top_k(unless_minus_one("top_k", flags.top_k, 0)?)
            .top_p(flags.top_p)
            .min_p(flags.min_p)
            .order(flags.order.parse()?)
            .stream(flags.stream)
            .bias(&joined(&flags.bias)?.unwrap_or_default())
            .history(&history)
            .penalty_window(unless_minus_one("penalty_window", flags.penalty_window, usize::MAX)?)
            .repetition_penalty(flags.repetition_penalty)
            .frequency_penalty(flags.frequency_penalty)
            .presence_penalty(flags.presence_penalty)
            .stop_tokens(&stop_tokens)
            .min_tokens(flags.min_tokens)
            .max_tokens(unless_minus_one("max_tokens", flags.max_tokens, usize::MAX)?);
        if let Some(prompt_length) = flags.prompt_length {
            request = request.prompt_length(prompt_length);
        }
        let settings = Self {
            draws: flags.draws as usize,
            log_probs: flags.log_probs,
            first_position: flags.position.unwrap_or(request.progress().position),
            request,
            is_greedy: flags.temperature == 0.0,
            seeds: joined(&flags.seed)?.unwrap_or(vec![None]),
            allowed: joined(&flags.allow)?,
        };
        settings.request(0, 0).validate()?;
        ensure!(!settings.seeds.is_empty(), "--seed has no seed");

        let penalties = (flags.repetition_penalty, flags.frequency_penalty, flags.presence_penalty);
        if penalties != (1.0, 0.0, 0.0) && history.is_empty() {
            note("the penalties change nothing without --history, which --draws does not extend");
        }
        if flags.min_tokens > 0 && stop_tokens.is_empty() {
            note("--min-tokens changes nothing without --stop");
        }
        let counts_tokens = flags.min_tokens > 0 || flags.max_tokens >= 0;
        if counts_tokens && !history.is_empty() && flags.prompt_length.is_none() {
            note("without --prompt-length, --min-tokens and --max-tokens count none of --history");
        }
        if counts_tokens && flags.draws > 1 {
            note("--min-tokens and --max-tokens count --history, which --draws does not extend");
        }
        Ok(settings)
    }

    /// How many seeds there are, if each row is to have its own.
    pub fn seeds_listed(&self) -> Option<usize> {
        Some(self.seeds.len()).filter(|&count| count > 1)
    }

    fn given_seed(&self, row: usize) -> Option<u64> {
        self.seeds[row % self.seeds.len()]
    }

    /// Without a given one, each call has another.
    pub fn seed_of(&self, row: usize) -> u64 {
        self.given_seed(row).unwrap_or_else(|| Sampling::new().current_seed())
    }

    /// Whether the row's tokens can be had again only with the seed that it got.
    pub fn is_random(&self, row: usize) -> bool {
        !self.is_greedy && self.given_seed(row).is_none()
    }

    /// For one of a row's draws. They share a distribution, so only the first reports it.
    pub fn request(&self, seed: u64, draw: usize) -> Sampling {
        let position = self.first_position.wrapping_add(draw as u32);
        let request = self.request.clone().seed(seed).position(position);
        match self.log_probs {
            Some(best) if draw == 0 => request.log_probs(LogProbs::Final, best),
            _ => request,
        }
    }

    pub fn mask(&self, columns: usize) -> Option<Vec<u32>> {
        let mut words = vec![0; columns.div_ceil(32)];
        for &token in self.allowed.as_ref()?.iter().filter(|&&token| (token as usize) < columns) {
            words[token as usize / 32] |= 1 << (token % 32);
        }
        Some(words)
    }
}
