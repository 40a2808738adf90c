//! One request: its settings, and their validation.

use std::sync::Arc;

use super::history::{Counts, History};
use super::rules::{RULE_LISTS, RuleLists, validate_list};
use super::seed::Seed;
use super::setting::Extras;
use crate::error::{Error, Result, at_most};
use crate::{LogProbs, Order};

/// One workgroup may have to count all of a history, and one thread to add all of a bias. Together
/// these stay within lavapipe's limit on a thread's loops.
pub const MAX_HISTORY: usize = 1 << 22;
/// See `MAX_HISTORY`.
pub const MAX_BIAS: usize = 1 << 15;
pub(crate) const MAX_STOP_TOKENS: usize = 1 << 15;
/// A slot counts its tokens in a word.
const MAX_DROPPED: u64 = u32::MAX as u64 - 2 * MAX_HISTORY as u64;
/// One workgroup gives each of the best tokens a thread.
pub const MAX_BEST: usize = 256;

/// One request: its settings, what its random numbers depend on, and its history.
///
/// The default draws from the whole row at temperature 1, with a random [seed](Self::seed). A row
/// is transformed (scale, soft cap, guidance), adjusted (mask, bias, penalties, rules on history), filtered,
/// and then drawn from. Clones share their lists.
///
/// ```
/// use wavepick::{Picker, Sampling};
///
/// let mut request = Sampling::new().temperature(0.0).presence_penalty(2.0).stop_tokens(&[0]);
/// let mut text = Vec::new();
/// for _ in 0..4 {
///     text.extend(Picker::cpu().step(&[1.5, 3.0, 2.0_f32], &mut request)?[0].token);
/// }
/// assert_eq!(text, [1, 2, 0, 0]);
/// assert_eq!(request.progress().history, [1, 2, 0]);
/// # Ok::<(), wavepick::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Sampling {
    pub(crate) temperature: f32,
    pub(crate) top_k: usize,
    pub(crate) top_p: f32,
    pub(crate) min_p: f32,
    pub(crate) order: Order,
    pub(crate) seed: Seed,
    pub(crate) stream: u32,
    /// A fork's stream belongs to its text, so that settings which it shares cannot merge it back.
    pub(crate) is_fork: bool,
    /// Sorted by token. Of one token's amounts a ban comes first, and the others keep their order.
    pub(crate) bias: Arc<[(u32, f32)]>,
    pub(crate) repetition_penalty: f32,
    pub(crate) frequency_penalty: f32,
    pub(crate) presence_penalty: f32,
    pub(crate) penalty_window: usize,
    pub(crate) prompt_length: Option<usize>,
    /// Sorted.
    pub(crate) stop_tokens: Arc<[u32]>,
    pub(crate) min_tokens: usize,
    pub(crate) max_tokens: usize,
    pub(crate) log_probs: Option<(LogProbs, usize)>,
    pub(crate) extras: Extras,
    pub(crate) rule_lists: Option<Arc<RuleLists>>,
    pub(crate) position: Option<u32>,
    pub(crate) history: Arc<History>,
    /// How many tokens came before `history`, in a request that resumes a slot's.
    pub(crate) dropped: usize,
    /// The length of the history before it was advanced.
    pub(crate) given_length: usize,
    pub(crate) stopped_at: Option<u32>,
}

impl Default for Sampling {
    fn default() -> Self {
        Self::new()
    }
}

/// A lone request is a batch of one.
impl AsRef<[Self]> for Sampling {
    fn as_ref(&self) -> &[Self] {
        std::slice::from_ref(self)
    }
}

impl AsMut<[Self]> for Sampling {
    fn as_mut(&mut self) -> &mut [Self] {
        std::slice::from_mut(self)
    }
}

impl Sampling {
    /// The default settings.
    pub fn new() -> Self {
        Self {
            temperature: 1.0,
            top_k: 0,
            top_p: 1.0,
            min_p: 0.0,
            order: Order::TRANSFORMERS,
            seed: Seed::random(),
            stream: 0,
            is_fork: false,
            bias: Arc::default(),
            repetition_penalty: 1.0,
            frequency_penalty: 0.0,
            presence_penalty: 0.0,
            penalty_window: usize::MAX,
            prompt_length: None,
            stop_tokens: Arc::default(),
            min_tokens: 0,
            max_tokens: usize::MAX,
            log_probs: None,
            extras: Extras::DEFAULT,
            rule_lists: None,
            position: None,
            history: Arc::default(),
            dropped: 0,
            given_length: 0,
            stopped_at: None,
        }
    }

    setters! {
        /// Finite and not negative. 0 is greedy.
        pub fn temperature(temperature: f32);
        /// Keeps exactly the best `top_k` tokens, even through a tie. 0 is off.
        pub fn top_k(top_k: usize);
        /// Keeps the fewest best tokens that hold this share of the probability. 1 is off.
        pub fn top_p(top_p: f32);
        /// Keeps tokens at least `min_p` times as probable as the best. 0 is off.
        pub fn min_p(min_p: f32);
        /// How the filters and the temperature combine.
        pub fn order(order: Order);
        /// Separates draws that share a seed and a position, such as several choices or codebooks.
        pub fn stream(stream: u32);
        /// The step counter, which wraps at 2³². By default it is the history's length. With a seed, one
        /// position always has the same noise, so set it if the history is not the whole text.
        pub fn position(position: u32);
        /// Divides the logit of each token in the window if it is positive, and otherwise multiplies
        /// it. Finite and above 0; 1 is off.
        pub fn repetition_penalty(repetition_penalty: f32);
        /// Subtracted for each time that a token is in the window and after the prompt.
        pub fn frequency_penalty(frequency_penalty: f32);
        /// Subtracted once from each token that is in the window and after the prompt.
        pub fn presence_penalty(presence_penalty: f32);
        /// How many of the history's last tokens the penalties see. The default is all; 0 is off.
        pub fn penalty_window(penalty_window: usize);
        /// How many of the history's first tokens are the prompt. The frequency and presence penalties
        /// see only what follows it, and `min_tokens` and `max_tokens` count from its end.
        ///
        /// Without it, the penalties see all, and the counts start after the history that was given.
        pub fn prompt_length(prompt_length: usize);
        /// Bans the stop tokens until so many tokens follow the [prompt](Self::prompt_length), except in
        /// a row where nothing else is left.
        pub fn min_tokens(min_tokens: usize);
        /// Ends the request once so many tokens follow the [prompt](Self::prompt_length). The last has
        /// [`Status::MAX_TOKENS`](crate::Status::MAX_TOKENS), and later draws have no token.
        pub fn max_tokens(max_tokens: usize);
    }

    /// The seed. With the stream and the position, it decides every token's noise.
    ///
    /// Without one a request is random, and so is each of its clones. It keeps one seed while its
    /// text moves on, and takes another wherever it would get the same noise again.
    /// [`current_seed`](Self::current_seed) says which.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Seed::Given(seed), ..self }
    }

    /// (token, amount) pairs, added to the logits in list order. An amount of −inf bans its token.
    /// There can be 32,768.
    #[must_use]
    pub fn bias(self, bias: &[(u32, f32)]) -> Self {
        let mut bias = bias.to_vec();
        bias.sort_by_key(|&(token, amount)| (token, amount != f32::NEG_INFINITY));
        Self { bias: bias.into(), ..self }
    }

    /// The tokens so far, oldest first, up to 2²².
    ///
    /// Without a [`prompt_length`](Self::prompt_length) they are a new prompt, from which the request
    /// goes on. With one, a stop token at their end, after the prompt, has stopped it. To go on from
    /// a [`Progress`](crate::Progress), use [`resume`](Self::resume).
    #[must_use]
    pub fn history(self, history: &[u32]) -> Self {
        let (given_length, history) = (history.len(), History::new(history));
        Self { history, given_length, dropped: 0, stopped_at: None, ..self }
    }

    /// Tokens that end the request. Once it has advanced by one, it only repeats that token.
    /// There can be 32,768.
    #[must_use]
    pub fn stop_tokens(self, stop_tokens: &[u32]) -> Self {
        let mut stop_tokens = stop_tokens.to_vec();
        stop_tokens.sort_unstable();
        Self { stop_tokens: stop_tokens.into(), ..self }
    }

    /// Also returns the drawn token's log-probability, and the `best` likeliest tokens with
    /// theirs. `best` is from 0 to 256.
    #[must_use]
    pub fn log_probs(self, kind: LogProbs, best: usize) -> Self {
        Self { log_probs: Some((kind, best)), ..self }
    }

    /// The seed that it was given, or else the random one of its latest draws, or of its first if
    /// it has had none. Give that to [`seed`](Self::seed) to repeat the run.
    ///
    /// ```
    /// use wavepick::{Picker, Sampling};
    ///
    /// let text = |request: &mut Sampling| {
    ///     (0..9).map(|_| Picker::cpu().step(&[0.0_f32; 50], request)).collect::<Result<Vec<_>, _>>()
    /// };
    /// let mut request = Sampling::new();
    /// let first = text(&mut request)?;
    /// assert_eq!(text(&mut Sampling::new().seed(request.current_seed()))?, first);
    /// # Ok::<(), wavepick::Error>(())
    /// ```
    pub fn current_seed(&self) -> u64 {
        self.seed.current()
    }

    /// A copy with the seed for so many steps. A request that has ended uses no noise.
    pub(crate) fn seeded_for(&self, steps: u64) -> Self {
        let first = u64::from(self.next_position());
        self.clone().seed(match self.ended() {
            Some(_) => self.seed.current(),
            None => self.seed.spend(first..first.saturating_add(steps)),
        })
    }

    /// All that a draft shares with its next draws. It spends none of their noise.
    pub(crate) fn for_draft(&self) -> Self {
        let position = self.next_position();
        let seed = self.seed.spend(position.into()..position.into());
        let temperature = if self.top_k == 1 { 0.0 } else { self.temperature };
        Self::new().temperature(temperature).seed(seed).stream(self.stream).position(position)
    }

    /// Whether its seed can matter. XTC tosses its coin for a greedy request too.
    pub(crate) fn uses_noise(&self) -> bool {
        self.temperature > 0.0 || self.is_ranged()
    }

    /// Whether top-p or min-p is on. Top-k depends on the row's length.
    pub(crate) fn filters_by_probability(&self) -> bool {
        self.top_p < 1.0 || self.min_p > 0.0
    }

    /// Whether it needs the stage for bias and penalties.
    pub(crate) fn adjusts(&self) -> bool {
        self.has_penalties() || !self.bias.is_empty() || self.min_length() > 0 || self.has_rules()
    }

    pub(crate) fn has_penalties(&self) -> bool {
        let amounts = (self.repetition_penalty, self.frequency_penalty, self.presence_penalty);
        self.penalty_window > 0 && amounts != (1.0, 0.0, 0.0)
    }

    /// The first token that a penalty can see: only the repetition penalty sees the prompt.
    pub(crate) fn first_penalised(&self) -> usize {
        self.prompt_length.filter(|_| self.repetition_penalty == 1.0).unwrap_or(0)
    }

    /// How many of its last tokens the penalties see, in a history of `length`.
    pub(crate) fn penalised_of(&self, length: usize) -> usize {
        let window = if self.has_penalties() { self.penalty_window } else { 0 };
        window.min(length.saturating_sub(self.first_penalised()))
    }

    /// The same for the penalties and the rules together.
    pub(crate) fn seen_of(&self, length: usize) -> usize {
        self.penalised_of(length).max(self.look_back().min(length))
    }

    /// Checks that they need none of the `dropped` tokens of a history of `length`.
    pub(crate) fn check_not_dropped(&self, length: usize, dropped: usize) -> Result<()> {
        let (seen, left) = (self.seen_of(length) as u64, (length - dropped) as u64);
        let reason = "the tokens that a slot did not drop; pass the whole text, or have the penalties and rules see less";
        at_most("history", seen, left, reason)
    }

    /// What the penalties of a valid request see, if anything.
    pub(crate) fn counts(&self) -> Option<Arc<Counts>> {
        let prompt = self.prompt_length.unwrap_or(0).saturating_sub(self.dropped);
        let window = self.penalised_of(self.length());
        (window > 0).then(|| self.history.counts(window, prompt))
    }

    pub(crate) fn filter_temperature(&self) -> f32 {
        if self.order.temperature_last { 1.0 } else { self.temperature }
    }

    /// Checks the lengths of a history, a bias and stop tokens, for a caller that has yet to read them.
    pub fn validate_lengths(history: usize, bias: usize, stop_tokens: usize) -> Result<()> {
        validate_lengths(history, bias, stop_tokens)
    }

    /// Checks the settings, as every call that takes them does.
    pub fn validate(&self) -> Result<()> {
        let require = |holds: bool, argument, value: f32, requirement| {
            holds.then_some(()).ok_or_else(|| Error::invalid(argument, value, requirement))
        };
        let (temperature, repetition) = (self.temperature, self.repetition_penalty);
        let is_valid = temperature.is_finite() && temperature >= 0.0;
        require(is_valid, "temperature", temperature, "finite and at least 0")?;
        for (argument, share) in [("top_p", self.top_p), ("min_p", self.min_p)] {
            require((0.0..=1.0).contains(&share), argument, share, "from 0 to 1")?;
        }
        let is_valid = repetition.is_finite() && repetition > 0.0;
        require(is_valid, "repetition_penalty", repetition, "finite and above 0")?;
        for (argument, amount) in [
            ("frequency_penalty", self.frequency_penalty),
            ("presence_penalty", self.presence_penalty),
        ] {
            require(amount.is_finite(), argument, amount, "finite")?;
        }
        let is_bad = |amount: f32| amount.is_nan() || amount == f32::INFINITY;
        if let Some((token, amount)) = self.bias.iter().find(|(_, amount)| is_bad(*amount)) {
            let value = format!("{amount} for token {token}");
            return Err(Error::invalid("bias", value, "finite or -inf"));
        }
        if self.min_tokens > self.max_tokens {
            let requirement = format!("at most max_tokens, which is {}", self.max_tokens);
            return Err(Error::invalid("min_tokens", self.min_tokens, requirement));
        }
        self.extras.validate()?;
        validate_lengths(self.history.len(), self.bias.len(), self.stop_tokens.len())?;
        RULE_LISTS.iter().try_for_each(|&list| validate_list(list, self.list(list).len()))?;
        at_most("dropped", self.dropped as u64, MAX_DROPPED, "the most that a slot counts")?;
        self.check_not_dropped(self.length(), self.dropped)?;
        validate_best(self.log_probs.map_or(0, |(_, best)| best))
    }
}

pub(crate) fn validate_lengths(history: usize, bias: usize, stop_tokens: usize) -> Result<()> {
    let reason = "the longest list that a request takes";
    at_most("history", history as u64, MAX_HISTORY as u64, reason)?;
    at_most("bias", bias as u64, MAX_BIAS as u64, reason)?;
    at_most("stop_tokens", stop_tokens as u64, MAX_STOP_TOKENS as u64, reason)
}

pub(crate) fn validate_best(best: usize) -> Result<()> {
    at_most("log_probs", best as u64, MAX_BEST as u64, "the most best tokens for a row")
}
