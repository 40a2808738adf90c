//! The library's settings as plain data, under the same names.
//!
//! The oracle reads these, so it takes no default and no rule from the library. `build` passes on
//! only what differs from the documented default, through the public methods.

use std::sync::Arc;

use wavepick::LogProbs;

/// Fields with a default, then optional ones, then any with methods of their own.
macro_rules! settings {
    ($Name:ident {
        $($plain:ident: $Plain:ty = $default:expr),*;
        $($optional:ident: $Optional:ty),*;
        $($own:ident: $Own:ty),*
    }) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct $Name {
            $(pub $plain: $Plain,)*
            $(pub $optional: Option<$Optional>,)*
            $(pub $own: $Own,)*
        }

        #[allow(dead_code, reason = "some are set by their fields")]
        impl $Name {
            pub fn defaults() -> Self {
                Self { $($plain: $default,)* $($optional: None,)* $($own: Default::default(),)* }
            }

            $(pub fn $plain(self, $plain: $Plain) -> Self { Self { $plain, ..self } })*
            $(pub fn $optional(self, to: $Optional) -> Self { Self { $optional: Some(to), ..self } })*

            fn set(&self, mut built: wavepick::$Name) -> wavepick::$Name {
                $(if self.$plain != $default { built = built.$plain(self.$plain) })*
                $(if let Some(value) = self.$optional { built = built.$optional(value) })*
                built
            }
        }
    };
}

settings!(TopK {
    smallest: bool = false, index_order: bool = false, any_order: bool = false, values: bool = false;
    log_sum_exp: f32;
    k: usize
});

impl TopK {
    pub fn new(k: usize) -> Self {
        Self { k, ..Self::defaults() }
    }

    pub fn build(&self) -> wavepick::TopK {
        self.set(wavepick::TopK::new(self.k))
    }
}

settings!(Scoring {
    temperature: f32 = 1.0, logit_scale: f32 = 1.0, soft_cap: f32 = 0.0,
    order: wavepick::Order = wavepick::Order::TRANSFORMERS;;
    tokens: usize
});

impl Scoring {
    pub fn new(tokens: usize) -> Self {
        Self { tokens, ..Self::defaults() }
    }

    pub fn build(&self) -> wavepick::Scoring {
        self.set(wavepick::Scoring::new(self.tokens))
    }
}

/// How a list of lengths maps to rows.
#[derive(Clone, Copy, Debug)]
pub struct Sequences {
    pub rows_each: u32,
    pub compression: u32,
}

impl Sequences {
    pub const OF_ONE_ROW: Self = Self { rows_each: 1, compression: 1 };

    /// The columns of a row whose sequence has this length.
    pub fn columns(self, length: i32, row: usize) -> i64 {
        let n = i64::from(self.rows_each);
        (i64::from(length) - n + row as i64 % n + 1).max(0) / i64::from(self.compression)
    }
}

settings!(Sampling {
    temperature: f32 = 1.0, top_k: usize = 0, top_p: f32 = 1.0, min_p: f32 = 0.0,
    order: wavepick::Order = wavepick::Order::TRANSFORMERS, stream: u32 = 0,
    repetition_penalty: f32 = 1.0, frequency_penalty: f32 = 0.0, presence_penalty: f32 = 0.0,
    penalty_window: usize = usize::MAX, min_tokens: usize = 0, max_tokens: usize = usize::MAX,
    logit_scale: f32 = 1.0, soft_cap: f32 = 0.0, guidance_scale: f32 = 1.0,
    dry_multiplier: f32 = 0.0, dry_base: f32 = 1.75, dry_allowed_length: usize = 2,
    dry_window: usize = usize::MAX, no_repeat_ngram: usize = 0,
    top_n_sigma: f32 = 0.0, typical_p: f32 = 1.0, xtc_probability: f32 = 0.0, xtc_threshold: f32 = 0.1,
    epsilon_cutoff: f32 = 0.0, eta_cutoff: f32 = 0.0, min_keep: usize = 0,
    dynatemp_range: f32 = 0.0, dynatemp_exponent: f32 = 1.0,
    mirostat: usize = 0, mirostat_tau: f32 = 5.0, mirostat_eta: f32 = 0.1,
    adaptive_target: f32 = -1.0, adaptive_decay: f32 = 0.9;
    position: u32, prompt_length: usize, state: f32;
    seed: u64, log_probs: Option<(LogProbs, usize)>,
    bias: Arc<[(u32, f32)]>, stop_tokens: Arc<[u32]>, history: Arc<[u32]>,
    dry_breakers: Vec<u32>, dry_breaker_sequences: Vec<Vec<u32>>,
    banned_sequences: Vec<Vec<u32>>, stop_sequences: Vec<Vec<u32>>,
    // How many of the history's tokens were drawn, and not given.
    drawn: usize,
    // Whether an edit left it at a token that cannot stop it.
    goes_on: bool, is_fork: bool
});

impl Sampling {
    /// Its seed is 0, so that a case repeats.
    pub fn new() -> Self {
        Self::defaults()
    }

    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    pub fn log_probs(self, kind: LogProbs, best: usize) -> Self {
        Self { log_probs: Some((kind, best)), ..self }
    }

    pub fn bias(self, bias: &[(u32, f32)]) -> Self {
        Self { bias: bias.into(), ..self }
    }

    pub fn stop_tokens(self, stop_tokens: &[u32]) -> Self {
        Self { stop_tokens: stop_tokens.into(), ..self }
    }

    pub fn history(self, history: &[u32]) -> Self {
        Self { history: history.into(), ..self }
    }

    pub fn dry_breakers(self, tokens: &[u32]) -> Self {
        Self { dry_breakers: tokens.into(), ..self }
    }

    pub fn dry_breaker_sequences(self, sequences: &[&[u32]]) -> Self {
        Self { dry_breaker_sequences: sequences.iter().map(|own| own.to_vec()).collect(), ..self }
    }

    pub fn banned_sequences(self, sequences: &[&[u32]]) -> Self {
        Self { banned_sequences: sequences.iter().map(|own| own.to_vec()).collect(), ..self }
    }

    pub fn stop_sequences(self, sequences: &[&[u32]]) -> Self {
        Self { stop_sequences: sequences.iter().map(|own| own.to_vec()).collect(), ..self }
    }

    pub fn append(&mut self, token: u32) {
        self.history = [&self.history[..], &[token]].concat().into();
        self.position = self.position.map(|position| position.wrapping_add(1));
        (self.drawn, self.goes_on) = (self.drawn + 1, false);
    }

    pub fn remove_last(&mut self) {
        self.history = self.history[..self.history.len() - 1].into();
        self.position = self.position.map(|position| position.wrapping_sub(1));
        (self.drawn, self.goes_on) = (self.drawn.saturating_sub(1), true);
    }

    pub fn has_penalties(&self) -> bool {
        let amounts = [self.repetition_penalty, self.frequency_penalty, self.presence_penalty];
        self.penalty_window > 0 && amounts != [1.0, 0.0, 0.0]
    }

    /// Whether it needs `SamplerOptions::bias_and_penalties`.
    pub fn adjusts(&self) -> bool {
        let has_minimum = self.min_tokens > 0 && !self.stop_tokens.is_empty();
        self.has_penalties() || !self.bias.is_empty() || has_minimum || self.has_rules()
    }

    pub fn transforms(&self) -> bool {
        [self.logit_scale, self.soft_cap, self.guidance_scale] != [1.0, 0.0, 1.0]
    }

    pub fn has_dry(&self) -> bool {
        self.dry_multiplier > 0.0 && self.dry_base >= 1.0 && self.dry_window > 0
    }

    pub fn has_rules(&self) -> bool {
        let sequences = self.banned_sequences.len() + self.stop_sequences.len();
        self.has_dry() || self.no_repeat_ngram > 0 || sequences > 0
    }

    /// How many of the last tokens a slot must hold for its rules.
    pub fn look_back(&self) -> usize {
        let banned = self.banned_sequences.iter().map(|sequence| sequence.len() - 1);
        let windows = [(self.has_dry(), self.dry_window), (self.no_repeat_ngram > 0, usize::MAX)];
        let windows = windows.into_iter().filter_map(|(is_on, window)| is_on.then_some(window));
        banned.chain(self.stop_sequences.iter().map(Vec::len)).chain(windows).max().unwrap_or(0)
    }

    pub fn is_stateful(&self) -> bool {
        self.mirostat > 0 || self.adaptive_target >= 0.0
    }

    /// Whether it needs `SamplerOptions::extra_samplers`.
    pub fn has_extra_samplers(&self) -> bool {
        let xtc = if self.xtc_threshold <= 0.5 { self.xtc_probability } else { 0.0 };
        let amounts =
            [self.top_n_sigma, xtc, self.epsilon_cutoff, self.eta_cutoff, self.dynatemp_range];
        amounts.iter().any(|&amount| amount > 0.0)
            || self.typical_p < 1.0
            || self.is_stateful()
            || (self.min_keep > 1 && (self.top_p < 1.0 || self.min_p > 0.0))
    }

    /// The rules' lists, with `NONE` between sequences.
    pub fn rule_lists(&self) -> [Vec<u32>; 4] {
        let [breakers, banned, stops] =
            [&self.dry_breaker_sequences, &self.banned_sequences, &self.stop_sequences]
                .map(|sequences| sequences.join(&wavepick::NONE));
        [self.dry_breakers.clone(), breakers, banned, stops]
    }

    pub fn build(&self) -> wavepick::Sampling {
        let built = self.set(wavepick::Sampling::new().seed(self.seed));
        let built = built.bias(&self.bias).stop_tokens(&self.stop_tokens).history(&self.history);
        fn slices(sequences: &[Vec<u32>]) -> Vec<&[u32]> {
            sequences.iter().map(Vec::as_slice).collect()
        }
        let built = built
            .dry_breakers(&self.dry_breakers)
            .dry_breaker_sequences(&slices(&self.dry_breaker_sequences))
            .banned_sequences(&slices(&self.banned_sequences))
            .stop_sequences(&slices(&self.stop_sequences));
        self.log_probs.into_iter().fold(built, |built, (kind, best)| built.log_probs(kind, best))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Promise {
    #[default]
    Nothing,
    TopK(usize),
    NoFilters,
}

settings!(SamplerOptions {
    slot_map: bool = false, masks: bool = false, bias_and_penalties: bool = false,
    count_kept: bool = false, chain: bool = true, verify: bool = false,
    transforms: bool = false, guidance: bool = false, history_rules: bool = false,
    extra_samplers: bool = false, row_map: bool = false, token_map: bool = false, trees: bool = false,
    draft_probs: bool = false;
    log_probs: usize;
    promise: Promise
});

impl SamplerOptions {
    pub fn new() -> Self {
        Self::defaults()
    }

    pub fn promise_top_k(self, most: usize) -> Self {
        Self { promise: Promise::TopK(most), ..self }
    }

    pub fn promise_no_filters(self) -> Self {
        Self { promise: Promise::NoFilters, ..self }
    }

    pub fn build(&self) -> wavepick::SamplerOptions {
        let built = self.set(wavepick::SamplerOptions::new());
        match self.promise {
            Promise::Nothing => built,
            Promise::TopK(most) => built.promise_top_k(most),
            Promise::NoFilters => built.promise_no_filters(),
        }
    }
}

settings!(SlotCapacity { history: usize = 0, bias: usize = 0, stop_tokens: usize = 0, sequences: usize = 0;; });

impl SlotCapacity {
    /// The least that holds each of these requests for one step.
    pub fn least_for(requests: &[Sampling]) -> Self {
        let most = |size: fn(&Sampling) -> usize| requests.iter().map(size).max().unwrap_or(0);
        let seen = |request: &Sampling| {
            let unseen = request.prompt_length.filter(|_| request.repetition_penalty == 1.0);
            let seen = request.history.len().saturating_sub(unseen.unwrap_or(0));
            let seen = seen.min(request.penalty_window).clamp(1, wavepick::probe::MAX_HISTORY);
            let for_rules = request.look_back().min(request.history.len().max(1));
            for_rules.max(if request.has_penalties() { seen } else { 0 })
        };
        Self {
            history: most(seen),
            bias: most(|request| request.bias.len()),
            stop_tokens: most(|request| request.stop_tokens.len()),
            sequences: most(|request| request.rule_lists().iter().map(Vec::len).sum()),
        }
    }

    pub fn build(&self) -> wavepick::SlotCapacity {
        self.set(wavepick::SlotCapacity::new())
    }
}
