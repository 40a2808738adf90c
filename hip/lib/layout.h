// What the host and the kernels agree on. A test makes this file from `src/plan/`, and fails
// when it is stale: run `WAVEPICK_REWRITE_LAYOUT=1 cargo test --lib layout`.
//
// `shaders/lib/params.wgsl` explains the params. Each pointer is to its first row, or null.
#pragma once

#include "platform.h"

constexpr u32 NONE = 0xFFFFFFFF;
constexpr u32 KEY_NAN = 1;
constexpr u32 COUNTING_MAX = 128;
constexpr u32 SHORTLIST_MAX_K = 256;
constexpr u32 MAX_DRAFT = 255;
constexpr u32 STATUS_HAD_NAN = 1;
constexpr u32 STATUS_NOTHING_KEPT = 2;
constexpr u32 STATUS_BAD_SETTINGS = 4;
constexpr u32 STATUS_BROKEN_PROMISE = 8;
constexpr u32 STATUS_BAD_MAP = 16;
constexpr u32 STATUS_STOPPED = 32;
constexpr u32 STATUS_SKIPPED = 64;
constexpr u32 SLOT_POSITION = 0;
constexpr u32 SLOT_LENGTH = 1;
constexpr u32 SLOT_STOPPED = 2;
constexpr u32 SLOT_FLAGS = 4;
constexpr u32 SLOT_SCALE_MANTISSA = 8;
constexpr u32 SLOT_SCALE_SHIFT = 9;
constexpr u32 SLOT_FILTER_MANTISSA = 10;
constexpr u32 SLOT_FILTER_SHIFT = 11;
constexpr u32 SLOT_TOP_K = 5;
constexpr u32 SLOT_TOP_P = 6;
constexpr u32 SLOT_MIN_P_REACH = 7;
constexpr u32 SLOT_SEED_LOW = 12;
constexpr u32 SLOT_SEED_HIGH = 13;
constexpr u32 SLOT_STREAM = 14;
constexpr u32 SLOT_TEMPERATURE = 22;
constexpr u32 SLOT_REPETITION = 16;
constexpr u32 SLOT_FREQUENCY = 17;
constexpr u32 SLOT_PRESENCE = 18;
constexpr u32 SLOT_WINDOW = 20;
constexpr u32 SLOT_PROMPT_LENGTH = 21;
constexpr u32 SLOT_BIAS_COUNT = 19;
constexpr u32 SLOT_STOP_COUNT = 15;
constexpr u32 SLOT_BEST_COUNT = 23;
constexpr u32 SLOT_HEADER_QUADS = 6;
constexpr u32 SLOT_TAG = 0x51070000;
constexpr u32 FLAG_GREEDY = 1;
constexpr u32 FLAG_TOP_P = 2;
constexpr u32 FLAG_MIN_P_FIRST = 4;
constexpr u32 FLAG_WHOLE_ROW = 8;
constexpr u32 FLAG_DROPS_CROSSING = 16;
constexpr u32 FLAG_ADJUSTS = 32;
constexpr u32 FLAG_REPORTS = 64;
constexpr u32 FLAG_REPORTS_RAW = 128;
constexpr u32 FLAG_REPORTS_FINAL = 256;
constexpr u32 ALL_FLAGS = 511;
constexpr u32 MIN_SCALE_SHIFT = 10;
constexpr u32 MAX_SCALE_SHIFT = 287;
constexpr u32 UNIT_SCALE_MANTISSA = 0xB8AA3B29;
constexpr u32 UNIT_SCALE_SHIFT = 159;
constexpr u32 ELEMENT_F32 = 0;
constexpr u32 ELEMENT_F16 = 1;
constexpr u32 ELEMENT_BF16 = 2;
constexpr u32 STREAM_THREADS = 256;
constexpr u32 MOST_TOP_K_THREADS = 1024;
constexpr u32 MOST_SAMPLER_THREADS = 512;
constexpr u32 MAX_OCTETS = 4;
constexpr u32 VALUE_SPAN = 2;
constexpr u32 WAVE_K = 64;
constexpr u32 SORT_BLOCK = 1024;

template <i32...> struct Polynomial {};
using LogRatio =
    Polynomial<1792540, -3272272, 4752747, 460085, 6589669, 16065074, 48412351, 193635222>;
using Exp2 =
    Polynomial<1802100, 7011865, 32384081, 93018904, 134217728>;

struct Params {
    u32 logits_at;
    u32 stride;
    u32 columns;
    u32 k;
    u32 flip;
    u32 starts_at;
    u32 lengths_at;
    u32 rows_per_sequence;
    u32 sequence_phase;
    u32 compression;
    u32 indices_at;
    u32 values_at;
    u32 log_sum_exp_at;
    u32 scale_mantissa;
    u32 scale_shift;
    u32 scratch_at;
    u32 scratch_stride;
    u32 bins_offset;
    u32 list_offset;
    u32 marks_offset;
    u32 patches_offset;
    u32 round;
    u32 list_in_scratch;
    u32 first_row;
    u32 batch_rows;
    u32 slots_at;
    u32 slot_count;
    u32 slot_words;
    u32 stop_capacity;
    u32 bias_capacity;
    u32 ring_offset;
    u32 ring_capacity;
    u32 slot_map_at;
    u32 masks_at;
    u32 mask_count;
    u32 mask_words;
    u32 mask_stride;
    u32 mask_map_at;
    u32 drafts_at;
    u32 promised_top_k;
    u32 chains;
    u32 most_best;
    u32 tokens_at;
    u32 statuses_at;
    u32 kept_at;
    u32 accepted_at;
    u32 next_at;
    u32 log_probs_at;
    u32 best_tokens_at;
    u32 best_logits_at;
    u32 best_log_probs_at;
};

struct Constants {
    u32 element;
    u32 rows;
    u32 threads;
    u32 octets;
    u32 tile_values;
    u32 bins;
    u32 capacity;
    u32 buckets;
    u32 one_tile;
    u32 rank_by_counting;
    u32 rank_by_sorting;
    u32 has_shortlist;
    u32 has_prefix;
    u32 long_rows;
    u32 patched;
    u32 reports;
};

struct Arguments {
    const u8* logits;
    u32* scratch;
    const i32* starts;
    const i32* lengths;
    u32* indices;
    u8* values;
    u32* log_sum_exp;
    u32* slots;
    u32* results;
    const u32* masks;
    const u32* slot_map;
    const u32* mask_map;
    const u32* drafts;
    Params params;
    Constants constants;
};

struct Words {
    u32* destination;
    u32 count;
    u32 words[509];
};
