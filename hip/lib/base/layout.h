// Generated from the Rust side by scripts/regenerate.
// `src/kernel/` says what these mean. Each pointer is to its first row, or null.
#pragma once

#include "platform.h"

constexpr u32 NONE = 0xFFFFFFFF;
constexpr u32 COUNTING_MAX = 64;
constexpr u32 CROWDED_BIN = 64;
constexpr u32 SPLITTERS = 31;
constexpr u32 SMALL_K = 256;
constexpr u32 LISTED_TOKENS = 384;
constexpr u32 SPARE_NOMINEES = 24;
constexpr u32 SAMPLED_WINNERS = 128;
constexpr u32 SHORTEST_SAMPLED_ROW = 32768;
constexpr u32 MOST_STREAM_GROUPS = 4096;
constexpr u32 MAX_DRAFT = 255;
constexpr u32 MAX_RING_COUNT = 8192;
constexpr u32 STATUS_HAD_NAN = 1;
constexpr u32 STATUS_NOTHING_KEPT = 2;
constexpr u32 STATUS_BAD_SETTINGS = 4;
constexpr u32 STATUS_BROKEN_PROMISE = 8;
constexpr u32 STATUS_BAD_MAP = 16;
constexpr u32 STATUS_STOPPED = 32;
constexpr u32 STATUS_SKIPPED = 64;
constexpr u32 STATUS_BAD_TOKEN = 128;
constexpr u32 STATUS_BAD_RING = 256;
constexpr u32 STATUS_MAX_TOKENS = 512;
constexpr u32 STATUS_HISTORY_FULL = 1024;
constexpr u32 FLAG_GREEDY = 1;
constexpr u32 FLAG_TOP_P = 2;
constexpr u32 FLAG_MIN_P_FIRST = 4;
constexpr u32 FLAG_WHOLE_ROW = 8;
constexpr u32 FLAG_DROPS_CROSSING = 16;
constexpr u32 FLAG_ADJUSTS = 32;
constexpr u32 FLAG_LOG_PROBS = 64;
constexpr u32 FLAG_LOG_PROBS_RAW = 128;
constexpr u32 FLAG_LOG_PROBS_FINAL = 256;
constexpr u32 FLAG_FILTERS_BY_PROBABILITY = 512;
constexpr u32 ALL_FLAGS = 1023;
constexpr u32 SLOT_TAG = 0x51070000;
constexpr u32 LONGEST_HISTORY = 0xF0000000;
constexpr u32 SLOT_HEADER_QUADS = 7;
constexpr u32 MIN_SCALE_SHIFT = 10;
constexpr u32 MAX_SCALE_SHIFT = 287;
constexpr u32 UNIT_SCALE_MANTISSA = 0xB8AA3B29;
constexpr u32 UNIT_SCALE_SHIFT = 159;
constexpr u32 EDIT_SOURCE = 0;
constexpr u32 EDIT_TARGET = 1;
constexpr u32 EDIT_STREAM = 2;
constexpr u32 EDIT_KEPT = 3;
constexpr u32 EDIT_ADDED = 4;
constexpr u32 EDIT_LISTED = 5;
constexpr u32 EDIT_LAST_TOKEN = 6;
constexpr u32 EDIT_RESEEDS = 7;
constexpr u32 EDIT_SEED_LOW = 8;
constexpr u32 EDIT_SEED_HIGH = 9;
constexpr u32 EDIT_TOKENS = 10;
constexpr u32 STREAM_THREADS = 256;
constexpr u32 MOST_TOP_K_THREADS = 1024;
constexpr u32 SAMPLER_THREADS = 256;
constexpr u32 MAX_OCTETS = 4;
constexpr u32 LARGEST_TILE = 8192;
constexpr u32 SHORT_ROW = 8192;
constexpr u32 RECORD_QUADS = 5;
constexpr u32 MOST_LISTED_CHUNKS = 3072;
constexpr u32 NATIVE_VALUE_SPAN = 2;
constexpr u32 WAVE_K = 64;
constexpr u32 SORT_BLOCK = 1024;
constexpr u32 MATVEC_THREADS = 128;
constexpr u32 SCORE_LANES = 16;
constexpr u32 MIX_LANES = 8;
constexpr u32 ATTENTION_TILE = 4;
constexpr u32 ELEMENT_F32 = 0;
constexpr u32 ELEMENT_F16 = 1;
constexpr u32 ELEMENT_BF16 = 2;
constexpr u32 Q4_K_WORDS = 4;
constexpr u32 Q5_K_WORDS = 4;
constexpr u32 Q6_K_WORDS = 2;
constexpr u32 Q8_0_WORDS = 4;
constexpr u32 MARKOV_LANES = 8;
constexpr u32 MARKOV_WORDS = 4;
constexpr u32 SLOT_POSITION = 0;
constexpr u32 SLOT_LENGTH = 1;
constexpr u32 SLOT_STOPPED = 2;
constexpr u32 SLOT_MAX_LENGTH = 3;
constexpr u32 SLOT_FLAGS = 4;
constexpr u32 SLOT_TOP_K = 5;
constexpr u32 SLOT_TOP_P = 6;
constexpr u32 SLOT_MIN_P_DISTANCE = 7;
constexpr u32 SLOT_SCALE_MANTISSA = 8;
constexpr u32 SLOT_SCALE_SHIFT = 9;
constexpr u32 SLOT_FILTER_MANTISSA = 10;
constexpr u32 SLOT_FILTER_SHIFT = 11;
constexpr u32 SLOT_SEED_LOW = 12;
constexpr u32 SLOT_SEED_HIGH = 13;
constexpr u32 SLOT_STREAM = 14;
constexpr u32 SLOT_STOP_COUNT = 15;
constexpr u32 SLOT_REPETITION = 16;
constexpr u32 SLOT_FREQUENCY = 17;
constexpr u32 SLOT_PRESENCE = 18;
constexpr u32 SLOT_BIAS_COUNT = 19;
constexpr u32 SLOT_WINDOW = 20;
constexpr u32 SLOT_PROMPT_LENGTH = 21;
constexpr u32 SLOT_TEMPERATURE = 22;
constexpr u32 SLOT_BEST_COUNT = 23;
constexpr u32 SLOT_MIN_LENGTH = 24;
constexpr u32 SLOT_FIRST_PENALISED = 25;
constexpr u32 SLOT_FIRST_GENERATED = 26;
constexpr u32 SLOT_FIRST_HELD = 27;

template <i32...> struct Polynomial {};
using LogRatio = Polynomial<1792540, -3272272, 4752747, 460085, 6589669, 16065074, 48412351, 193635222>;
using Exp2 = Polynomial<244, 2163, 12331, 50632>;

struct Params {
    u32 stride;
    u32 columns;
    u32 scratch_stride;
    u32 candidates_offset;
    u32 first_row;
    u32 part_rows;
    union { u32 bins_offset; u32 width; };
    union { u32 round; u32 ring_capacity; };
    union { u32 k; u32 slot_count; u32 row_units; };
    union { u32 rows_per_sequence; u32 slot_words; u32 output_at; };
    union { u32 sequence_phase; u32 adjusted_bits_offset; u32 embedding_rows; };
    union { u32 compression; u32 adjusted_keys_offset; u32 heads; };
    union { u32 scale_mantissa; u32 masks_at; u32 score_scale; };
    union { u32 scale_shift; u32 mask_count; u32 given_token; u32 given_start; };
    union { u32 winners_in_scratch; u32 mask_words; u32 given_count; };
    u32 mask_stride;
    u32 stop_capacity;
    u32 bias_capacity;
    u32 ring_offset;
    u32 promised_top_k;
    u32 chains;
    u32 batch_rows;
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
    u32 tile_values;
    union { u32 threads; u32 octets; };
    union { u32 capacity; u32 has_filters; };
    union { u32 direct_values; u32 counts_kept; };
    union { u32 buckets; u32 has_histogram; };
    union { u32 samples; u32 adjusted; };
    union { u32 one_tile; u32 log_probs; };
    union { u32 smallest; u32 stripes; };
    u32 nominees;
    u32 any_order;
    u32 rank_by_counting;
    u32 rank_by_sorting;
};

struct Arguments {
    union { const u8* logits; const float* hidden; const float* queries; };
    u32* scratch;
    union { const i32* starts; u32* slots; const u8* weights; const float* kv; };
    union { const i32* lengths; u32* results; float* output; const u8* embeddings; };
    union { u32* indices; const u32* masks; const u32* first_token; const float* sinks; };
    union { u8* values; const u32* slot_map; u32* tokens; const u32* ring; };
    union { u32* log_sum_exp; const u32* mask_map; u32* status; };
    const u32* drafts;
    Params params;
    Constants constants;
};

struct Words {
    u32* destination;
    u32 count, words[509];
};

// As quads, which the compiler loads together. It would load plain fields one by one.
struct SlotHeader {
    Quad quads[SLOT_HEADER_QUADS];

    DEVICE u32 operator[](u32 place) const { return quads[place / 4].word[place % 4]; }
};
