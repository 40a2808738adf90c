// Null pointers, bad enums, short buffers and structs of other sizes, on the host.

#include "check.h"

// A call fails so, once one thing in a copy of a good struct is changed.
#define SPOILED(type, good, change, call, code, start) \
    do { \
        type bad = good; \
        change; \
        FAILS(call, code, start); \
    } while (0)

static void null_for_everything(void) {
    wavepick_shape shape = {0, 0, 0};
    wavepick_weight_shape weights = {0, 0, 0};
    wavepick_buffer none = {NULL, 0, 0, 0};
    wavepick_picker* picker;
    wavepick_request* request;
    wavepick_head* head;
    wavepick_markov* markov;
    wavepick_context* context;
    wavepick_prepared* prepared;
    wavepick_bound* bound;
    wavepick_slots* slots;
    uint64_t size;
#define NAMES(call, name) FAILS(call, INVALID, name " is null")
    NAMES(wavepick_picker_open(0, NULL), "out");
    NAMES(wavepick_sampling_defaults(NULL, sizeof(wavepick_sampling)), "settings");
    NAMES(wavepick_request_create(NULL, &request), "settings");
    NAMES(wavepick_request_fork(NULL, 0, &request), "request");
    NAMES(wavepick_request_append(NULL, NULL, 0), "request");
    NAMES(wavepick_request_write_settings(NULL, NULL), "request");
    NAMES(wavepick_request_truncate(NULL, 0), "request");
    NAMES(wavepick_request_progress(NULL, NULL), "request");
    NAMES(wavepick_request_resume(NULL, NULL), "request");
    NAMES(wavepick_picker_top_k(NULL, 0, NULL, NULL), "picker");
    NAMES(wavepick_picker_sample(NULL, 0, NULL, NULL, 0, 0, NULL), "picker");
    NAMES(wavepick_picker_verify(NULL, 0, NULL, NULL, NULL, 0, 0, NULL), "picker");
    NAMES(wavepick_picker_attention(NULL, NULL), "picker");
    NAMES(wavepick_head_load(NULL, weights, NULL, 0, &head), "picker");
    NAMES(wavepick_head_logits(NULL, NULL, 0, NULL, 0), "head");
    NAMES(wavepick_head_load_with(NULL, weights, NULL, 0, NULL, &head), "picker");
    NAMES(wavepick_head_logits_from(NULL, 0, NULL, 0, NULL, 0), "head");
    NAMES(wavepick_head_products(NULL, NULL), "head");
    NAMES(wavepick_markov_draft_with_noise_of(NULL, 0, none, shape, 0, NULL, NULL, 0), "markov");
    NAMES(wavepick_markov_load(NULL, weights, NULL, NULL, 1, &markov), "embeddings");
    NAMES(wavepick_markov_draft(NULL, 0, none, shape, 0, NULL, 0), "markov");
    NAMES(wavepick_context_create_vulkan(NULL, &context), "handles");
    NAMES(wavepick_context_create_hip(0, NULL, NULL), "out");
    NAMES(wavepick_prepare_top_k(NULL, 0, shape, NULL, &prepared), "context");
    NAMES(wavepick_prepare_sampler(NULL, 0, shape, NULL, &prepared), "context");
    NAMES(wavepick_prepare_head(NULL, weights, 1, &prepared), "context");
    NAMES(wavepick_prepare_head_with(NULL, weights, 1, NULL, &prepared), "context");
    NAMES(wavepick_prepared_products(NULL, NULL), "prepared");
    NAMES(wavepick_prepare_markov(NULL, 0, weights, 1, &prepared), "context");
    NAMES(
        wavepick_prepare_attention(NULL, (wavepick_attention_shape){1, 1, 4, 1}, &prepared),
        "context");
    NAMES(wavepick_scratch_size(NULL, &size), "prepared");
    NAMES(wavepick_results_size(NULL, &size), "prepared");
    NAMES(wavepick_results_offset(NULL, 0, &size), "prepared");
    NAMES(wavepick_results_read(NULL, none, 0, NULL), "prepared");
    NAMES(wavepick_bind_top_k(NULL, NULL, &bound), "prepared");
    NAMES(wavepick_bind_sampler(NULL, NULL, NULL, &bound), "buffers");
    NAMES(wavepick_bind_head(NULL, NULL, &bound), "prepared");
    NAMES(wavepick_bind_markov(NULL, NULL, &bound), "prepared");
    NAMES(wavepick_bind_markov_with_noise_of(NULL, NULL, NULL, 0, &bound), "buffers");
    NAMES(wavepick_bind_attention(NULL, NULL, &bound), "prepared");
    NAMES(wavepick_record_vulkan(NULL, NULL, 0), "bound");
    NAMES(wavepick_record_hip(NULL, NULL), "bound");
    NAMES(wavepick_slots_create(NULL, 1, NULL, &slots), "capacity");
    NAMES(wavepick_slots_recorded_in(NULL, NULL, &slots), "slots");
    NAMES(wavepick_slots_write(NULL, 0, NULL), "slots");
    NAMES(wavepick_slots_write_settings(NULL, 0, NULL), "slots");
    NAMES(wavepick_slots_write_position(NULL, 0, 0), "slots");
    NAMES(wavepick_slots_append(NULL, 0, NULL, 0), "slots");
    NAMES(wavepick_slots_truncate(NULL, 0, 0), "slots");
    NAMES(wavepick_slots_fork(NULL, 0, 1, 0), "slots");
    NAMES(wavepick_slots_clear(NULL, 0), "slots");
    NAMES(wavepick_slots_read(NULL, 0, NULL), "slots");
    NAMES(wavepick_hip_top_k(NULL, 1, 1, 1, NULL, NULL), "logits");
    NAMES(wavepick_hip_top_k_with(0, NULL, NULL, NULL), "options");
    FAILS(wavepick_picker_open(5, &picker), INVALID, "backend is 5");
    CHECK(!wavepick_picker_device_name(NULL));

    // A call that fails gives a null handle, which is safe to free.
    CHECK(!picker && !request && !head && !markov && !context && !prepared && !bound && !slots);
    wavepick_picker_free(NULL), wavepick_request_free(NULL), wavepick_head_free(NULL);
    wavepick_markov_free(NULL), wavepick_context_free(NULL), wavepick_prepared_free(NULL);
    wavepick_bound_free(NULL), wavepick_slots_free(NULL);
}

static void settings(void) {
    wavepick_sampling good = settings_with_seed(1);
    wavepick_request* request;
#define SETTING(change, code, start) \
    SPOILED(wavepick_sampling, good, change, wavepick_request_create(&bad, &request), code, start)
    SETTING(bad.struct_size = 0, INVALID, "settings->struct_size is 0");
    SETTING(bad.struct_size = sizeof &bad, INVALID, "settings->struct_size is 8");
    SETTING(bad.struct_size = SIZE_MAX, INVALID, "settings->struct_size is");
    SETTING(bad.order = 64, INVALID, "order is 64");
    SETTING(bad.log_probs = 4, INVALID, "log_probs is 4");
    SETTING(bad.best_count = 1, INVALID, "best_count is 1");
    SETTING((bad.log_probs = 1, bad.best_count = 257), TOO_LARGE, "log_probs is 257");
    SETTING(bad.position = -2, INVALID, "position is -2");
    SETTING(bad.position = 1LL << 32, INVALID, "position is 4294967296");
    SETTING(bad.top_p = NAN, INVALID, "top_p is NaN");
    SETTING(bad.history_count = 1, INVALID, "history is null");
    SETTING(bad.bias_count = 1, INVALID, "bias is null");
    SETTING(bad.stop_token_count = 1, INVALID, "stop_tokens is null");
    SETTING((bad.history = (int32_t[]){0}, bad.history_count = SIZE_MAX), TOO_LARGE, "history is");
    SETTING(
        (bad.stop_tokens = (int32_t[]){0}, bad.stop_token_count = 1 << 20), TOO_LARGE,
        "stop_tokens");
    SETTING(
        bad = (wavepick_sampling){.struct_size = sizeof bad}, INVALID, "repetition_penalty is 0");

    // From a newer header, it serves until it sets what this version lacks.
    struct {
        wavepick_sampling known;
        uint64_t newer;
    } grown = {.newer = 1};
    OK(wavepick_sampling_defaults(&grown.known, sizeof grown));
    wavepick_request_free(request_for(&grown.known));
    grown.newer = 1;
    FAILS(wavepick_request_create(&grown.known, &request), INVALID, "settings is of 336 bytes");
}

static void top_k(const wavepick_picker* picker) {
    float logits[4] = {0};
    int32_t indices[2];
    SIZED(wavepick_top_k_options, options, .k = 2);
    SIZED(
        wavepick_top_k_buffers, good, .logits = HOST(logits), .shape = {1, 4, 0},
        .indices = HOST(indices));
#define BUFFER(change, code, start) \
    SPOILED( \
        wavepick_top_k_buffers, good, change, wavepick_picker_top_k(picker, 0, &options, &bad), \
        code, start)
    BUFFER(bad.logits.size--, TOO_SHORT, "logits holds 3");
    BUFFER(bad.indices.size--, TOO_SHORT, "indices holds 1");
    BUFFER(bad.logits.pointer = NULL, INVALID, "logits is null");
    BUFFER(bad.indices.pointer = NULL, INVALID, "indices is null");
    BUFFER(bad.logits.offset = 1, INVALID, "logits is at 0x");
    BUFFER(bad.logits.offset = UINT64_MAX, INVALID, "logits is 16 bytes from");
    BUFFER(bad.logits.size = UINT64_MAX / 2 + 9, INVALID, "logits is of size");
    BUFFER(bad.logits.vulkan_buffer = 1, INVALID, "logits is a VkBuffer");
    BUFFER(bad.lengths.size = 4, INVALID, "lengths is null");
    BUFFER(bad.values = HOST(logits), INVALID, "values is passed");
    BUFFER(bad.scratch = HOST(logits), INVALID, "scratch is passed");
    BUFFER(bad.shape.rows = SIZE_MAX, TOO_SHORT, "indices holds 2");
    BUFFER(bad.shape.columns = SIZE_MAX, TOO_LARGE, "columns is");
    FAILS(wavepick_picker_top_k(picker, 3, &options, &good), INVALID, "element is 3");
    FAILS(wavepick_picker_top_k(picker, 0, NULL, &good), INVALID, "options is null");
    FAILS(wavepick_picker_top_k(picker, 0, &options, NULL), INVALID, "buffers is null");
    options.values = 1;
    FAILS(wavepick_picker_top_k(picker, 0, &options, &good), TOO_SHORT, "values holds 0");

    wavepick_head* head;
    FAILS(
        wavepick_head_load(picker, (wavepick_weight_shape){0, 1, 32}, logits, 4, &head), INVALID,
        "format is 0");
}

static void sampling(const wavepick_picker* picker) {
    float logits[4] = {0};
    wavepick_sampling settings = settings_with_seed(1);
    settings.log_probs = WAVEPICK_LOG_PROBS_RAW, settings.best_count = 1;
    wavepick_request *a = request_for(&settings), *b = request_for(&settings);
    wavepick_draw draws[2];
    wavepick_candidate best[2];
    SIZED(wavepick_sampler_buffers, buffers, .logits = HOST(logits), .shape = {2, 2, 0});
    SIZED(wavepick_draws, out, .draws = draws, .capacity = 2, .best = best, .best_capacity = 2);
#define STEP(buffers, second, out) \
    wavepick_picker_sample(picker, 0, buffers, (wavepick_request*[]){a, second}, 2, 1, out)
    FAILS(STEP(&buffers, a, &out), INVALID, "requests[1] is in the list twice");
    FAILS(STEP(&buffers, NULL, &out), INVALID, "requests[1] is null");
    FAILS(STEP(&buffers, b, NULL), INVALID, "out is null");
    FAILS(
        wavepick_picker_sample(picker, 0, &buffers, NULL, 2, 1, &out), INVALID, "requests is null");
    FAILS(
        wavepick_picker_sample(picker, 0, &buffers, &a, 1, 1, &out), INVALID,
        "requests is a list of 1");
    FAILS(
        wavepick_picker_verify(picker, 0, &buffers, &a, NULL, 1, 1, &out), INVALID,
        "drafts is null");
    SPOILED(
        wavepick_draws, out, bad.capacity = 1, STEP(&buffers, b, &bad), TOO_SHORT,
        "out->draws holds 1");
    SPOILED(
        wavepick_draws, out, bad.best_capacity = 1, STEP(&buffers, b, &bad), TOO_SHORT,
        "out->best holds 1");
    SPOILED(
        wavepick_draws, out, bad.draws = NULL, STEP(&buffers, b, &bad), INVALID,
        "out->draws is null");
#define INPUT(change, code, start) \
    SPOILED(wavepick_sampler_buffers, buffers, change, STEP(&bad, b, &out), code, start)
    INPUT(bad.mask_shape = ((wavepick_shape){2, 1, 0}), TOO_SHORT, "masks holds 0");
    INPUT(bad.slot_map = HOST(logits), INVALID, "slot_map is passed");

    // None of those moved a request on.
    OK(STEP(&buffers, b, &out));
    SIZED(wavepick_progress, progress, .history = NULL);
    OK(wavepick_request_progress(a, &progress));
    CHECK(progress.position == 1);
    FAILS(wavepick_request_resume(b, &progress), INVALID, "history is null");
    progress.history_count = (size_t)1 << 40;
    FAILS(wavepick_request_resume(b, &progress), TOO_LARGE, "history is");
    FAILS(wavepick_request_append(a, NULL, 1), INVALID, "tokens is null");
    wavepick_request_free(a), wavepick_request_free(b);
}

void test_bad_input(const wavepick_picker* picker) {
    null_for_everything();
    settings();
    top_k(picker);
    sampling(picker);
}
