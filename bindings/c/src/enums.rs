//! The enums that arrive as integers, and the flags.

#![allow(dead_code, clippy::enum_variant_names, reason = "they are for the header")]

use wavepick::{
    Backend, BlockFormat, ElementType, Exchange, LogProbs, Order, Preset, Products, ResultArray,
    Setting,
};

use crate::error::{Result, invalid};

/// 0 is off, and anything else is on.
pub type wavepick_bool = u32;

/// The type of the logits, or of hidden states.
#[repr(C)]
pub enum wavepick_element {
    WAVEPICK_F32 = 0,
    WAVEPICK_F16 = 1,
    WAVEPICK_BF16 = 2,
}

/// Where calls on host memory run.
#[repr(C)]
pub enum wavepick_backend {
    /// The best GPU or the CPU, whichever is faster for a call.
    WAVEPICK_BACKEND_AUTO = 0,
    WAVEPICK_BACKEND_CPU = 1,
    WAVEPICK_BACKEND_VULKAN = 2,
    WAVEPICK_BACKEND_HIP = 3,
    WAVEPICK_BACKEND_CUDA = 4,
}

/// GGUF's formats, with the numbers of ggml_type.
#[repr(C)]
pub enum wavepick_block_format {
    WAVEPICK_WEIGHTS_F16 = 1,
    WAVEPICK_Q4_0 = 2,
    WAVEPICK_Q8_0 = 8,
    WAVEPICK_Q4_K = 12,
    WAVEPICK_Q5_K = 13,
    WAVEPICK_Q6_K = 14,
    WAVEPICK_WEIGHTS_BF16 = 30,
}

/// How an output head multiplies. With each, a token's logits have the same bits in any batch.
#[repr(C)]
pub enum wavepick_products {
    /// In f32, on any device. It is the fastest for up to about a dozen tokens.
    WAVEPICK_PRODUCTS_VECTORS = 0,
    /// By matrix instructions, within the same tolerance. One token takes as long as 32.
    WAVEPICK_PRODUCTS_MATRICES = 1,
    /// The same with both sides rounded to 11 bits, which is faster and has a wider tolerance.
    WAVEPICK_PRODUCTS_ROUNDED_MATRICES = 2,
}

/// The distribution that log-probabilities come from.
#[repr(C)]
pub enum wavepick_log_probs {
    WAVEPICK_LOG_PROBS_OFF = 0,
    /// The logits as they were passed, after any scale, cap and guidance.
    WAVEPICK_LOG_PROBS_RAW = 1,
    /// After mask, bias, penalties and rules.
    WAVEPICK_LOG_PROBS_ADJUSTED = 2,
    /// The kept tokens, at the temperature.
    WAVEPICK_LOG_PROBS_FINAL = 3,
}

/// How the filters and the temperature combine: an engine's preset, or any of these flags.
#[repr(C)]
pub enum wavepick_order {
    WAVEPICK_ORDER_TEMPERATURE_LAST = 1,
    WAVEPICK_ORDER_MIN_P_FIRST = 2,
    WAVEPICK_ORDER_TOP_P_OF_WHOLE_ROW = 4,
    WAVEPICK_ORDER_DROP_CROSSING_TOKEN = 8,
    WAVEPICK_ORDER_TYPICAL_FIRST = 16,
    WAVEPICK_ORDER_SCALE_FIRST = 32,
}

pub const WAVEPICK_ORDER_TRANSFORMERS: u32 = 0;
pub const WAVEPICK_ORDER_LLAMA_CPP: u32 = 17;
pub const WAVEPICK_ORDER_VLLM: u32 = 2;
pub const WAVEPICK_ORDER_SGLANG: u32 = 36;
pub const WAVEPICK_ORDER_FISH: u32 = 29;

/// An engine's default settings.
#[repr(C)]
pub enum wavepick_preset {
    WAVEPICK_PRESET_LLAMA_CPP = 1,
    /// Those of `generate` with do_sample.
    WAVEPICK_PRESET_TRANSFORMERS = 2,
}

/// What the shards of a vocabulary send each other to sample. Each serves all that an earlier one does.
#[repr(C)]
pub enum wavepick_exchange {
    /// One gather. It serves greedy and plain rows, min-p, and a top-k of up to 256.
    WAVEPICK_EXCHANGE_CANDIDATES = 0,
    /// Two gathers. It adds a top-p of the whole row, and a larger top-k.
    WAVEPICK_EXCHANGE_MASSES = 1,
    /// One gather of every logit, which serves any request.
    WAVEPICK_EXCHANGE_LOGITS = 2,
}

/// The flags of a row's status.
#[repr(C)]
pub enum wavepick_status {
    /// The row held a NaN, and was sampled without it.
    WAVEPICK_STATUS_HAD_NAN = 1,
    /// The adjusted row had nothing above -inf.
    WAVEPICK_STATUS_NOTHING_KEPT = 2,
    /// Its slot is empty.
    WAVEPICK_STATUS_BAD_SETTINGS = 4,
    /// It needs more than the sampler was prepared for.
    WAVEPICK_STATUS_BROKEN_PROMISE = 8,
    /// A map names no slot or mask for it, or a slot that another chained row uses. Or its row
    /// map, token map, tree or page table is not valid.
    WAVEPICK_STATUS_BAD_MAP = 16,
    /// The token is a stop token, or completes a stop sequence.
    WAVEPICK_STATUS_STOPPED = 32,
    /// It adds nothing: it is padding, follows a rejected draft, or its request had ended.
    WAVEPICK_STATUS_SKIPPED = 64,
    /// A Markov draft's first token is outside the embeddings.
    WAVEPICK_STATUS_BAD_TOKEN = 128,
    /// The start or the count of attention's ring is out of range.
    WAVEPICK_STATUS_BAD_RING = 256,
    /// The request has had its max_tokens.
    WAVEPICK_STATUS_MAX_TOKENS = 512,
    /// The penalties or the rules need a token that the slot had no room for.
    WAVEPICK_STATUS_HISTORY_FULL = 1024,
    /// The shards overlap, leave a gap, or disagree on their settings.
    WAVEPICK_STATUS_BAD_SHARDS = 2048,
}

/// The arrays of 32-bit words in the sampler's results on a device.
#[repr(C)]
pub enum wavepick_result_array {
    WAVEPICK_RESULT_TOKENS = 0,
    WAVEPICK_RESULT_STATUSES = 1,
    WAVEPICK_RESULT_KEPT = 2,
    WAVEPICK_RESULT_ACCEPTED = 3,
    WAVEPICK_RESULT_NEXT_TOKENS = 4,
    WAVEPICK_RESULT_LOG_PROBS = 5,
    WAVEPICK_RESULT_BEST_TOKENS = 6,
    WAVEPICK_RESULT_BEST_LOGITS = 7,
    WAVEPICK_RESULT_BEST_LOG_PROBS = 8,
    WAVEPICK_RESULT_STATES = 9,
    WAVEPICK_RESULT_PATHS = 10,
}

/// What a wavepick_array holds.
#[repr(C)]
pub enum wavepick_setting {
    /// These six are floats.
    WAVEPICK_SETTING_TEMPERATURE = 0,
    WAVEPICK_SETTING_TOP_P = 1,
    WAVEPICK_SETTING_MIN_P = 2,
    WAVEPICK_SETTING_REPETITION_PENALTY = 3,
    WAVEPICK_SETTING_FREQUENCY_PENALTY = 4,
    WAVEPICK_SETTING_PRESENCE_PENALTY = 5,
    /// From here they are integers. In these three, a negative one is no limit.
    WAVEPICK_SETTING_TOP_K = 6,
    WAVEPICK_SETTING_PENALTY_WINDOW = 7,
    WAVEPICK_SETTING_MAX_TOKENS = 8,
    /// How much of its row of history a request has had. The default is all.
    WAVEPICK_SETTING_HISTORY_LENGTH = 9,
    WAVEPICK_SETTING_MIN_TOKENS = 10,
    WAVEPICK_SETTING_PROMPT_LENGTH = 11,
    WAVEPICK_SETTING_STREAM = 12,
    WAVEPICK_SETTING_POSITION = 13,
    WAVEPICK_SETTING_SEED = 14,
    /// From here, a row of tokens for each request. A negative one is padding.
    WAVEPICK_SETTING_HISTORY = 15,
    WAVEPICK_SETTING_STOP_TOKENS = 16,
    WAVEPICK_SETTING_BIAS_TOKENS = 17,
    /// A float for each bias token.
    WAVEPICK_SETTING_BIAS_AMOUNTS = 18,
    /// For each row of logits, its row in the mapped arrays.
    WAVEPICK_SETTING_INDEX_MAP = 19,
    /// From here they are floats.
    WAVEPICK_SETTING_STATE = 20,
    WAVEPICK_SETTING_LOGIT_SCALE = 21,
    WAVEPICK_SETTING_SOFT_CAP = 22,
    WAVEPICK_SETTING_GUIDANCE_SCALE = 23,
    WAVEPICK_SETTING_DRY_MULTIPLIER = 24,
    WAVEPICK_SETTING_DRY_BASE = 25,
    WAVEPICK_SETTING_TOP_N_SIGMA = 26,
    WAVEPICK_SETTING_TYPICAL_P = 27,
    WAVEPICK_SETTING_XTC_PROBABILITY = 28,
    WAVEPICK_SETTING_XTC_THRESHOLD = 29,
    WAVEPICK_SETTING_EPSILON_CUTOFF = 30,
    WAVEPICK_SETTING_ETA_CUTOFF = 31,
    WAVEPICK_SETTING_DYNATEMP_RANGE = 32,
    WAVEPICK_SETTING_DYNATEMP_EXPONENT = 33,
    WAVEPICK_SETTING_MIROSTAT_TAU = 34,
    WAVEPICK_SETTING_MIROSTAT_ETA = 35,
    WAVEPICK_SETTING_ADAPTIVE_TARGET = 36,
    WAVEPICK_SETTING_ADAPTIVE_DECAY = 37,
    /// These five are integers. A negative window is all.
    WAVEPICK_SETTING_DRY_WINDOW = 38,
    WAVEPICK_SETTING_DRY_ALLOWED_LENGTH = 39,
    WAVEPICK_SETTING_NO_REPEAT_NGRAM = 40,
    WAVEPICK_SETTING_MIN_KEEP = 41,
    WAVEPICK_SETTING_MIROSTAT = 42,
    /// A row of tokens for each request, with negative ones as padding.
    WAVEPICK_SETTING_DRY_BREAKERS = 43,
    /// In these three, a negative one also comes between sequences.
    WAVEPICK_SETTING_DRY_BREAKER_SEQUENCES = 44,
    WAVEPICK_SETTING_BANNED_SEQUENCES = 45,
    WAVEPICK_SETTING_STOP_SEQUENCES = 46,
}

/// The type of its numbers.
#[repr(C)]
pub enum wavepick_number {
    WAVEPICK_NUMBER_F32 = 0,
    WAVEPICK_NUMBER_I32 = 1,
    WAVEPICK_NUMBER_I64 = 2,
}

/// Each function gives the library's value for one of an enum's.
macro_rules! meanings {
    ($($name:ident($Enum:ident) -> $Meaning:ty { $($variant:ident => $meaning:expr,)* })*) => {$(
        pub fn $name(value: u32) -> Result<$Meaning> {
            $(if value == $Enum::$variant as u32 { return Ok($meaning); })*
            Err(invalid(stringify!($name), value, concat!("a ", stringify!($Enum))))
        }
    )*};
}

meanings! {
    element(wavepick_element) -> ElementType {
        WAVEPICK_F32 => ElementType::F32,
        WAVEPICK_F16 => ElementType::F16,
        WAVEPICK_BF16 => ElementType::Bf16,
    }
    backend(wavepick_backend) -> Option<Backend> {
        WAVEPICK_BACKEND_AUTO => None,
        WAVEPICK_BACKEND_CPU => Some(Backend::Cpu),
        WAVEPICK_BACKEND_VULKAN => Some(Backend::Vulkan),
        WAVEPICK_BACKEND_HIP => Some(Backend::Hip),
        WAVEPICK_BACKEND_CUDA => Some(Backend::Cuda),
    }
    format(wavepick_block_format) -> BlockFormat {
        WAVEPICK_Q8_0 => BlockFormat::Q8_0,
        WAVEPICK_Q4_K => BlockFormat::Q4K,
        WAVEPICK_Q5_K => BlockFormat::Q5K,
        WAVEPICK_Q6_K => BlockFormat::Q6K,
        WAVEPICK_Q4_0 => BlockFormat::Q4_0,
        WAVEPICK_WEIGHTS_F16 => BlockFormat::F16,
        WAVEPICK_WEIGHTS_BF16 => BlockFormat::Bf16,
    }
    products(wavepick_products) -> Products {
        WAVEPICK_PRODUCTS_VECTORS => Products::Vectors,
        WAVEPICK_PRODUCTS_MATRICES => Products::Matrices,
        WAVEPICK_PRODUCTS_ROUNDED_MATRICES => Products::RoundedMatrices,
    }
    exchange(wavepick_exchange) -> Exchange {
        WAVEPICK_EXCHANGE_CANDIDATES => Exchange::Candidates,
        WAVEPICK_EXCHANGE_MASSES => Exchange::Masses,
        WAVEPICK_EXCHANGE_LOGITS => Exchange::Logits,
    }
    log_probs(wavepick_log_probs) -> Option<LogProbs> {
        WAVEPICK_LOG_PROBS_OFF => None,
        WAVEPICK_LOG_PROBS_RAW => Some(LogProbs::Raw),
        WAVEPICK_LOG_PROBS_ADJUSTED => Some(LogProbs::Adjusted),
        WAVEPICK_LOG_PROBS_FINAL => Some(LogProbs::Final),
    }
    preset(wavepick_preset) -> (Preset, u32) {
        WAVEPICK_PRESET_LLAMA_CPP => (Preset::LLAMA_CPP, WAVEPICK_ORDER_LLAMA_CPP),
        WAVEPICK_PRESET_TRANSFORMERS => (Preset::TRANSFORMERS, WAVEPICK_ORDER_TRANSFORMERS),
    }
    number(wavepick_number) -> wavepick::NumberType {
        WAVEPICK_NUMBER_F32 => wavepick::NumberType::F32,
        WAVEPICK_NUMBER_I32 => wavepick::NumberType::I32,
        WAVEPICK_NUMBER_I64 => wavepick::NumberType::I64,
    }
    array(wavepick_result_array) -> ResultArray {
        WAVEPICK_RESULT_TOKENS => ResultArray::Tokens,
        WAVEPICK_RESULT_STATUSES => ResultArray::Statuses,
        WAVEPICK_RESULT_KEPT => ResultArray::Kept,
        WAVEPICK_RESULT_ACCEPTED => ResultArray::Accepted,
        WAVEPICK_RESULT_NEXT_TOKENS => ResultArray::NextTokens,
        WAVEPICK_RESULT_LOG_PROBS => ResultArray::LogProbs,
        WAVEPICK_RESULT_BEST_TOKENS => ResultArray::BestTokens,
        WAVEPICK_RESULT_BEST_LOGITS => ResultArray::BestLogits,
        WAVEPICK_RESULT_BEST_LOG_PROBS => ResultArray::BestLogProbs,
        WAVEPICK_RESULT_STATES => ResultArray::States,
        WAVEPICK_RESULT_PATHS => ResultArray::Paths,
    }
}

/// The way back, for an enum that counts from 0.
pub fn number_of<T: PartialEq>(meaning: fn(u32) -> Result<T>, own: T) -> u32 {
    (0..).map_while(|number| meaning(number).ok()).take_while(|other| *other != own).count() as u32
}

pub fn setting(value: u32) -> Result<Setting> {
    let known = Setting::ALL.get(value as usize).copied();
    known.ok_or_else(|| invalid("setting", value, "a wavepick_setting"))
}

pub fn order(flags: u32) -> Result<Order> {
    use wavepick_order::*;
    if flags >= 2 * WAVEPICK_ORDER_SCALE_FIRST as u32 {
        return Err(invalid("order", flags, "a preset, or flags of wavepick_order"));
    }
    let has = |flag: wavepick_order| flags & flag as u32 != 0;
    Ok(Order::TRANSFORMERS
        .temperature_last(has(WAVEPICK_ORDER_TEMPERATURE_LAST))
        .min_p_first(has(WAVEPICK_ORDER_MIN_P_FIRST))
        .top_p_of_whole_row(has(WAVEPICK_ORDER_TOP_P_OF_WHOLE_ROW))
        .drop_crossing_token(has(WAVEPICK_ORDER_DROP_CROSSING_TOKEN))
        .typical_first(has(WAVEPICK_ORDER_TYPICAL_FIRST))
        .scale_first(has(WAVEPICK_ORDER_SCALE_FIRST)))
}
