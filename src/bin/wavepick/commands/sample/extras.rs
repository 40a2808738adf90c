//! The flags for transforms, rules on history, and the samplers beyond top-k, top-p and min-p.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use wavepick::Sampling;

use super::settings::unless_minus_one;
use crate::arguments::Input;
use crate::lists::{self, List, joined};
use crate::output::note;

/// A flag for each number, which is passed to the method of its name if it is given.
macro_rules! numbers {
    ($($heading:literal { $($(#[$doc:meta])* $name:ident $value:literal: $kind:ty,)* })*) => {
        #[derive(Args)]
        struct Numbers {$($(
            $(#[$doc])*
            #[arg(long, value_name = $value, allow_hyphen_values = true, help_heading = $heading)]
            $name: Option<$kind>,
        )*)*}

        impl Numbers {
            fn apply(&self, mut request: Sampling) -> Sampling {
                $($(request = self.$name.into_iter().fold(request, Sampling::$name);)*)*
                request
            }
        }
    };
}

numbers! {
    "Before the chain" {
        /// Multiply the logits by S
        logit_scale "S": f32,
        /// Take each logit z to C × tanh(z / C), as Gemma does
        soft_cap "C": f32,
        /// With u from --unconditional, take z to u + G × (z − u)
        guidance_scale "G": f32,
    }
    "Rules on history" {
        /// DRY: a token that would extend a repeat of n tokens loses M × B^(n − A)
        dry_multiplier "M": f32,
        /// [default: 1.75]
        dry_base "B": f32,
        /// [default: 2]
        dry_allowed_length "A": usize,
        /// Ban a token that would repeat a run of N tokens
        no_repeat_ngram "N": usize,
    }
    "More filters" {
        /// Keep logits within N standard deviations of the best
        top_n_sigma "N": f32,
        /// Keep the tokens whose surprise is nearest the entropy, up to a probability of P
        typical_p "P": f32,
        /// The chance that XTC drops all but the last of the likely tokens
        xtc_probability "P": f32,
        /// How probable a likely token is [default: 0.1]
        xtc_threshold "P": f32,
        /// Keep tokens with a probability of at least E
        epsilon_cutoff "E": f32,
        /// The same, with a bar that falls as the entropy rises
        eta_cutoff "E": f32,
        /// The fewest tokens that a filter leaves, except top-k and top-n-sigma
        min_keep "N": usize,
    }
    "Adaptive draws" {
        /// Let the entropy move the temperature by up to R, either way
        dynatemp_range "R": f32,
        /// The power of the entropy's share in that [default: 1]
        dynatemp_exponent "E": f32,
        /// Mirostat 1 or 2, in place of every filter
        mirostat "VERSION": usize,
        /// The surprise that it aims at, in bits [default: 5]
        mirostat_tau "TAU": f32,
        /// Its learning rate [default: 0.1]
        mirostat_eta "ETA": f32,
        /// Adaptive-p: favour the kept tokens whose probability is near P
        adaptive_target "P": f32,
        /// How much of its running mean it keeps at a step [default: 0.9]
        adaptive_decay "D": f32,
        /// Mirostat's or adaptive-p's state, as an earlier draw printed it
        state "X": f32,
    }
}

#[derive(Args)]
#[command(next_help_heading = "Rules on history")]
pub struct Extras {
    #[command(flatten)]
    numbers: Numbers,
    /// The logits without the condition, of FILE's type and shape, for --guidance-scale
    #[arg(long, value_name = "FILE", help_heading = "Before the chain")]
    unconditional: Option<PathBuf>,
    /// The tensor to read there, from a safetensors file that has several
    #[arg(
        long,
        value_name = "NAME",
        requires = "unconditional",
        help_heading = "Before the chain"
    )]
    unconditional_tensor: Option<String>,
    /// How many of the history's last tokens DRY sees; -1 is all [default: all]
    #[arg(long, value_name = "N", allow_hyphen_values = true)]
    dry_window: Option<i64>,
    /// Tokens that a repeat cannot span, and that DRY spares, such as 9,13
    #[arg(long, value_name = "IDS", allow_hyphen_values = true, value_parser = lists::of(lists::token))]
    dry_breakers: Vec<List<u32>>,
    /// A run of tokens that a repeat cannot span; this and the next two take several as [[1,2],[3]]
    #[arg(long, value_name = "IDS", allow_hyphen_values = true, value_parser = lists::of_sequences)]
    dry_breaker_sequence: Vec<List<Vec<u32>>>,
    /// Ban a run's last token where the history ends in the rest, such as 4,5,6
    #[arg(long, value_name = "IDS", allow_hyphen_values = true, value_parser = lists::of_sequences)]
    ban_sequence: Vec<List<Vec<u32>>>,
    /// A run of tokens that ends a text, if all of it follows --prompt-length
    #[arg(long, value_name = "IDS", allow_hyphen_values = true, value_parser = lists::of_sequences)]
    stop_sequence: Vec<List<Vec<u32>>>,
}

type SequenceSetter = fn(Sampling, &[&[u32]]) -> Sampling;

impl Extras {
    pub fn apply(&self, request: Sampling) -> Result<Sampling> {
        let breakers = joined(&self.dry_breakers)?.unwrap_or_default();
        let mut request = self.numbers.apply(request).dry_breakers(&breakers);
        if let Some(window) = self.dry_window {
            request = request.dry_window(unless_minus_one("dry_window", window, usize::MAX)?);
        }
        for (lists, set) in [
            (&self.dry_breaker_sequence, Sampling::dry_breaker_sequences as SequenceSetter),
            (&self.ban_sequence, Sampling::banned_sequences),
            (&self.stop_sequence, Sampling::stop_sequences),
        ] {
            let sequences = joined(lists)?.unwrap_or_default();
            request = set(request, &Vec::from_iter(sequences.iter().map(Vec::as_slice)));
        }
        Ok(request)
    }

    /// A bare dump is described as the first file is.
    pub fn unconditional(&self, first: &Input) -> Option<Input> {
        let (file, tensor) = (self.unconditional.clone(), self.unconditional_tensor.clone());
        file.is_some().then(|| Input { file, tensor, is_unconditional: true, ..first.clone() })
    }

    pub fn has_stop_sequences(&self) -> bool {
        !self.stop_sequence.is_empty()
    }

    /// Whether chance can decide a token even at temperature 0.
    pub fn adds_chance(&self) -> bool {
        is_on(self.numbers.dynatemp_range) || is_on(self.numbers.xtc_probability)
    }

    pub fn note_surprises(&self, history: &[u32]) {
        let numbers = &self.numbers;
        if history.is_empty() && (is_on(numbers.dry_multiplier) || is_on(numbers.no_repeat_ngram)) {
            note("DRY and --no-repeat-ngram need --history, which --draws does not extend");
        }
        if numbers.adaptive_target.is_some_and(|target| target >= 0.0) {
            note("any probabilities below are those before adaptive-p reshapes them for the draw");
        }
        if self.unconditional.is_some() && numbers.guidance_scale.is_none() {
            note("--unconditional changes nothing without --guidance-scale");
        }
    }
}

fn is_on<T: Default + PartialEq>(number: Option<T>) -> bool {
    number.is_some_and(|number| number != T::default())
}
