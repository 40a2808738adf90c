//! The flags of `wavepick sample`, and the requests that they make.

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use wavepick::{LogProbs, Preset, Sampling};

use super::extras::Extras;
use crate::arguments::Input;
use crate::lists::{self, List, joined};
use crate::output::note;

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Flags {
    #[command(flatten)]
    pub input: Input,
    /// Start from an engine's default settings: llama-cpp or transformers
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
    /// 0 is greedy [default: 1]
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    temperature: Option<f32>,
    /// Keep the best K tokens; 0 and -1 are off [default: off]
    #[arg(long, value_name = "K", allow_hyphen_values = true)]
    top_k: Option<i64>,
    /// Keep the fewest best tokens whose probability reaches P; 1 is off [default: off]
    #[arg(long, value_name = "P", allow_hyphen_values = true)]
    top_p: Option<f32>,
    /// Keep tokens at least M times as probable as the best; 0 is off [default: off]
    #[arg(long, value_name = "M", allow_hyphen_values = true)]
    min_p: Option<f32>,
    /// The seed of every row, or a list with one for each; -1 is none [default: a random one for
    /// each row, which is printed]
    #[arg(long, value_name = "S", allow_hyphen_values = true, value_parser = lists::of(lists::seed))]
    seed: Vec<List<Option<u64>>>,
    /// Separates draws that share a seed and a position
    #[arg(long, value_name = "N", default_value_t = 0)]
    stream: u32,
    /// The position of the first draw [default: the history's length]
    #[arg(long, value_name = "N")]
    position: Option<u32>,
    /// How many tokens to draw from each row, at consecutive positions
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u32).range(1..=10_000_000))]
    draws: u32,
    /// How the filters combine: transformers, vllm, llama-cpp, sglang or fish [default: transformers]
    #[arg(long, value_name = "NAME")]
    order: Option<String>,
    /// The tokens so far, oldest first, such as 1,2,2; any list can be @FILE
    #[arg(long, value_name = "IDS", allow_hyphen_values = true, value_parser = lists::of(lists::token))]
    history: Vec<List<u32>>,
    /// How many of the history's first tokens are the prompt, which the frequency and presence penalties skip
    #[arg(long, value_name = "N")]
    prompt_length: Option<usize>,
    /// How many of the history's last tokens the penalties see; -1 is all, and 0 is off [default: all]
    #[arg(long, value_name = "N", allow_hyphen_values = true)]
    penalty_window: Option<i64>,
    /// Divide a seen token's logit by R if it is positive, or else multiply it; 1 is off
    #[arg(long, value_name = "R", default_value_t = 1.0, allow_hyphen_values = true)]
    repetition_penalty: f32,
    /// Subtract F for each time that a token was seen
    #[arg(long, value_name = "F", default_value_t = 0.0, allow_hyphen_values = true)]
    frequency_penalty: f32,
    /// Subtract P once from each seen token
    #[arg(long, value_name = "P", default_value_t = 0.0, allow_hyphen_values = true)]
    presence_penalty: f32,
    /// Add to tokens' logits, such as 17=-2.5,40=1; -inf bans a token
    #[arg(long, value_name = "ID=AMOUNT,…", allow_hyphen_values = true, value_parser = lists::of(lists::bias))]
    bias: Vec<List<(u32, f32)>>,
    /// Allow only these tokens, such as 3,9,27
    #[arg(long, value_name = "IDS", allow_hyphen_values = true, value_parser = lists::of(lists::token))]
    allow: Vec<List<u32>>,
    /// The tokens that end a text, such as 2,7
    #[arg(long, value_name = "IDS", allow_hyphen_values = true, value_parser = lists::of(lists::token))]
    stop: Vec<List<u32>>,
    /// Ban the stop tokens until the history has N tokens after --prompt-length
    #[arg(long, value_name = "N", default_value_t = 0)]
    min_tokens: usize,
    /// Draw nothing once the history has N tokens after --prompt-length; -1 is off
    #[arg(long, value_name = "N", default_value_t = -1, allow_hyphen_values = true)]
    max_tokens: i64,
    /// Print the N likeliest tokens, up to 256, with their final log-probabilities
    #[arg(long, value_name = "N")]
    log_probs: Option<usize>,
    /// Print how many tokens each stage kept, for a row's first draw
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    pub extras: Extras,
}

pub fn unless_minus_one(name: &str, count: i64, otherwise: usize) -> Result<usize> {
    ensure!(count >= -1, "{name} is {count}, but must be at least -1");
    Ok(usize::try_from(count).unwrap_or(otherwise))
}

impl Flags {
    /// The settings that a preset has too.
    fn over_preset(&self) -> Result<Sampling> {
        let preset = self.preset.as_deref().map(str::parse::<Preset>).transpose()?;
        let mut request = preset.map_or_else(Sampling::new, Sampling::from);
        request = self.temperature.into_iter().fold(request, Sampling::temperature);
        request = self.top_p.into_iter().fold(request, Sampling::top_p);
        request = self.min_p.into_iter().fold(request, Sampling::min_p);
        if let Some(top_k) = self.top_k {
            request = request.top_k(unless_minus_one("top_k", top_k, 0)?);
        }
        if let Some(order) = &self.order {
            request = request.order(order.parse()?);
        }
        if let Some(window) = self.penalty_window {
            request =
                request.penalty_window(unless_minus_one("penalty_window", window, usize::MAX)?);
        }
        Ok(request)
    }
}

pub struct Settings {
    pub explains: bool,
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
    pub fn new(flags: &Flags) -> Result<Self> {
        let history = joined(&flags.history)?.unwrap_or_default();
        let stop_tokens = joined(&flags.stop)?.unwrap_or_default();
        let mut request = (flags.extras.apply(flags.over_preset()?)?)
            .stream(flags.stream)
            .bias(&joined(&flags.bias)?.unwrap_or_default())
            .history(&history)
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
            is_greedy: flags.temperature == Some(0.0) && !flags.extras.adds_chance(),
            explains: flags.explain,
            seeds: joined(&flags.seed)?.unwrap_or(vec![None]),
            allowed: joined(&flags.allow)?,
        };
        settings.request(0, 0).validate()?;
        ensure!(!settings.seeds.is_empty(), "--seed has no seed");

        let penalties = (flags.repetition_penalty, flags.frequency_penalty, flags.presence_penalty);
        if penalties != (1.0, 0.0, 0.0) && history.is_empty() {
            note("the penalties change nothing without --history, which --draws does not extend");
        }
        if flags.min_tokens > 0 && stop_tokens.is_empty() && !flags.extras.has_stop_sequences() {
            note("--min-tokens changes nothing without --stop");
        }
        let counts_tokens = flags.min_tokens > 0 || flags.max_tokens >= 0;
        if counts_tokens && !history.is_empty() && flags.prompt_length.is_none() {
            note("without --prompt-length, --min-tokens and --max-tokens count none of --history");
        }
        if counts_tokens && flags.draws > 1 {
            note("--min-tokens and --max-tokens count --history, which --draws does not extend");
        }
        if flags.extras.has_stop_sequences() && !history.is_empty() && flags.prompt_length.is_none()
        {
            note("without --prompt-length, no token of --history counts towards a --stop-sequence");
        }
        flags.extras.note_surprises(&history);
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

    /// For one of a row's draws. Only the first reports its distribution.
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
