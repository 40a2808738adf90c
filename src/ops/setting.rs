//! The table of the settings that can be arrays.
//!
//! An *extra* is a number that is stored in a slot as it was given. So its one entry here is its field, its
//! method, its validation, its array, and its word in the kernels.

use super::extras::Valid::{self, *};
use super::rules::LONGEST_MATCH;
use crate::Sampling;

macro_rules! settings {
    (
        { $($(#[$doc:meta])* $setting:ident $name:literal $kind:ident,)* }
        extras {
            $($(#[$extra_doc:meta])* $Extra:ident $extra:ident: $extra_kind:ident = $default:expr, $valid:expr;)*
        }
        lists { $($(#[$list_doc:meta])* $List:ident $list:literal,)* }
    ) => {
        /// What an [`Array`](crate::Array) holds. Most are the [`Sampling`] setting of that name.
        ///
        /// [`is_float`](Self::is_float) says which are `f32`, and the rest are integers. A count of 2³² or
        /// more is taken as 2³² − 1.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Setting {
            $($(#[$doc])* $setting,)*
            $(#[doc = concat!("[`Sampling::", stringify!($extra), "`]")] $Extra,)*
            $($(#[$list_doc])* $List,)*
        }

        impl Setting {
            /// Every one, in order.
            pub const ALL: &[Self] = &[$(Self::$setting,)* $(Self::$Extra,)* $(Self::$List,)*];

            /// As errors spell it, such as `top_k`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$setting => $name,)*
                    $(Self::$Extra => stringify!($extra),)*
                    $(Self::$List => $list,)*
                }
            }

            pub(crate) fn kind(self) -> Kind {
                match self {
                    $(Self::$setting => Kind::$kind,)*
                    $(Self::$Extra => Kind::$extra_kind,)*
                    $(Self::$List => Kind::Tokens,)*
                }
            }
        }

        #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub(crate) struct Extras {
            $(pub $extra: settings!(@stored $extra_kind),)*
        }

        impl Extras {
            pub const DEFAULT: Self = Self { $($extra: $default,)* };
            pub const TABLE: &[(Setting, Valid)] = &[$((Setting::$Extra, $valid),)*];
        }

        impl Sampling {$(
            $(#[$extra_doc])*
            #[must_use]
            pub fn $extra(mut self, $extra: settings!(@given $extra_kind)) -> Self {
                self.extras.$extra = settings!(@store $extra_kind $extra);
                self
            }
        )*}
    };
    (@stored Float) => { f32 };
    (@stored $integer:ident) => { u32 };
    (@given Float) => { f32 };
    (@given $integer:ident) => { usize };
    (@store Float $value:ident) => { $value };
    (@store $integer:ident $value:ident) => { $value.try_into().unwrap_or(u32::MAX) };
}

/// How a number becomes a setting. Kernels tell these by `Setting`'s order, which is theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Float,
    /// A negative one is the largest.
    Limit,
    /// A negative one is 0.
    Count,
    Wrapping,
    Tokens,
    Amounts,
    Map,
}

settings! {
    {
        /// 0 is greedy.
        Temperature "temperature" Float,
        /// 1 is off.
        TopP "top_p" Float,
        /// 0 is off.
        MinP "min_p" Float,
        /// 1 is off.
        RepetitionPenalty "repetition_penalty" Float,
        /// 0 is off.
        FrequencyPenalty "frequency_penalty" Float,
        /// 0 is off.
        PresencePenalty "presence_penalty" Float,
        /// 0 or less is off.
        TopK "top_k" Limit,
        /// A negative one is the whole history.
        PenaltyWindow "penalty_window" Limit,
        /// A negative one is no limit.
        MaxTokens "max_tokens" Limit,
        /// How many of its row of [`History`](Self::History) a request has had. The default is all.
        HistoryLength "history_length" Limit,
        /// A negative one is 0.
        MinTokens "min_tokens" Count,
        /// A negative one is 0.
        PromptLength "prompt_length" Count,
        /// It wraps at 2³².
        Stream "stream" Wrapping,
        /// It wraps at 2³².
        Position "position" Wrapping,
        /// A negative one is 2⁶⁴ more.
        Seed "seed" Wrapping,
        /// A row of tokens, oldest first. The penalties pass over a negative one.
        History "history" Tokens,
        /// A row of tokens in any order, with negative ones as padding. A device takes 1,024.
        StopTokens "stop_tokens" Tokens,
        /// The same, for the tokens that have a bias.
        BiasTokens "bias_tokens" Tokens,
        /// The amount for each of those.
        BiasAmounts "bias_amounts" Amounts,
        /// For each row of logits, its entry in the [mapped](crate::Array::mapped) arrays. It has no gaps.
        IndexMap "index_map" Map,
    }
    extras {
        /// Where mirostat's μ, or adaptive-p's running mean, now stands. By default it is NaN, for one that has
        /// yet to start. [`advance`](Self::advance) sets it, so pass it only if you pass the text at each step.
        State state: Float = f32::NAN, FiniteOrNan;
        /// Multiplies the logits. Finite and above 0; 1 is off.
        LogitScale logit_scale: Float = 1.0, Positive;
        /// Takes each logit `z` to `soft_cap × tanh(z / soft_cap)`, as Gemma does. 0 is off.
        SoftCap soft_cap: Float = 0.0, NotNegative;
        /// Classifier-free guidance: with `u` the [unconditional](crate::Logits::unconditional) logit, `z`
        /// becomes `u + guidance_scale × (z − u)`. 1 is off.
        GuidanceScale guidance_scale: Float = 1.0, Finite;
        /// DRY: a token that would extend a repeat of `n` tokens loses `dry_multiplier × dry_base^(n −
        /// dry_allowed_length)`. 0 is off.
        DryMultiplier dry_multiplier: Float = 0.0, NotNegative;
        /// The default is 1.75. Below 1, DRY is off.
        DryBase dry_base: Float = 1.75, NotNegative;
        /// Keeps logits within so many of the row's standard deviations of the best. 0 or less is off.
        TopNSigma top_n_sigma: Float = 0.0, Finite;
        /// Keeps the tokens whose surprise is nearest the entropy, up to this share of the probability. 1 is off.
        TypicalP typical_p: Float = 1.0, Share;
        /// The chance that XTC acts on a draw. 0 is off.
        XtcProbability xtc_probability: Float = 0.0, Share;
        /// XTC drops all but the last of the tokens that are so probable. The default is 0.1. Above 0.5 it is off.
        XtcThreshold xtc_threshold: Float = 0.1, Share;
        /// Keeps tokens at least so probable. 0 is off.
        EpsilonCutoff epsilon_cutoff: Float = 0.0, Share;
        /// The same, with a bar that falls as the entropy rises. 0 is off.
        EtaCutoff eta_cutoff: Float = 0.0, Share;
        /// Dynamic temperature: how far the kept tokens' entropy may move the temperature, either way. 0 is off.
        DynatempRange dynatemp_range: Float = 0.0, NotNegative;
        /// The power of the entropy's share in that. The default is 1.
        DynatempExponent dynatemp_exponent: Float = 1.0, NotNegative;
        /// The surprise that mirostat aims at, in bits. The default is 5.
        MirostatTau mirostat_tau: Float = 5.0, NotNegative;
        /// Mirostat's learning rate. The default is 0.1.
        MirostatEta mirostat_eta: Float = 0.1, NotNegative;
        /// Adaptive-p: favours the kept tokens whose probability is near this. Up to 1; below 0 is off.
        AdaptiveTarget adaptive_target: Float = -1.0, UpToOne;
        /// How much of its running mean adaptive-p keeps at a step. The default is 0.9, and more than 0.99 is that.
        AdaptiveDecay adaptive_decay: Float = 0.9, Share;
        /// How many of the history's last tokens DRY sees. The default is all; 0 is off.
        DryWindow dry_window: Limit = u32::MAX, UpTo(u32::MAX);
        /// The shortest repeat that DRY penalises, up to 1,024. The default is 2.
        DryAllowedLength dry_allowed_length: Count = 2, UpTo(LONGEST_MATCH);
        /// Bans a token that would repeat a run of so many tokens of the history, up to 1,024. 0 is off.
        NoRepeatNgram no_repeat_ngram: Count = 0, UpTo(LONGEST_MATCH);
        /// The fewest tokens that a filter leaves of those that reach it. Top-k and top-n-sigma ignore it.
        MinKeep min_keep: Count = 0, UpTo(u32::MAX);
        /// Mirostat's version, 1 or 2, which takes the place of every filter and of dynamic temperature. 0 is off.
        Mirostat mirostat: Count = 0, UpTo(2);
    }
    lists {
        /// As [`StopTokens`](Self::StopTokens), for [`Sampling::dry_breakers`].
        DryBreakers "dry_breakers",
        /// A row of sequences, with negative numbers between them and as padding.
        DryBreakerSequences "dry_breaker_sequences",
        /// The same.
        BannedSequences "banned_sequences",
        /// The same.
        StopSequences "stop_sequences",
    }
}

impl Setting {
    /// Whether its numbers are `f32`, and not integers.
    pub fn is_float(self) -> bool {
        matches!(self.kind(), Kind::Float | Kind::Amounts)
    }

    /// Whether each request has a row of them, and not one.
    pub fn is_list(self) -> bool {
        matches!(self.kind(), Kind::Tokens | Kind::Amounts)
    }

    /// Its place among the extras.
    pub(crate) fn extra(self) -> Option<usize> {
        Extras::TABLE.iter().position(|(own, _)| *own == self)
    }
}
