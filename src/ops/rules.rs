//! The lists of the rules on a request's history, and how far back the rules look.

use std::sync::Arc;

use crate::error::{Result, at_most};
use crate::{NONE, Sampling, Setting};

/// A longer repeat counts as this long, so that a workgroup can hold what it knows of the history's end.
pub const LONGEST_MATCH: u32 = 1024;
/// One thread may have to go through a list of sequences.
const MAX_SEQUENCE_WORDS: usize = 1 << 13;
const MAX_BREAKERS: usize = 1 << 15;

/// In the order in which a slot holds them.
pub(crate) const RULE_LISTS: [Setting; 4] = [
    Setting::DryBreakers,
    Setting::DryBreakerSequences,
    Setting::BannedSequences,
    Setting::StopSequences,
];

/// The breakers are sorted. In the others, `NONE` comes between sequences.
pub(crate) type RuleLists = [Vec<u32>; RULE_LISTS.len()];

fn place(list: Setting) -> usize {
    list as usize - RULE_LISTS[0] as usize
}

impl Sampling {
    /// Tokens that a repeat cannot span, and that DRY never penalises. There can be 32,768.
    ///
    /// llama.cpp's are those whose text has a newline, a colon, a double quote or an asterisk.
    #[must_use]
    pub fn dry_breakers(self, tokens: &[u32]) -> Self {
        self.with_list(Setting::DryBreakers, tokens.to_vec())
    }

    /// Runs of tokens that a repeat cannot span. This list and the next two can each have 8,192 tokens, with one
    /// more counted between sequences.
    #[must_use]
    pub fn dry_breaker_sequences(self, sequences: &[&[u32]]) -> Self {
        self.with_sequences(Setting::DryBreakerSequences, sequences)
    }

    /// Bans each one's last token wherever the history ends in the rest of it.
    ///
    /// ```
    /// use wavepick::{Picker, Sampling};
    ///
    /// let request = Sampling::new().temperature(0.0).banned_sequences(&[&[7, 1]]).history(&[7]);
    /// assert_eq!(Picker::cpu().sample(&[1.0, 3.0, 2.0_f32], &request)?[0].token, Some(2));
    /// # Ok::<(), wavepick::Error>(())
    /// ```
    #[must_use]
    pub fn banned_sequences(self, sequences: &[&[u32]]) -> Self {
        self.with_sequences(Setting::BannedSequences, sequences)
    }

    /// The token that completes one of these after the prompt ends the request, as a stop token does. Before
    /// [`min_tokens`](Self::min_tokens) it does not.
    #[must_use]
    pub fn stop_sequences(self, sequences: &[&[u32]]) -> Self {
        self.with_sequences(Setting::StopSequences, sequences)
    }

    fn with_sequences(self, list: Setting, sequences: &[&[u32]]) -> Self {
        let can_occur = |sequence: &&[u32]| !sequence.is_empty() && !sequence.contains(&NONE);
        let sequences = Vec::from_iter(sequences.iter().copied().filter(can_occur));
        self.with_list(list, sequences.join(&NONE))
    }

    pub(crate) fn with_list(mut self, list: Setting, mut words: Vec<u32>) -> Self {
        if list == Setting::DryBreakers {
            words.retain(|&token| token != NONE);
            words.sort_unstable();
        }
        if words != self.list(list) {
            let mut lists = self.rule_lists.take().map(Arc::unwrap_or_clone).unwrap_or_default();
            lists[place(list)] = words;
            self.rule_lists = lists.iter().any(|own| !own.is_empty()).then(|| lists.into());
        }
        self
    }

    pub(crate) fn list(&self, list: Setting) -> &[u32] {
        self.rule_lists.as_ref().map_or(&[], |lists| &lists[place(list)])
    }

    pub(crate) fn sequences(&self, list: Setting) -> impl Iterator<Item = &[u32]> {
        self.list(list).split(|&token| token == NONE).filter(|sequence| !sequence.is_empty())
    }

    /// Whether it needs the stage for rules on history.
    pub(crate) fn has_rules(&self) -> bool {
        let lists = [Setting::BannedSequences, Setting::StopSequences];
        self.extras.has_dry()
            || self.extras.no_repeat_ngram != 0
            || lists.iter().any(|&list| !self.list(list).is_empty())
    }

    /// How many of the history's last tokens each rule sees, by the setting that decides it.
    pub(crate) fn look_backs(&self) -> [(&'static str, usize); 4] {
        let longest = |list| self.sequences(list).map(<[u32]>::len).max().unwrap_or(0);
        let extras = &self.extras;
        [
            ("dry_window", if extras.has_dry() { extras.dry_window as usize } else { 0 }),
            ("no_repeat_ngram", if extras.no_repeat_ngram != 0 { usize::MAX } else { 0 }),
            ("banned_sequences", longest(Setting::BannedSequences).saturating_sub(1)),
            ("stop_sequences", longest(Setting::StopSequences)),
        ]
    }

    pub(crate) fn look_back(&self) -> usize {
        self.look_backs().iter().fold(0, |most, &(_, tokens)| most.max(tokens))
    }

    /// Whether a token would end it, after the first `held` of the tokens that it holds.
    pub(crate) fn stops_at(&self, held: usize, token: u32) -> bool {
        let length = self.dropped.saturating_add(held);
        let completes = |sequence: &[u32]| {
            let start = sequence.strip_suffix(&[token]);
            start.is_some_and(|start| {
                self.history[..held].ends_with(start)
                    && length - start.len() >= self.first_generated()
            })
        };
        self.is_stop_token(token)
            || (self.sequences(Setting::StopSequences).any(completes)
                && length >= self.min_length())
    }

    /// The last token of its history, if that ends it.
    pub(crate) fn last_if_it_stops(&self) -> Option<u32> {
        let (&last, earlier) = self.history.split_last()?;
        (last != NONE && self.stops_at(earlier.len(), last)).then_some(last)
    }
}

pub(crate) fn validate_list(list: Setting, words: usize) -> Result<()> {
    let most = if list == Setting::DryBreakers { MAX_BREAKERS } else { MAX_SEQUENCE_WORDS };
    at_most(list.name(), words as u64, most as u64, "the longest list that a request takes")
}

#[cfg(has_gpu)]
pub(crate) const MAX_RULE_WORDS: usize = MAX_BREAKERS + 3 * MAX_SEQUENCE_WORDS;
