// wavepick: exact top-k, argmax and token sampling, on the CPU, Vulkan or HIP.
// Generated from the Rust side by scripts/regenerate. docs/c.md is its manual.
//
// - A call that can fail returns a wavepick_code, and wavepick_error_message() says why.
// - Set a struct's struct_size to its sizeof. A field of 0 has its default, except in a
//   wavepick_sampling, which starts from wavepick_sampling_defaults().
// - A pointer is null, or to as much as its type and its count say. None is kept after the call,
//   but for device memory and Vulkan's and HIP's handles.
// - Threads may share a handle that a call takes as const, unless its comment says otherwise.
// - Free each handle once. Null is ignored.
// - A missing token or index is -1.

#ifndef WAVEPICK_H
#define WAVEPICK_H

#include <stddef.h>
#include <stdint.h>

#define WAVEPICK_RANDOM_SEED UINT64_MAX
#define WAVEPICK_UNSET SIZE_MAX

#define WAVEPICK_ORDER_TRANSFORMERS 0

#define WAVEPICK_ORDER_LLAMA_CPP 17

#define WAVEPICK_ORDER_VLLM 2

#define WAVEPICK_ORDER_SGLANG 36

#define WAVEPICK_ORDER_FISH 29

// How a call ended. Later versions may add codes.
typedef enum wavepick_code {
    WAVEPICK_OK = 0,
    // An argument has a value that no device accepts, or is null.
    WAVEPICK_ERROR_INVALID = 1,
    // A size is past a limit of the library, the device or the prepared operation.
    WAVEPICK_ERROR_TOO_LARGE = 2,
    // A buffer is shorter than the call needs.
    WAVEPICK_ERROR_TOO_SHORT = 3,
    // A range that the operation writes overlaps another.
    WAVEPICK_ERROR_OVERLAP = 4,
    // The backend or the device is not there, or not in this build.
    WAVEPICK_ERROR_UNAVAILABLE = 5,
    WAVEPICK_ERROR_OUT_OF_MEMORY = 6,
    // The device or its driver failed.
    WAVEPICK_ERROR_DEVICE = 7,
    // A fault in wavepick itself.
    WAVEPICK_ERROR_INTERNAL = 8,
} wavepick_code;

// Where calls on host memory run.
typedef enum wavepick_backend {
    // The best GPU or the CPU, whichever is faster for a call.
    WAVEPICK_BACKEND_AUTO = 0,
    WAVEPICK_BACKEND_CPU = 1,
    WAVEPICK_BACKEND_VULKAN = 2,
    WAVEPICK_BACKEND_HIP = 3,
    WAVEPICK_BACKEND_CUDA = 4,
} wavepick_backend;

// GGUF's formats, with the numbers of ggml_type.
typedef enum wavepick_block_format {
    WAVEPICK_WEIGHTS_F16 = 1,
    WAVEPICK_Q4_0 = 2,
    WAVEPICK_Q8_0 = 8,
    WAVEPICK_Q4_K = 12,
    WAVEPICK_Q5_K = 13,
    WAVEPICK_Q6_K = 14,
    WAVEPICK_WEIGHTS_BF16 = 30,
} wavepick_block_format;

// The type of the logits, or of hidden states.
typedef enum wavepick_element {
    WAVEPICK_F32 = 0,
    WAVEPICK_F16 = 1,
    WAVEPICK_BF16 = 2,
} wavepick_element;

// What the shards of a vocabulary send each other to sample. Each serves all that an earlier one does.
typedef enum wavepick_exchange {
    // One gather. It serves greedy and plain rows, min-p, and a top-k of up to 256.
    WAVEPICK_EXCHANGE_CANDIDATES = 0,
    // Two gathers. It adds a top-p of the whole row, and a larger top-k.
    WAVEPICK_EXCHANGE_MASSES = 1,
    // One gather of every logit, which serves any request.
    WAVEPICK_EXCHANGE_LOGITS = 2,
} wavepick_exchange;

// The distribution that log-probabilities come from.
typedef enum wavepick_log_probs {
    WAVEPICK_LOG_PROBS_OFF = 0,
    // The logits as they were passed, after any scale, cap and guidance.
    WAVEPICK_LOG_PROBS_RAW = 1,
    // After mask, bias, penalties and rules.
    WAVEPICK_LOG_PROBS_ADJUSTED = 2,
    // The kept tokens, at the temperature.
    WAVEPICK_LOG_PROBS_FINAL = 3,
} wavepick_log_probs;

// The type of its numbers.
typedef enum wavepick_number {
    WAVEPICK_NUMBER_F32 = 0,
    WAVEPICK_NUMBER_I32 = 1,
    WAVEPICK_NUMBER_I64 = 2,
} wavepick_number;

// How the filters and the temperature combine: an engine's preset, or any of these flags.
typedef enum wavepick_order {
    WAVEPICK_ORDER_TEMPERATURE_LAST = 1,
    WAVEPICK_ORDER_MIN_P_FIRST = 2,
    WAVEPICK_ORDER_TOP_P_OF_WHOLE_ROW = 4,
    WAVEPICK_ORDER_DROP_CROSSING_TOKEN = 8,
    WAVEPICK_ORDER_TYPICAL_FIRST = 16,
    WAVEPICK_ORDER_SCALE_FIRST = 32,
} wavepick_order;

// An engine's default settings.
typedef enum wavepick_preset {
    WAVEPICK_PRESET_LLAMA_CPP = 1,
    // Those of `generate` with do_sample.
    WAVEPICK_PRESET_TRANSFORMERS = 2,
} wavepick_preset;

// How an output head multiplies. With each, a token's logits have the same bits in any batch.
typedef enum wavepick_products {
    // In f32, on any device. It is the fastest for up to about a dozen tokens.
    WAVEPICK_PRODUCTS_VECTORS = 0,
    // By matrix instructions, within the same tolerance. One token takes as long as 32.
    WAVEPICK_PRODUCTS_MATRICES = 1,
    // The same with both sides rounded to 11 bits, which is faster and has a wider tolerance.
    WAVEPICK_PRODUCTS_ROUNDED_MATRICES = 2,
} wavepick_products;

// The arrays of 32-bit words in the sampler's results on a device.
typedef enum wavepick_result_array {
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
} wavepick_result_array;

// What a wavepick_array holds.
typedef enum wavepick_setting {
    // These six are floats.
    WAVEPICK_SETTING_TEMPERATURE = 0,
    WAVEPICK_SETTING_TOP_P = 1,
    WAVEPICK_SETTING_MIN_P = 2,
    WAVEPICK_SETTING_REPETITION_PENALTY = 3,
    WAVEPICK_SETTING_FREQUENCY_PENALTY = 4,
    WAVEPICK_SETTING_PRESENCE_PENALTY = 5,
    // From here they are integers. In these three, a negative one is no limit.
    WAVEPICK_SETTING_TOP_K = 6,
    WAVEPICK_SETTING_PENALTY_WINDOW = 7,
    WAVEPICK_SETTING_MAX_TOKENS = 8,
    // How much of its row of history a request has had. The default is all.
    WAVEPICK_SETTING_HISTORY_LENGTH = 9,
    WAVEPICK_SETTING_MIN_TOKENS = 10,
    WAVEPICK_SETTING_PROMPT_LENGTH = 11,
    WAVEPICK_SETTING_STREAM = 12,
    WAVEPICK_SETTING_POSITION = 13,
    WAVEPICK_SETTING_SEED = 14,
    // From here, a row of tokens for each request. A negative one is padding.
    WAVEPICK_SETTING_HISTORY = 15,
    WAVEPICK_SETTING_STOP_TOKENS = 16,
    WAVEPICK_SETTING_BIAS_TOKENS = 17,
    // A float for each bias token.
    WAVEPICK_SETTING_BIAS_AMOUNTS = 18,
    // For each row of logits, its row in the mapped arrays.
    WAVEPICK_SETTING_INDEX_MAP = 19,
    // From here they are floats.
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
    // These five are integers. A negative window is all.
    WAVEPICK_SETTING_DRY_WINDOW = 38,
    WAVEPICK_SETTING_DRY_ALLOWED_LENGTH = 39,
    WAVEPICK_SETTING_NO_REPEAT_NGRAM = 40,
    WAVEPICK_SETTING_MIN_KEEP = 41,
    WAVEPICK_SETTING_MIROSTAT = 42,
    // A row of tokens for each request, with negative ones as padding.
    WAVEPICK_SETTING_DRY_BREAKERS = 43,
    // In these three, a negative one also comes between sequences.
    WAVEPICK_SETTING_DRY_BREAKER_SEQUENCES = 44,
    WAVEPICK_SETTING_BANNED_SEQUENCES = 45,
    WAVEPICK_SETTING_STOP_SEQUENCES = 46,
} wavepick_setting;

// The flags of a row's status.
typedef enum wavepick_status {
    // The row held a NaN, and was sampled without it.
    WAVEPICK_STATUS_HAD_NAN = 1,
    // The adjusted row had nothing above -inf.
    WAVEPICK_STATUS_NOTHING_KEPT = 2,
    // Its slot is empty.
    WAVEPICK_STATUS_BAD_SETTINGS = 4,
    // It needs more than the sampler was prepared for.
    WAVEPICK_STATUS_BROKEN_PROMISE = 8,
    // A map names no slot or mask for it, or a slot that another chained row uses. Or its row
    // map, token map, tree or page table is not valid.
    WAVEPICK_STATUS_BAD_MAP = 16,
    // The token is a stop token, or completes a stop sequence.
    WAVEPICK_STATUS_STOPPED = 32,
    // It adds nothing: it is padding, follows a rejected draft, or its request had ended.
    WAVEPICK_STATUS_SKIPPED = 64,
    // A Markov draft's first token is outside the embeddings.
    WAVEPICK_STATUS_BAD_TOKEN = 128,
    // The start or the count of attention's ring is out of range.
    WAVEPICK_STATUS_BAD_RING = 256,
    // The request has had its max_tokens.
    WAVEPICK_STATUS_MAX_TOKENS = 512,
    // The penalties or the rules need a token that the slot had no room for.
    WAVEPICK_STATUS_HISTORY_FULL = 1024,
    // The shards overlap, leave a gap, or disagree on their settings.
    WAVEPICK_STATUS_BAD_SHARDS = 2048,
} wavepick_status;

// An operation with its buffers and shape, ready to record any number of times. Buffers and slots
// are read when the work runs.
typedef struct wavepick_bound wavepick_bound;

// Your device, on which operations are prepared.
typedef struct wavepick_context wavepick_context;

// An output head whose weights a picker holds.
typedef struct wavepick_head wavepick_head;

// A Markov draft whose matrices a picker holds.
typedef struct wavepick_markov wavepick_markov;

// A device that runs the operations on host memory.
typedef struct wavepick_picker wavepick_picker;

// An operation that is ready for shapes up to a largest one.
typedef struct wavepick_prepared wavepick_prepared;

// A request's settings and its text so far.
typedef struct wavepick_request wavepick_request;

// Device memory for each request's settings, position and history. Writes and edits take their turn
// on the context's queue or stream, and need no new binding. Make no such call while another thread
// makes one, or records on HIP or submits work that uses the slots.
typedef struct wavepick_slots wavepick_slots;

// An amount to add to a token's logit. -INFINITY bans the token.
typedef struct wavepick_bias {
    int32_t token;
    float amount;
} wavepick_bias;

// A list of tokens.
typedef struct wavepick_tokens {
    const int32_t *tokens;
    size_t count;
} wavepick_tokens;

// A request's settings. Start from wavepick_sampling_defaults(), in which all of them are off.
typedef struct wavepick_sampling {
    size_t struct_size;
    // 0 is greedy.
    float temperature;
    float top_p;
    float min_p;
    // A preset such as WAVEPICK_ORDER_LLAMA_CPP, or flags of wavepick_order.
    uint32_t order;
    size_t top_k;
    // Or WAVEPICK_RANDOM_SEED.
    uint64_t seed;
    // The step counter, below 2^32. While it is -1, that is the history's length.
    int64_t position;
    // It parts draws that share a seed and a position.
    uint32_t stream;
    float repetition_penalty;
    float frequency_penalty;
    float presence_penalty;
    // How many of the last tokens the penalties see. WAVEPICK_UNSET is all.
    size_t penalty_window;
    // How many of the first tokens are the prompt, or WAVEPICK_UNSET.
    size_t prompt_length;
    size_t min_tokens;
    // Or WAVEPICK_UNSET.
    size_t max_tokens;
    const int32_t *history;
    size_t history_count;
    const struct wavepick_bias *bias;
    size_t bias_count;
    const int32_t *stop_tokens;
    size_t stop_token_count;
    // A wavepick_log_probs.
    uint32_t log_probs;
    // With that, how many of the likeliest tokens to return, up to 256.
    uint32_t best_count;
    // From here on, docs/samplers.md defines each.
    float logit_scale;
    float soft_cap;
    // It needs unconditional logits.
    float guidance_scale;
    float dry_multiplier;
    float dry_base;
    float top_n_sigma;
    float typical_p;
    float xtc_probability;
    float xtc_threshold;
    float epsilon_cutoff;
    float eta_cutoff;
    float dynatemp_range;
    float dynatemp_exponent;
    float mirostat_tau;
    float mirostat_eta;
    // Below 0 is off.
    float adaptive_target;
    float adaptive_decay;
    // That of mirostat or adaptive-p, or NaN for one that has yet to start.
    float state;
    // WAVEPICK_UNSET is all.
    size_t dry_window;
    size_t dry_allowed_length;
    size_t no_repeat_ngram;
    size_t min_keep;
    // Its version, 1 or 2.
    size_t mirostat;
    const int32_t *dry_breakers;
    size_t dry_breaker_count;
    const struct wavepick_tokens *dry_breaker_sequences;
    size_t dry_breaker_sequence_count;
    const struct wavepick_tokens *banned_sequences;
    size_t banned_sequence_count;
    const struct wavepick_tokens *stop_sequences;
    size_t stop_sequence_count;
} wavepick_sampling;

// 0 is off, and anything else is on.
typedef uint32_t wavepick_bool;

// How far a request has come. You set its first three fields, and a call the rest.
typedef struct wavepick_progress {
    size_t struct_size;
    // Unless it is null, gets all the tokens that are held, oldest first. If it is too short, the call
    // fails and still sets the rest.
    int32_t *history;
    size_t history_capacity;
    size_t history_count;
    // How many earlier tokens its slot had no room for.
    size_t dropped;
    // How many tokens follow its prompt.
    size_t generated;
    uint64_t seed;
    uint32_t position;
    // The stop token that ended it, or the last of the stop sequence, or -1.
    int32_t stopped_at;
    // The wavepick_status for which it draws no more, or 0.
    uint32_t ended;
    // Whether it is a fork, and then its stream.
    wavepick_bool is_fork;
    uint32_t fork_stream;
    // Whether mirostat or adaptive-p has drawn, and then its state.
    wavepick_bool has_state;
    float state;
    // It is adaptive-p's, and not mirostat's.
    wavepick_bool state_is_mean;
} wavepick_progress;

// One part of a vocabulary that is split over several devices. All 0 is for a whole one.
typedef struct wavepick_shard {
    // Column c of the logits is token first_token + c. Columns past the vocabulary are padding.
    size_t first_token;
    size_t vocabulary;
    // How many share the vocabulary, up to 256.
    size_t shards;
    // For WAVEPICK_EXCHANGE_LOGITS, the most tokens that any has. 0 is for an even split.
    size_t widest;
    // For sampling, a wavepick_exchange.
    uint32_t exchange;
} wavepick_shard;

// By default, the indices of the k largest values, best first. Argmax is k = 1.
typedef struct wavepick_top_k_options {
    size_t struct_size;
    size_t k;
    wavepick_bool smallest;
    // By ascending index instead of by rank.
    wavepick_bool index_order;
    // In whatever order is fastest.
    wavepick_bool any_order;
    // Also writes the entries' values.
    wavepick_bool values;
    // Unless it is 0, also writes each row's maximum and log-sum-exp at this temperature.
    float log_sum_exp_temperature;
    // Unless it is 0, writes each index as its place in a cache, through the buffers' page table.
    size_t paged;
    // With a shard, each call or binding is one step, which the buffers' record and gathered choose.
    struct wavepick_shard shard;
} wavepick_top_k_options;

// `size` bytes from `offset`, in host memory, in HIP's, or in a VkBuffer. All 0 is for none.
typedef struct wavepick_buffer {
    // A host or HIP pointer. An output is written through it.
    const void *pointer;
    uint64_t size;
    uint64_t offset;
    // On Vulkan, the VkBuffer. It belongs to the context's queue family, and no other VkBuffer of the
    // call shares its memory. The range holds the whole of each 32-bit word that is used.
    uint64_t vulkan_buffer;
} wavepick_buffer;

// A matrix. Everything counts elements.
typedef struct wavepick_shape {
    size_t rows;
    size_t columns;
    // From one row to the next. 0 is for no gap.
    size_t stride;
} wavepick_shape;

// Top-k's buffers. Those after the indices are optional.
typedef struct wavepick_top_k_buffers {
    size_t struct_size;
    struct wavepick_buffer logits;
    struct wavepick_shape shape;
    // rows x k of int32_t, or with i64_indices of int64_t.
    struct wavepick_buffer indices;
    // rows x k in the logits' type.
    struct wavepick_buffer values;
    // Two floats a row.
    struct wavepick_buffer log_sum_exp;
    // On a device, wavepick_scratch_size() bytes from a multiple of 16.
    struct wavepick_buffer scratch;
    // An int32_t a row: its first column.
    struct wavepick_buffer starts;
    // An int32_t a row, or a sequence: its length.
    struct wavepick_buffer lengths;
    // Row j of a sequence of n has max(0, length - n + j + 1) / compression columns. 0 is for 1.
    uint32_t rows_per_sequence;
    uint32_t compression;
    // In place of lengths, an int32_t a row: the column before which it ends.
    struct wavepick_buffer ends;
    // The starts are int64_t.
    wavepick_bool i64_starts;
    // The lengths or the ends are int64_t.
    wavepick_bool i64_lengths;
    // The indices are int64_t.
    wavepick_bool i64_indices;
    // For a paged top-k, int32_t: index i becomes entry[i / page_size] * page_size + i % page_size.
    struct wavepick_buffer page_table;
    // It has a row of entries for each sequence.
    struct wavepick_shape table_shape;
    // The cache has page_count pages of page_size tokens.
    size_t page_size;
    size_t page_count;
    // Optional. An int32_t a row: its row of the page table.
    struct wavepick_buffer table_map;
    // For a paged top-k or a merge on a device, it gets a uint32_t of wavepick_status flags a row.
    struct wavepick_buffer status;
    // With this a shard offers: it writes its record, and none of the outputs.
    struct wavepick_buffer record;
    // With this instead it merges every shard's record, one after another, and reads no logits.
    struct wavepick_buffer gathered;
} wavepick_top_k_buffers;

// The sampler's buffers. Host memory has no results, scratch, slot_map, drafts, parents or draft_probs.
typedef struct wavepick_sampler_buffers {
    size_t struct_size;
    struct wavepick_buffer logits;
    struct wavepick_shape shape;
    // Optional. Token t is allowed when bit t % 32 of word t / 32 is 1.
    struct wavepick_buffer masks;
    // It has a row for each mask, and counts words.
    struct wavepick_shape mask_shape;
    // Optional. An int32_t a row: its mask, or -1.
    struct wavepick_buffer mask_map;
    // wavepick_results_size() bytes, which start with a token a row.
    struct wavepick_buffer results;
    // wavepick_scratch_size() bytes from a multiple of 16.
    struct wavepick_buffer scratch;
    // Optional. An int32_t a row: its slot, or -1 for padding.
    struct wavepick_buffer slot_map;
    // To verify, an int32_t a row: the token that its draw must match.
    struct wavepick_buffer drafts;
    // For guidance: the logits without the condition, of the same type and shape.
    struct wavepick_buffer unconditional;
    // Optional. An int32_t for each of batch_rows: its row of the logits. All else that has an entry a
    // row then goes by those.
    struct wavepick_buffer row_map;
    size_t batch_rows;
    // Optional. An int32_t a column: the token that it stands for, in a vocabulary of so many.
    struct wavepick_buffer token_map;
    size_t vocabulary;
    // For trees, an int32_t beside each of the drafts: the earlier one of its sequence that it follows, or -1.
    struct wavepick_buffer parents;
    // For rejection sampling, a dense row of floats for each row: what its draft was drawn from.
    struct wavepick_buffer draft_probs;
    // With this a shard offers: it writes its record, and changes no request.
    struct wavepick_buffer record;
    // With this instead it merges every shard's record, one after another. With both, it weighs: for
    // WAVEPICK_EXCHANGE_MASSES, it adds to the record that it offered, which is then gathered again.
    struct wavepick_buffer gathered;
} wavepick_sampler_buffers;

// One of a row's likeliest tokens.
typedef struct wavepick_candidate {
    int32_t token;
    float logit;
    float log_prob;
} wavepick_candidate;

// What the sampler gave for one row.
typedef struct wavepick_draw {
    // Or -1, with a status that says why.
    int32_t token;
    // Flags of wavepick_status.
    uint32_t status;
    // How many tokens passed the filters, or -1 from a sampler that does not count them.
    int32_t kept;
    // NaN unless it was asked for.
    float log_prob;
    // In verification, how many drafts its sequence accepted. A sequence has one draw more.
    uint32_t accepted;
    uint32_t best_count;
    // The likeliest tokens, best first, in the `best` of its wavepick_draws.
    const struct wavepick_candidate *best;
} wavepick_draw;

// Your room for a call's draws. One for each row is always enough.
typedef struct wavepick_draws {
    size_t struct_size;
    struct wavepick_draw *draws;
    size_t capacity;
    // For all the best tokens that the requests ask for.
    struct wavepick_candidate *best;
    size_t best_capacity;
    // The call sets it to the draws that it wrote.
    size_t count;
    // Unless it is null, gets a float for each draw: the state of its mirostat or adaptive-p, or NaN.
    float *states;
    // Unless it is null, gets an int32_t for each draw: the number of the draft's token that it
    // accepted, or -1. So each sequence has its path, and then -1.
    int32_t *path;
} wavepick_draws;

// One setting of many requests. Row r of the logits uses row r of it, or else its only row.
typedef struct wavepick_array {
    // A wavepick_setting.
    uint32_t setting;
    // A wavepick_number.
    uint32_t number;
    struct wavepick_buffer buffer;
    // It has one column, unless it holds rows of tokens or amounts.
    struct wavepick_shape shape;
    // A row of logits uses the row that the index map names for it.
    wavepick_bool mapped;
} wavepick_array;

// A batch's requests with no slots.
typedef struct wavepick_setting_arrays {
    size_t struct_size;
    // Every setting that has no array. It has no history, bias, stop tokens, breakers or sequences.
    const struct wavepick_request *shared;
    const struct wavepick_array *arrays;
    size_t array_count;
    // Rows that share a seed add their numbers to the shared stream, unless this is set.
    wavepick_bool one_stream;
} wavepick_setting_arrays;

// One request's draft. Its first row of logits follows the request's text, and row j + 1 its token j.
typedef struct wavepick_draft {
    const int32_t *tokens;
    size_t count;
    // Null for a chain. For a tree, each token has the number of an earlier one that it follows, or -1.
    const int32_t *parents;
    // Null, or for rejection sampling of a chain, a row of the vocabulary for each token: the
    // probabilities that it was drawn from.
    const float *probs;
    // The floats in all those rows.
    size_t prob_count;
} wavepick_draft;

// Queries and output are tokens x heads x width floats, and the ring is capacity x width.
typedef struct wavepick_attention_shape {
    size_t tokens;
    size_t heads;
    size_t width;
    size_t capacity;
} wavepick_attention_shape;

// Ring attention's buffers, which hold floats. Host memory has no status, scratch or ring_buffer.
typedef struct wavepick_attention_buffers {
    size_t struct_size;
    struct wavepick_attention_shape shape;
    struct wavepick_buffer queries;
    struct wavepick_buffer kv;
    struct wavepick_buffer sinks;
    struct wavepick_buffer output;
    // Gets a uint32_t of wavepick_status flags.
    struct wavepick_buffer status;
    struct wavepick_buffer scratch;
    // Two uint32_t: the ring's start and count. Without this buffer they are the two below, fixed when
    // they are bound.
    struct wavepick_buffer ring_buffer;
    uint32_t ring_start;
    uint32_t ring_count;
} wavepick_attention_buffers;

// A matrix of weights as a GGUF file holds it, with a row for each token.
typedef struct wavepick_weight_shape {
    // A wavepick_block_format.
    uint32_t format;
    size_t rows;
    size_t width;
} wavepick_weight_shape;

// What an output head takes, and how it multiplies.
typedef struct wavepick_head_options {
    size_t struct_size;
    // The wavepick_element of the hidden states in a device's buffer.
    uint32_t hidden;
    // A wavepick_products. A device with no matrix instructions takes vectors.
    uint32_t products;
} wavepick_head_options;

// Your Vulkan handles, which outlive all that is made from the context.
typedef struct wavepick_vulkan_handles {
    size_t struct_size;
    // (PFN_vkVoidFunction)vkGetInstanceProcAddr
    void (*get_instance_proc_addr)(void);
    void *instance;
    void *physical_device;
    void *device;
    // A VkQueue that can compute. Nothing else may use it during a call on slots, a read-back, or
    // the first prepare of a head or a Markov draft. No other call uses it.
    void *queue;
    // Optional: your VkPipelineCache, which is not externally synchronised.
    uint64_t pipeline_cache;
    // The instance's apiVersion, which is VK_API_VERSION_1_1 or later.
    uint32_t api_version;
    // The queue's, and that of your command buffers.
    uint32_t queue_family;
    // You enabled subgroupSizeControl and computeFullSubgroups.
    wavepick_bool full_subgroups;
    // You enabled shaderInt64 and shaderBufferInt64Atomics.
    wavepick_bool wide_atomics;
    // With full_subgroups, you enabled cooperativeMatrix, vulkanMemoryModel,
    // vulkanMemoryModelDeviceScope, shaderFloat16, storageBuffer16BitAccess and
    // uniformAndStorageBuffer16BitAccess.
    wavepick_bool matrices;
} wavepick_vulkan_handles;

// The stages of a prepared sampler. By default it takes any temperature, filters and order, and
// each step advances its slots.
typedef struct wavepick_sampler_options {
    size_t struct_size;
    // Unless it is 0, every row is greedy or has a top-k of at most this.
    size_t promise_top_k;
    // With log_probs, the most best tokens that a request asks for.
    size_t most_best;
    // Every row is greedy, or has top-k, top-p and min-p off.
    wavepick_bool promise_no_filters;
    wavepick_bool slot_map;
    wavepick_bool masks;
    // Requests may have bias, penalties and min_tokens.
    wavepick_bool bias_and_penalties;
    wavepick_bool log_probs;
    wavepick_bool count_kept;
    // Steps leave their slots as they are.
    wavepick_bool unchained;
    // Consecutive rows of one slot are a sequence with drafts.
    wavepick_bool verify;
    // The results' tokens are int64_t, in arrays that start a multiple of 8 bytes in.
    wavepick_bool i64_tokens;
    // Requests may have a logit scale and a soft cap.
    wavepick_bool transforms;
    // The same, with a guidance scale too. The buffers then have unconditional logits.
    wavepick_bool guidance;
    // Requests may have DRY, no-repeat-ngram, and banned and stop sequences, and bias and penalties.
    wavepick_bool history_rules;
    // Requests may have top-n-sigma, typical-p, XTC, the cutoffs, min-keep and the adaptive draws.
    wavepick_bool extra_samplers;
    // Unless it is null, adds the stages that this request needs.
    const struct wavepick_request *stages_for;
    // The buffers have a row map.
    wavepick_bool row_map;
    // They have a token map. The largest shape then counts the tokens of the vocabulary.
    wavepick_bool token_map;
    // With verify, the drafts are trees, and the buffers have their parents.
    wavepick_bool trees;
    // With verify and no trees, the buffers have the drafts' probabilities, for rejection sampling.
    wavepick_bool draft_probs;
    // With a shard, each binding is one step, which the buffers' record and gathered choose.
    struct wavepick_shard shard;
} wavepick_sampler_options;

// How long a request's lists can be in a slot.
typedef struct wavepick_slot_capacity {
    size_t struct_size;
    // The widest window and the most tokens that you roll back, or else the longest text.
    size_t history;
    size_t bias;
    size_t stop_tokens;
    // The tokens of DRY's breakers and of all sequences, and one between each two sequences.
    size_t sequences;
} wavepick_slot_capacity;

// The output head's buffers on a device.
typedef struct wavepick_head_buffers {
    size_t struct_size;
    // One range, or several that each hold the next whole rows.
    const struct wavepick_buffer *weights;
    size_t weight_count;
    // A dense row for each token, of floats or of the options' element, from a multiple of 16 bytes.
    struct wavepick_buffer hidden;
    // Gets the logits, as floats.
    struct wavepick_buffer output;
    struct wavepick_shape shape;
} wavepick_head_buffers;

// A Markov draft's buffers on a device.
typedef struct wavepick_markov_buffers {
    size_t struct_size;
    struct wavepick_buffer embeddings;
    struct wavepick_buffer weights;
    struct wavepick_buffer logits;
    // It has a row for each step.
    struct wavepick_shape shape;
    // Gets an int32_t a step.
    struct wavepick_buffer tokens;
    // Gets a uint32_t of wavepick_status flags.
    struct wavepick_buffer status;
    struct wavepick_buffer scratch;
    // The int32_t token before the draft. Without this buffer it is first_token, fixed when it is bound.
    struct wavepick_buffer first_token_buffer;
    int32_t first_token;
} wavepick_markov_buffers;

// How many tokens are scored in each row, and under which softmax. By default it is the logits' own.
typedef struct wavepick_scoring {
    size_t struct_size;
    // Up to 256.
    size_t tokens;
    // In these two, 0 is for 1.
    float temperature;
    float logit_scale;
    float soft_cap;
    // It says whether the scale or the cap comes first.
    uint32_t order;
} wavepick_scoring;

// Scoring's buffers. All but the logits and the scratch are rows x tokens.
typedef struct wavepick_score_buffers {
    size_t struct_size;
    struct wavepick_buffer logits;
    struct wavepick_shape shape;
    // The int32_t tokens to score.
    struct wavepick_buffer ids;
    // Gets floats. An id outside the row has NaN.
    struct wavepick_buffer log_probs;
    // Gets int32_t places in the ranking, from 1. An id outside the row has -1.
    struct wavepick_buffer ranks;
    // On a device, wavepick_scratch_size() bytes from a multiple of 16.
    struct wavepick_buffer scratch;
} wavepick_score_buffers;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Why this thread's last failed call failed, in UTF-8. It lasts until the thread's next failure.
const char *wavepick_error_message(void);

// The library's version, such as "0.1.0".
const char *wavepick_version(void);

// Sets every field, as in wavepick_sampling_defaults(&settings, sizeof settings).
enum wavepick_code wavepick_sampling_defaults(struct wavepick_sampling *settings, size_t size);

// Gives settings the temperature, filters, order and windows of a wavepick_preset. The rest stay.
enum wavepick_code wavepick_sampling_preset(struct wavepick_sampling *settings, uint32_t preset);

// Checks the settings, and copies them and their lists.
enum wavepick_code wavepick_request_create(const struct wavepick_sampling *settings,
                                           struct wavepick_request **out);

// Changes all of it but its position, its history, its count of tokens and a fork's stream. A random
// seed stays too, unless the settings have a seed, and so does the state of a sampler that stays on.
enum wavepick_code wavepick_request_write_settings(struct wavepick_request *request,
                                                   const struct wavepick_sampling *settings);

// A copy that goes on by itself, on this stream. Without a seed it takes other noise on any.
enum wavepick_code wavepick_request_fork(const struct wavepick_request *request,
                                         uint32_t stream,
                                         struct wavepick_request **out);

// Adds tokens that the sampler did not draw. It has then stopped exactly if the last is a stop
// token, or ends a stop sequence, and follows the prompt.
enum wavepick_code wavepick_request_append(struct wavepick_request *request,
                                           const int32_t *tokens,
                                           size_t count);

// Rolls back to the first `length` tokens of the text, which include all of the prompt.
enum wavepick_code wavepick_request_truncate(struct wavepick_request *request, size_t length);

enum wavepick_code wavepick_request_progress(const struct wavepick_request *request,
                                             struct wavepick_progress *out);

// Goes on from where a slot or another request was, with its own settings. It takes the position as it
// is given, and stopped_at only if `ended` is WAVEPICK_STATUS_STOPPED.
enum wavepick_code wavepick_request_resume(struct wavepick_request *request,
                                           const struct wavepick_progress *progress);

void wavepick_request_free(struct wavepick_request *request);

// Opens a wavepick_backend's best device. It never takes another backend's.
enum wavepick_code wavepick_picker_open(uint32_t backend, struct wavepick_picker **out);

// The name and backend of each device, best first, and null past the last.
const char *wavepick_device_name(size_t number);

// Opens the device of that number.
enum wavepick_code wavepick_picker_open_device(size_t number, struct wavepick_picker **out);

// The name and backend of the device that it opened, or null for no picker.
const char *wavepick_picker_device_name(const struct wavepick_picker *picker);

void wavepick_picker_free(struct wavepick_picker *picker);

// The best entries of each row. `element` is a wavepick_element, here and elsewhere.
enum wavepick_code wavepick_picker_top_k(const struct wavepick_picker *picker,
                                         uint32_t element,
                                         const struct wavepick_top_k_options *options,
                                         const struct wavepick_top_k_buffers *buffers);

// Draws a token from each row, with a request for each. With `advance`, it adds the token to its
// request, which is a step of decoding.
enum wavepick_code wavepick_picker_sample(const struct wavepick_picker *picker,
                                          uint32_t element,
                                          const struct wavepick_sampler_buffers *buffers,
                                          struct wavepick_request *const *requests,
                                          size_t request_count,
                                          wavepick_bool advance,
                                          struct wavepick_draws *out);

// Draws a token from each row, with requests that lie in arrays on the host.
enum wavepick_code wavepick_picker_sample_arrays(const struct wavepick_picker *picker,
                                                 uint32_t element,
                                                 const struct wavepick_sampler_buffers *buffers,
                                                 const struct wavepick_setting_arrays *arrays,
                                                 struct wavepick_draws *out);

// Verifies a draft for each request. The logits hold each one's rows in turn: one for each token of
// its draft, and one more. It writes each sequence's draws in turn, and with `advance` adds them.
enum wavepick_code wavepick_picker_verify(const struct wavepick_picker *picker,
                                          uint32_t element,
                                          const struct wavepick_sampler_buffers *buffers,
                                          struct wavepick_request *const *requests,
                                          const struct wavepick_tokens *drafts,
                                          size_t request_count,
                                          wavepick_bool advance,
                                          struct wavepick_draws *out);

// The same, for drafts that may be trees or have probabilities.
enum wavepick_code wavepick_picker_verify_drafts(const struct wavepick_picker *picker,
                                                 uint32_t element,
                                                 const struct wavepick_sampler_buffers *buffers,
                                                 struct wavepick_request *const *requests,
                                                 const struct wavepick_draft *drafts,
                                                 size_t request_count,
                                                 wavepick_bool advance,
                                                 struct wavepick_draws *out);

// Non-causal attention of each query to ring_count rows of the ring, from ring_start.
enum wavepick_code wavepick_picker_attention(const struct wavepick_picker *picker,
                                             const struct wavepick_attention_buffers *buffers);

// Copies an output head's weights, as they lie in a GGUF file.
enum wavepick_code wavepick_head_load(const struct wavepick_picker *picker,
                                      struct wavepick_weight_shape shape,
                                      const void *weights,
                                      size_t size,
                                      struct wavepick_head **out);

// The same, with other products.
enum wavepick_code wavepick_head_load_with(const struct wavepick_picker *picker,
                                           struct wavepick_weight_shape shape,
                                           const void *weights,
                                           size_t size,
                                           const struct wavepick_head_options *options,
                                           struct wavepick_head **out);

// The wavepick_products that it got.
enum wavepick_code wavepick_head_products(const struct wavepick_head *head, uint32_t *products);

// A row of logits for each hidden state. Both sizes count floats.
enum wavepick_code wavepick_head_logits(const struct wavepick_head *head,
                                        const float *hidden,
                                        size_t hidden_count,
                                        float *logits,
                                        size_t capacity);

// The same from hidden states of a wavepick_element, which hidden_count counts.
enum wavepick_code wavepick_head_logits_from(const struct wavepick_head *head,
                                             uint32_t element,
                                             const void *hidden,
                                             size_t hidden_count,
                                             float *logits,
                                             size_t capacity);

void wavepick_head_free(struct wavepick_head *head);

// Copies a Markov draft's two matrices, each of `size` bytes in Q8_0.
enum wavepick_code wavepick_markov_load(const struct wavepick_picker *picker,
                                        struct wavepick_weight_shape shape,
                                        const void *embeddings,
                                        const void *weights,
                                        size_t size,
                                        struct wavepick_markov **out);

// Drafts a token for each row of the logits, going on from `first_token`.
enum wavepick_code wavepick_markov_draft(const struct wavepick_markov *markov,
                                         uint32_t element,
                                         struct wavepick_buffer logits,
                                         struct wavepick_shape shape,
                                         int32_t first_token,
                                         int32_t *tokens,
                                         size_t capacity);

// The same at a request's temperature, with the noise of its next draws. Far more are then accepted.
enum wavepick_code wavepick_markov_draft_with_noise_of(const struct wavepick_markov *markov,
                                                       uint32_t element,
                                                       struct wavepick_buffer logits,
                                                       struct wavepick_shape shape,
                                                       int32_t first_token,
                                                       const struct wavepick_request *request,
                                                       int32_t *tokens,
                                                       size_t capacity);

void wavepick_markov_free(struct wavepick_markov *markov);

// The least wavepick_exchange that serves a request, with or without a count of its kept tokens. A batch takes
// the greatest of these, and rejection sampling takes WAVEPICK_EXCHANGE_LOGITS.
enum wavepick_code wavepick_least_exchange(const struct wavepick_request *request,
                                           size_t vocabulary,
                                           wavepick_bool count_kept,
                                           uint32_t *exchange);

// One step of top-k for the options' shard, on the CPU. The buffers' record and gathered choose it, and gathered
// is exactly as long as all the records.
//
// An offer sets `record_size`, unless that is null. With no record it does no more.
enum wavepick_code wavepick_shard_top_k(uint32_t element,
                                        const struct wavepick_top_k_options *options,
                                        const struct wavepick_top_k_buffers *buffers,
                                        uint64_t *record_size);

// Likewise one step of sampling, or with a draft for each request, of verifying. `drafts` may be null. Only a
// merge uses `advance` and `out`.
enum wavepick_code wavepick_shard_sample(struct wavepick_shard shard,
                                         uint32_t element,
                                         const struct wavepick_sampler_buffers *buffers,
                                         struct wavepick_request *const *requests,
                                         const struct wavepick_draft *drafts,
                                         size_t request_count,
                                         wavepick_bool advance,
                                         uint64_t *record_size,
                                         struct wavepick_draws *out);

// A context on your Vulkan device. It needs no feature or extension.
enum wavepick_code wavepick_context_create_vulkan(const struct wavepick_vulkan_handles *handles,
                                                  struct wavepick_context **out);

// A context on a card, by HIP's number for it. Slots' writes and read-backs take their turn on
// `stream`, a hipStream_t that outlives it.
enum wavepick_code wavepick_context_create_hip(size_t device,
                                               void *stream,
                                               struct wavepick_context **out);

// The same on an NVIDIA card and a cudaStream_t. Its operations are recorded by wavepick_record_hip().
enum wavepick_code wavepick_context_create_cuda(size_t device,
                                                void *stream,
                                                struct wavepick_context **out);

// What was made from it stays usable.
void wavepick_context_free(struct wavepick_context *context);

// Prepares top-k for up to the rows and columns of `largest`, and tunes it for that shape.
enum wavepick_code wavepick_prepare_top_k(const struct wavepick_context *context,
                                          uint32_t element,
                                          struct wavepick_shape largest,
                                          const struct wavepick_top_k_options *options,
                                          struct wavepick_prepared **out);

// Likewise the sampler.
enum wavepick_code wavepick_prepare_sampler(const struct wavepick_context *context,
                                            uint32_t element,
                                            struct wavepick_shape largest,
                                            const struct wavepick_sampler_options *options,
                                            struct wavepick_prepared **out);

// The sampler for wavepick_setting_arrays in place of slots, with lists as wide as `widest`.
enum wavepick_code wavepick_prepare_sampler_for_arrays(const struct wavepick_context *context,
                                                       uint32_t element,
                                                       struct wavepick_shape largest,
                                                       const struct wavepick_sampler_options *options,
                                                       const struct wavepick_slot_capacity *widest,
                                                       struct wavepick_prepared **out);

// Prepares the output head for up to `most_tokens`.
enum wavepick_code wavepick_prepare_head(const struct wavepick_context *context,
                                         struct wavepick_weight_shape weights,
                                         size_t most_tokens,
                                         struct wavepick_prepared **out);

// The same, for other hidden states or other products.
enum wavepick_code wavepick_prepare_head_with(const struct wavepick_context *context,
                                              struct wavepick_weight_shape weights,
                                              size_t most_tokens,
                                              const struct wavepick_head_options *options,
                                              struct wavepick_prepared **out);

// The wavepick_products that a prepared head got.
enum wavepick_code wavepick_prepared_products(const struct wavepick_prepared *prepared,
                                              uint32_t *products);

// Prepares Markov drafts of up to `most_steps`. Both matrices have this shape, in Q8_0.
enum wavepick_code wavepick_prepare_markov(const struct wavepick_context *context,
                                           uint32_t element,
                                           struct wavepick_weight_shape weights,
                                           size_t most_steps,
                                           struct wavepick_prepared **out);

// Prepares ring attention for up to each of the sizes of `largest`.
enum wavepick_code wavepick_prepare_attention(const struct wavepick_context *context,
                                              struct wavepick_attention_shape largest,
                                              struct wavepick_prepared **out);

// The bytes of scratch that the largest shape needs. It may be 0, and needs no initialising.
enum wavepick_code wavepick_scratch_size(const struct wavepick_prepared *prepared, uint64_t *size);

// The bytes of a shard's record of so many rows, a multiple of 16. It is 0 without a shard.
enum wavepick_code wavepick_shard_record_size(const struct wavepick_prepared *prepared,
                                              size_t rows,
                                              uint64_t *size);

// The bytes of a sampler's results, however many rows are bound.
enum wavepick_code wavepick_results_size(const struct wavepick_prepared *prepared, uint64_t *size);

// The byte of a sampler's results at which a wavepick_result_array starts.
enum wavepick_code wavepick_results_offset(const struct wavepick_prepared *prepared,
                                           uint32_t array,
                                           uint64_t *offset);

// Waits for the context's queue or stream, and reads back the first `rows` rows. A sampler that
// verifies gives each sequence's draws in turn. A VkBuffer needs TRANSFER_SRC usage for this.
enum wavepick_code wavepick_results_read(const struct wavepick_prepared *prepared,
                                         struct wavepick_buffer results,
                                         size_t rows,
                                         struct wavepick_draws *out);

// What was bound from it stays usable.
void wavepick_prepared_free(struct wavepick_prepared *prepared);

// Checks the buffers against their shape, and binds them. A VkBuffer needs STORAGE_BUFFER usage.
enum wavepick_code wavepick_bind_top_k(const struct wavepick_prepared *prepared,
                                       const struct wavepick_top_k_buffers *buffers,
                                       struct wavepick_bound **out);

// Row r uses slot r, unless there is a slot map.
enum wavepick_code wavepick_bind_sampler(const struct wavepick_prepared *prepared,
                                         const struct wavepick_slots *slots,
                                         const struct wavepick_sampler_buffers *buffers,
                                         struct wavepick_bound **out);

// The same with no slots, for a sampler from wavepick_prepare_sampler_for_arrays().
enum wavepick_code wavepick_bind_sampler_to_arrays(const struct wavepick_prepared *prepared,
                                                   const struct wavepick_setting_arrays *arrays,
                                                   const struct wavepick_sampler_buffers *buffers,
                                                   struct wavepick_bound **out);

enum wavepick_code wavepick_bind_head(const struct wavepick_prepared *prepared,
                                      const struct wavepick_head_buffers *buffers,
                                      struct wavepick_bound **out);

enum wavepick_code wavepick_bind_markov(const struct wavepick_prepared *prepared,
                                        const struct wavepick_markov_buffers *buffers,
                                        struct wavepick_bound **out);

// The same at a slot's temperature, with the noise of its next draws. The slot is left as it is.
enum wavepick_code wavepick_bind_markov_with_noise_of(const struct wavepick_prepared *prepared,
                                                      const struct wavepick_markov_buffers *buffers,
                                                      const struct wavepick_slots *slots,
                                                      size_t slot,
                                                      struct wavepick_bound **out);

enum wavepick_code wavepick_bind_attention(const struct wavepick_prepared *prepared,
                                           const struct wavepick_attention_buffers *buffers,
                                           struct wavepick_bound **out);

// Records into your open VkCommandBuffer, outside a render pass. Keep `bound` until that has run,
// and let no other queue use its buffers or slots meanwhile.
// It replaces the compute pipeline and descriptor set 0, and disturbs other sets and push constants.
//
// It is recorded between two barriers, which order it against all else and the host. With
// `own_barriers` yours do that, for COMPUTE_SHADER with SHADER_READ and SHADER_WRITE.
enum wavepick_code wavepick_record_vulkan(const struct wavepick_bound *bound,
                                          void *commands,
                                          wavepick_bool own_barriers);

// Launches on a hipStream_t of the context's card, which may be capturing. `bound` can be freed at
// once, but its slots live until the work has run. Work that shares buffers or slots must not be
// enqueued from two threads at once, and you order it between streams.
enum wavepick_code wavepick_record_hip(const struct wavepick_bound *bound, void *stream);

void wavepick_bound_free(struct wavepick_bound *bound);

// Allocates `count` empty slots, and waits for the context's queue or stream.
enum wavepick_code wavepick_slots_create(const struct wavepick_context *context,
                                         size_t count,
                                         const struct wavepick_slot_capacity *capacity,
                                         struct wavepick_slots **out);

// Another handle to the same slots, whose writes and edits go into your open VkCommandBuffer with
// their barriers, on the terms of wavepick_record_vulkan. Submit that once, before any later write or
// edit that is not in it, and keep the slots until it has run.
enum wavepick_code wavepick_slots_recorded_in(const struct wavepick_slots *slots,
                                              void *commands,
                                              struct wavepick_slots **out);

// Gives a slot to a request, replacing all that it held.
enum wavepick_code wavepick_slots_write(const struct wavepick_slots *slots,
                                        size_t slot,
                                        const struct wavepick_request *request);

// As wavepick_request_write_settings.
enum wavepick_code wavepick_slots_write_settings(const struct wavepick_slots *slots,
                                                 size_t slot,
                                                 const struct wavepick_request *request);

enum wavepick_code wavepick_slots_write_position(const struct wavepick_slots *slots,
                                                 size_t slot,
                                                 uint32_t position);

// As wavepick_request_append. Like the next two, it never waits, and costs what it changes. The
// first edit compiles a small kernel, even if it appends no token.
enum wavepick_code wavepick_slots_append(const struct wavepick_slots *slots,
                                         size_t slot,
                                         const int32_t *tokens,
                                         size_t count);

// As wavepick_request_truncate.
enum wavepick_code wavepick_slots_truncate(const struct wavepick_slots *slots,
                                           size_t slot,
                                           size_t length);

// Replaces slot `to` by a copy of slot `from`, on this stream.
enum wavepick_code wavepick_slots_fork(const struct wavepick_slots *slots,
                                       size_t from,
                                       size_t to,
                                       uint32_t stream);

// Empties a slot whose request has left.
enum wavepick_code wavepick_slots_clear(const struct wavepick_slots *slots, size_t slot);

// Waits for the context's queue or stream, and reads back how far a slot's request has come.
enum wavepick_code wavepick_slots_read(const struct wavepick_slots *slots,
                                       size_t slot,
                                       struct wavepick_progress *out);

void wavepick_slots_free(struct wavepick_slots *slots);

// Scores tokens in host memory, as a prompt's log-probabilities and evaluation need.
enum wavepick_code wavepick_picker_score(const struct wavepick_picker *picker,
                                         uint32_t element,
                                         const struct wavepick_scoring *options,
                                         const struct wavepick_score_buffers *buffers);

// Prepares scoring for up to the rows and columns of `largest`.
enum wavepick_code wavepick_prepare_scoring(const struct wavepick_context *context,
                                            uint32_t element,
                                            struct wavepick_shape largest,
                                            const struct wavepick_scoring *options,
                                            struct wavepick_prepared **out);

enum wavepick_code wavepick_bind_scoring(const struct wavepick_prepared *prepared,
                                         const struct wavepick_score_buffers *buffers,
                                         struct wavepick_bound **out);

// A drop-in for an engine's own top-k: the indices of each dense row's k largest floats, best first,
// on the thread's current device and a hipStream_t. It caches what it prepared, never waits, and can
// be captured in a graph.
enum wavepick_code wavepick_hip_top_k(const float *logits,
                                      size_t rows,
                                      size_t columns,
                                      size_t k,
                                      int32_t *indices,
                                      void *stream);

// The same with any element type, options and buffers. It keeps scratch of its own unless you pass some.
enum wavepick_code wavepick_hip_top_k_with(uint32_t element,
                                           const struct wavepick_top_k_options *options,
                                           const struct wavepick_top_k_buffers *buffers,
                                           void *stream);

// Frees what those two have cached. No graph that captured one may run again.
void wavepick_hip_top_k_release(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* WAVEPICK_H */
