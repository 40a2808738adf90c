//! A request's settings, with their defaults and presets.

use wavepick::{Preset, Sampling};

use crate::enums;
use crate::error::{Result, call, invalid, wavepick_code};
use crate::pointers::{self, Growable, check_size, given, list, read, tokens};

/// A list of tokens.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_tokens {
    pub tokens: *const i32,
    pub count: usize,
}

/// An amount to add to a token's logit. -INFINITY bans the token.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_bias {
    pub token: i32,
    pub amount: f32,
}

/// A request's settings. Start from wavepick_sampling_defaults(), in which all of them are off.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_sampling {
    pub struct_size: usize,
    /// 0 is greedy.
    pub temperature: f32,
    pub top_p: f32,
    pub min_p: f32,
    /// A preset such as WAVEPICK_ORDER_LLAMA_CPP, or flags of wavepick_order.
    pub order: u32,
    pub top_k: usize,
    /// Or WAVEPICK_RANDOM_SEED.
    pub seed: u64,
    /// The step counter, below 2^32. While it is -1, that is the history's length.
    pub position: i64,
    /// It parts draws that share a seed and a position.
    pub stream: u32,
    pub repetition_penalty: f32,
    pub frequency_penalty: f32,
    pub presence_penalty: f32,
    /// How many of the last tokens the penalties see. WAVEPICK_UNSET is all.
    pub penalty_window: usize,
    /// How many of the first tokens are the prompt, or WAVEPICK_UNSET.
    pub prompt_length: usize,
    pub min_tokens: usize,
    /// Or WAVEPICK_UNSET.
    pub max_tokens: usize,
    pub history: *const i32,
    pub history_count: usize,
    pub bias: *const wavepick_bias,
    pub bias_count: usize,
    pub stop_tokens: *const i32,
    pub stop_token_count: usize,
    /// A wavepick_log_probs.
    pub log_probs: u32,
    /// With that, how many of the likeliest tokens to return, up to 256.
    pub best_count: u32,
    /// From here on, docs/samplers.md defines each.
    pub logit_scale: f32,
    pub soft_cap: f32,
    /// It needs unconditional logits.
    pub guidance_scale: f32,
    pub dry_multiplier: f32,
    pub dry_base: f32,
    pub top_n_sigma: f32,
    pub typical_p: f32,
    pub xtc_probability: f32,
    pub xtc_threshold: f32,
    pub epsilon_cutoff: f32,
    pub eta_cutoff: f32,
    pub dynatemp_range: f32,
    pub dynatemp_exponent: f32,
    pub mirostat_tau: f32,
    pub mirostat_eta: f32,
    /// Below 0 is off.
    pub adaptive_target: f32,
    pub adaptive_decay: f32,
    /// That of mirostat or adaptive-p, or NaN for one that has yet to start.
    pub state: f32,
    /// WAVEPICK_UNSET is all.
    pub dry_window: usize,
    pub dry_allowed_length: usize,
    pub no_repeat_ngram: usize,
    pub min_keep: usize,
    /// Its version, 1 or 2.
    pub mirostat: usize,
    pub dry_breakers: *const i32,
    pub dry_breaker_count: usize,
    pub dry_breaker_sequences: *const wavepick_tokens,
    pub dry_breaker_sequence_count: usize,
    pub banned_sequences: *const wavepick_tokens,
    pub banned_sequence_count: usize,
    pub stop_sequences: *const wavepick_tokens,
    pub stop_sequence_count: usize,
}

growable! {
    wavepick_sampling: best_count {
        temperature: 1.0,
        top_p: 1.0,
        repetition_penalty: 1.0,
        seed: u64::MAX,
        position: -1,
        penalty_window: usize::MAX,
        prompt_length: usize::MAX,
        max_tokens: usize::MAX,
        logit_scale: 1.0,
        guidance_scale: 1.0,
        dry_base: 1.75,
        typical_p: 1.0,
        xtc_threshold: 0.1,
        dynatemp_exponent: 1.0,
        mirostat_tau: 5.0,
        mirostat_eta: 0.1,
        adaptive_target: -1.0,
        adaptive_decay: 0.9,
        state: f32::NAN,
        dry_window: usize::MAX,
        dry_allowed_length: 2,
    }
}

impl wavepick_sampling {
    /// # Safety
    ///
    /// By the header's contract.
    pub unsafe fn get(&self) -> Result<Sampling> {
        Sampling::validate_lengths(self.history_count, self.bias_count, self.stop_token_count)?;
        // SAFETY: By this function's contract.
        let (history, stop_tokens, bias) = unsafe {
            (
                tokens("history", self.history, self.history_count)?,
                tokens("stop_tokens", self.stop_tokens, self.stop_token_count)?,
                list("bias", self.bias, self.bias_count)?,
            )
        };
        // SAFETY: By this function's contract.
        let mut request = unsafe { self.rule_lists() }?
            .temperature(self.temperature)
            .top_k(self.top_k)
            .top_p(self.top_p)
            .min_p(self.min_p)
            .order(enums::order(self.order)?)
            .stream(self.stream)
            .repetition_penalty(self.repetition_penalty)
            .frequency_penalty(self.frequency_penalty)
            .presence_penalty(self.presence_penalty)
            .penalty_window(self.penalty_window)
            .min_tokens(self.min_tokens)
            .max_tokens(self.max_tokens)
            .logit_scale(self.logit_scale)
            .soft_cap(self.soft_cap)
            .guidance_scale(self.guidance_scale)
            .dry_multiplier(self.dry_multiplier)
            .dry_base(self.dry_base)
            .top_n_sigma(self.top_n_sigma)
            .typical_p(self.typical_p)
            .xtc_probability(self.xtc_probability)
            .xtc_threshold(self.xtc_threshold)
            .epsilon_cutoff(self.epsilon_cutoff)
            .eta_cutoff(self.eta_cutoff)
            .dynatemp_range(self.dynatemp_range)
            .dynatemp_exponent(self.dynatemp_exponent)
            .mirostat_tau(self.mirostat_tau)
            .mirostat_eta(self.mirostat_eta)
            .adaptive_target(self.adaptive_target)
            .adaptive_decay(self.adaptive_decay)
            .state(self.state)
            .dry_window(self.dry_window)
            .dry_allowed_length(self.dry_allowed_length)
            .no_repeat_ngram(self.no_repeat_ngram)
            .min_keep(self.min_keep)
            .mirostat(self.mirostat)
            .history(history)
            .stop_tokens(stop_tokens)
            .bias(&Vec::from_iter(bias.iter().map(|own| (own.token as u32, own.amount))));
        if self.seed != u64::MAX {
            request = request.seed(self.seed);
        }
        if self.prompt_length != usize::MAX {
            request = request.prompt_length(self.prompt_length);
        }
        if self.position != -1 {
            let refusal = |_| invalid("position", self.position, "-1, or from 0 to 4294967295");
            request = request.position(self.position.try_into().map_err(refusal)?);
        }
        match (enums::log_probs(self.log_probs)?, self.best_count) {
            (None, 0) => (),
            (None, best) => return Err(invalid("best_count", best, "0 without log_probs")),
            (Some(kind), best) => request = request.log_probs(kind, best as usize),
        }
        request.validate()?;
        Ok(request)
    }

    /// # Safety
    ///
    /// By the header's contract.
    unsafe fn rule_lists(&self) -> Result<Sampling> {
        // SAFETY: By this function's contract.
        let (breakers, spanning, banned, stops) = unsafe {
            (
                tokens("dry_breakers", self.dry_breakers, self.dry_breaker_count)?,
                sequences(
                    "dry_breaker_sequences",
                    self.dry_breaker_sequences,
                    self.dry_breaker_sequence_count,
                )?,
                sequences("banned_sequences", self.banned_sequences, self.banned_sequence_count)?,
                sequences("stop_sequences", self.stop_sequences, self.stop_sequence_count)?,
            )
        };
        let request = Sampling::new().dry_breakers(breakers).dry_breaker_sequences(&spanning);
        Ok(request.banned_sequences(&banned).stop_sequences(&stops))
    }
}

/// # Safety
///
/// By the header's contract, for `'a`.
pub unsafe fn sequences<'a>(
    name: &str,
    first: *const wavepick_tokens,
    count: usize,
) -> Result<Vec<&'a [u32]>> {
    // SAFETY: By this function's contract.
    unsafe {
        list(name, first, count)?.iter().map(|own| tokens(name, own.tokens, own.count)).collect()
    }
}

/// Sets every field, as in wavepick_sampling_defaults(&settings, sizeof settings).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_sampling_defaults(
    settings: *mut wavepick_sampling,
    size: usize,
) -> wavepick_code {
    call(|| {
        given("settings", (!settings.is_null()).then_some(()))?;
        check_size::<wavepick_sampling>("settings", size)?;
        // SAFETY: By the header's contract, and the checks.
        unsafe { pointers::write(settings, size, &wavepick_sampling::defaults()) };
        Ok(())
    })
}

/// Gives settings the temperature, filters, order and windows of a wavepick_preset. The rest stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_sampling_preset(
    settings: *mut wavepick_sampling,
    preset: u32,
) -> wavepick_code {
    call(|| {
        let (Preset { temperature, top_k, top_p, min_p, window, .. }, order) =
            enums::preset(preset)?;
        let (penalty_window, dry_window) = (window, window);
        // SAFETY: By the header's contract.
        let rest = unsafe { read("settings", settings) }?;
        let all = wavepick_sampling {
            temperature,
            top_k,
            top_p,
            min_p,
            order,
            penalty_window,
            dry_window,
            ..rest
        };
        // SAFETY: By the header's contract, and its size passed `read`.
        unsafe { pointers::write(settings, all.struct_size, &all) };
        Ok(())
    })
}
