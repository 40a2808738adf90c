// Each operation on host memory, against answers that can be worked out by hand.

#include "check.h"

static void top_k(const wavepick_picker* picker) {
    // Two rows of four in bf16, five apart: 1 3 2 3, and 2 -inf 1 0.
    uint16_t logits[] = {7, 0x3F80, 0x4040, 0x4000, 0x4040, 0x7F00, 0x4000, 0xFF80, 0x3F80, 0};
    uint16_t values[4];
    int32_t indices[4], starts[] = {0, 1}, lengths[] = {4, 1};
    float sums[4];
    SIZED(wavepick_top_k_options, options, .k = 2, .values = 1, .log_sum_exp_temperature = 1);
    SIZED(
        wavepick_top_k_buffers, buffers, .shape = {2, 4, 5}, .indices = HOST(indices),
        .values = HOST(values), .log_sum_exp = HOST(sums));
    buffers.logits = (wavepick_buffer){.pointer = logits, .offset = 2, .size = sizeof logits - 2};
    OK(wavepick_picker_top_k(picker, WAVEPICK_BF16, &options, &buffers));
    SAME(indices, ((int32_t[]){1, 3, 0, 2}));
    SAME(values, ((uint16_t[]){0x4040, 0x4040, 0x4000, 0x3F80}));
    CHECK(sums[2] == 2 && fabs(sums[3] - log(1 + exp(-1) + exp(-2))) < 1e-4);

    options.smallest = options.index_order = 1;
    buffers.starts = HOST(starts), buffers.lengths = HOST(lengths);
    OK(wavepick_picker_top_k(picker, WAVEPICK_F16, &options, &buffers));
    SAME(indices, ((int32_t[]){0, 2, 0, -1}));
    // One sequence of length 4 in halves: its rows have 1 and 2 columns.
    buffers.rows_per_sequence = buffers.compression = 2;
    OK(wavepick_picker_top_k(picker, WAVEPICK_BF16, &options, &buffers));
    SAME(indices, ((int32_t[]){0, -1, 0, 1}));

    int64_t ends[] = {1, INT64_MAX};
    buffers.ends = HOST(ends), buffers.i64_lengths = 1;
    FAILS(wavepick_picker_top_k(picker, WAVEPICK_BF16, &options, &buffers), INVALID, "ends is");
    buffers.lengths = (wavepick_buffer){.size = 0};
    buffers.rows_per_sequence = buffers.compression = 0;
    OK(wavepick_picker_top_k(picker, WAVEPICK_BF16, &options, &buffers));
    SAME(indices, ((int32_t[]){0, -1, 0, 2}));

    int64_t wide[4];
    buffers.i64_indices = 1;
    FAILS(wavepick_picker_top_k(picker, WAVEPICK_BF16, &options, &buffers), TOO_SHORT, "indices");
    buffers.indices = HOST(wide);
    OK(wavepick_picker_top_k(picker, WAVEPICK_BF16, &options, &buffers));
    SAME(wide, ((int64_t[]){0, -1, 0, 2}));
}

static wavepick_draw step(
    const wavepick_picker* picker, wavepick_request* request, wavepick_bool advance) {
    float logits[] = {4, 3, 2, 1};
    wavepick_draw draw;
    SIZED(wavepick_sampler_buffers, buffers, .logits = HOST(logits), .shape = {1, 4, 0});
    SIZED(wavepick_draws, out, .draws = &draw, .capacity = 1);
    OK(wavepick_picker_sample(picker, WAVEPICK_F32, &buffers, &request, 1, advance, &out));
    CHECK(out.count == 1);
    return draw;
}

// What one change to a request does to its first draw.
#define WITH(change, holds) \
    do { \
        wavepick_sampling s = settings_with_seed(1); \
        change; \
        wavepick_request* request = request_for(&s); \
        wavepick_draw draw = step(picker, request, 0); \
        CHECK(holds); \
        wavepick_request_free(request); \
    } while (0)

static void each_setting(const wavepick_picker* picker) {
    int32_t zeros[] = {0, 0};
    wavepick_bias bias[] = {{0, -INFINITY}, {3, 9}};
    WITH((void)s, draw.kept == 4 && draw.status == 0 && isnan(draw.log_prob) && !draw.best);
    WITH(s.top_k = 3, draw.kept == 3);
    WITH(s.top_p = 0.7f, draw.kept == 2);
    WITH(s.min_p = 0.1f, draw.kept == 3);
    WITH((s.min_p = 0.1f, s.temperature = 0.1f), draw.kept == 1);
    WITH(
        (s.min_p = 0.1f, s.temperature = 0.1f, s.order = WAVEPICK_ORDER_LLAMA_CPP), draw.kept == 3);
#define GREEDY s.temperature = 0, s.history = zeros, s.history_count = 2
    WITH((GREEDY, s.bias = bias, s.bias_count = 2), draw.token == 3);
    WITH((GREEDY, s.repetition_penalty = 2), draw.token == 1);
    WITH((GREEDY, s.frequency_penalty = 0.6f), draw.token == 1);
    WITH((GREEDY, s.presence_penalty = 0.6f), draw.token == 0);
    WITH((GREEDY, s.presence_penalty = 1.2f), draw.token == 1);
    WITH((GREEDY, s.frequency_penalty = 0.6f, s.penalty_window = 1), draw.token == 0);
    WITH((GREEDY, s.frequency_penalty = 0.6f, s.prompt_length = 1), draw.token == 0);
    WITH((GREEDY, s.max_tokens = 1), draw.status == WAVEPICK_STATUS_MAX_TOKENS);
#define STOPS GREEDY, s.stop_tokens = zeros, s.stop_token_count = 1
    WITH((STOPS), draw.status == WAVEPICK_STATUS_STOPPED);
    WITH((STOPS, s.min_tokens = 1), draw.token == 1);
}

static void each_extra(const wavepick_picker* picker) {
    int32_t text[] = {3, 2, 0, 3, 2}, ban[] = {2, 0};
    wavepick_tokens spans[] = {{text + 2, 2}}, bans[] = {{text, 2}, {ban, 2}};
    WITH((s.min_p = 0.1f, s.logit_scale = 2), draw.kept == 2);
    WITH((s.min_p = 0.5f, s.soft_cap = 1), draw.kept == 4);
    WITH(s.top_n_sigma = 1, draw.kept == 2);
    WITH(s.typical_p = 0.7f, draw.kept == 2);
    WITH((s.xtc_probability = 1, s.xtc_threshold = 0.05f), draw.kept == 2 && draw.token >= 2);
    WITH(s.epsilon_cutoff = 0.05f, draw.kept == 3);
    WITH(s.eta_cutoff = 0.9f, draw.kept == 1);
    WITH((s.min_p = 1, s.min_keep = 3), draw.kept == 3);
    WITH((s.mirostat = 2, s.mirostat_tau = 1.5f), draw.kept == 2);
    WITH((s.mirostat = 2, s.state = 1), draw.kept == 1);
    WITH(
        (s.temperature = 0, s.order = WAVEPICK_ORDER_LLAMA_CPP, s.dynatemp_range = 1,
            s.dynatemp_exponent = 0),
        draw.kept == 4);
    WITH(
        (s.top_k = 1, OK(wavepick_sampling_preset(&s, WAVEPICK_PRESET_LLAMA_CPP))), draw.kept == 3);
#define REPEATS s.temperature = 0, s.history = text, s.history_count = 5
#define DRY REPEATS, s.dry_multiplier = 2
    WITH((DRY), draw.token == 1);
    WITH((DRY, s.dry_base = 0), draw.token == 0);
    WITH((DRY, s.dry_allowed_length = 3), draw.token == 0);
    WITH((DRY, s.dry_window = 4), draw.token == 0);
    WITH((DRY, s.dry_breakers = text, s.dry_breaker_count = 1), draw.token == 0);
    WITH((DRY, s.dry_breaker_sequences = spans, s.dry_breaker_sequence_count = 1), draw.token == 0);
    WITH((REPEATS, s.no_repeat_ngram = 3), draw.token == 1);
    WITH((REPEATS, s.banned_sequences = bans, s.banned_sequence_count = 2), draw.token == 1);
    WITH(
        (REPEATS, s.prompt_length = 4, s.stop_sequences = bans + 1, s.stop_sequence_count = 1),
        draw.status == WAVEPICK_STATUS_STOPPED);
}

// Guidance leaves token 1 alone, so adaptive-p's mean goes halfway to 1 at each step.
static void guidance_and_state(const wavepick_picker* picker) {
    float logits[] = {3, 2}, unconditional[] = {3, 1}, state;
    wavepick_sampling settings = settings_with_seed(1);
    settings.guidance_scale = 3, settings.top_k = 1;
    settings.adaptive_target = 0, settings.adaptive_decay = 0.5f;
    wavepick_request *request = request_for(&settings), *resumed = request_for(&settings);
    wavepick_draw draw;
    SIZED(wavepick_sampler_buffers, buffers, .logits = HOST(logits), .shape = {1, 2, 0});
    SIZED(wavepick_draws, out, .draws = &draw, .capacity = 1, .states = &state);
    FAILS(
        wavepick_picker_sample(picker, 0, &buffers, &request, 1, 1, &out), INVALID,
        "unconditional");
    buffers.unconditional = HOST(unconditional);
    OK(wavepick_picker_sample(picker, WAVEPICK_F32, &buffers, &request, 1, 1, &out));
    CHECK(draw.token == 1 && fabs(state - 0.5) < 1e-5);
    SIZED(wavepick_progress, progress, .history = &draw.token, .history_capacity = 1);
    OK(wavepick_request_progress(request, &progress));
    OK(wavepick_request_resume(resumed, &progress));
    OK(wavepick_picker_sample(picker, WAVEPICK_F32, &buffers, &resumed, 1, 1, &out));
    CHECK(fabs(state - 0.75) < 1e-5);
    wavepick_request_free(request), wavepick_request_free(resumed);
}

static void scoring(const wavepick_picker* picker) {
    float logits[] = {0, 2, 2}, log_probs[3];
    int32_t ids[] = {2, 0, -1}, ranks[3];
    SIZED(wavepick_scoring, options, .tokens = 3, .temperature = 4, .logit_scale = 2);
    SIZED(
        wavepick_score_buffers, buffers, .logits = HOST(logits), .shape = {1, 3, 0},
        .ids = HOST(ids), .log_probs = HOST(log_probs), .ranks = HOST(ranks));
    OK(wavepick_picker_score(picker, WAVEPICK_F32, &options, &buffers));
    SAME(ranks, ((int32_t[]){2, 3, -1}));
    CHECK(fabs(log_probs[0] + log(2 + exp(-1))) < 1e-4 && isnan(log_probs[2]));
    buffers.ranks.size--;
    FAILS(wavepick_picker_score(picker, WAVEPICK_F32, &options, &buffers), TOO_SHORT, "ranks");
    buffers.ids.size--;
    FAILS(wavepick_picker_score(picker, WAVEPICK_F32, &options, &buffers), TOO_SHORT, "ids");
}

// Rows that differ only in what their noise depends on, then a mask and log-probabilities.
static void batch(const wavepick_picker* picker) {
    static float flat[6][4096];
    uint32_t masks[] = {0, 1u << 5 | 1u << 9};
    int32_t mask_map[] = {-1, -1, -1, -1, -1, 1};
    wavepick_sampling settings[6];
    wavepick_request* requests[6];
    for (int row = 0; row < 6; row++) settings[row] = settings_with_seed(7);
    settings[2].seed = 8, settings[3].stream = 1, settings[4].position = 1;
    settings[5].log_probs = WAVEPICK_LOG_PROBS_FINAL, settings[5].best_count = 3;
    for (int row = 0; row < 6; row++) requests[row] = request_for(&settings[row]);
    wavepick_draw draws[6];
    wavepick_candidate best[3];
    SIZED(
        wavepick_sampler_buffers, buffers, .logits = HOST(flat), .shape = {6, 4096, 0},
        .masks = HOST(masks), .mask_shape = {2, 1, 0}, .mask_map = HOST(mask_map));
    SIZED(wavepick_draws, out, .draws = draws, .capacity = 6, .best = best, .best_capacity = 3);
    OK(wavepick_picker_sample(picker, WAVEPICK_F32, &buffers, requests, 6, 1, &out));
    for (int row = 1; row < 5; row++) CHECK((draws[row].token == draws[0].token) == (row == 1));
    CHECK(draws[5].best_count == 2 && draws[5].best[0].token == 5 && draws[5].best[1].token == 9);
    CHECK(fabs(draws[5].log_prob - log(0.5)) < 1e-4 && best[1].log_prob == draws[5].log_prob);
    for (int row = 0; row < 6; row++) wavepick_request_free(requests[row]);
}

static void edits_and_drafts(const wavepick_picker* picker) {
    wavepick_sampling settings = settings_with_seed(1);
    settings.temperature = 0, settings.presence_penalty = 9;
    wavepick_request *requests[2] = {request_for(&settings)}, *resumed = request_for(&settings);
    CHECK(step(picker, requests[0], 0).token == 0 && step(picker, requests[0], 1).token == 0);
    OK(wavepick_request_append(requests[0], (int32_t[]){2, 3}, 2));
    OK(wavepick_request_fork(requests[0], 1, &requests[1]));
    OK(wavepick_request_truncate(requests[1], 0));

    float logits[] = {4, 3, 2, 1, 4, 3, 2, 1, 4, 3, 2, 1, 4, 3, 2, 1};
    wavepick_tokens drafts[] = {{NULL, 0}, {(int32_t[]){0, 3}, 2}};
    wavepick_draw draws[4];
    SIZED(wavepick_sampler_buffers, buffers, .logits = HOST(logits), .shape = {4, 4, 0});
    SIZED(wavepick_draws, out, .draws = draws, .capacity = 4);
    OK(wavepick_picker_verify(picker, WAVEPICK_F32, &buffers, requests, drafts, 2, 1, &out));
    CHECK(out.count == 3 && draws[0].accepted == 0 && draws[0].token == 1);
    CHECK(draws[1].accepted == 1 && draws[1].token == 0 && draws[2].token == 1);

    int32_t text[2];
    SIZED(wavepick_progress, progress, .history = NULL);
    OK(wavepick_request_progress(requests[0], &progress));
    CHECK(progress.history_count == 4 && progress.position == 4 && progress.generated == 4);
    CHECK(progress.seed == 1 && progress.stopped_at == -1 && progress.ended == 0);
    progress.history = text, progress.history_capacity = 2;
    FAILS(wavepick_request_progress(requests[0], &progress), TOO_SHORT, "out->history holds 2");
    CHECK(progress.history_count == 4);
    OK(wavepick_request_progress(requests[1], &progress));
    CHECK(progress.is_fork && progress.fork_stream == 1);
    // As in a struct that the caller filled in.
    progress.stopped_at = 0;
    OK(wavepick_request_resume(resumed, &progress));
    CHECK(step(picker, resumed, 1).token == 2);
    settings.penalty_window = 1;
    OK(wavepick_request_write_settings(resumed, &settings));
    CHECK(step(picker, resumed, 1).token == 0 && step(picker, resumed, 1).token == 1);
    wavepick_request_free(requests[0]), wavepick_request_free(requests[1]);
    wavepick_request_free(resumed);
}

static void floats(const wavepick_picker* picker) {
    unsigned char up[2][34], down[2][34];
    fill_with_blocks(up, (int[]){2, -2}, 2), fill_with_blocks(down, (int[]){-2, 2}, 2);
    wavepick_weight_shape shape = {WAVEPICK_Q8_0, 2, 32};
    float hidden[32] = {1, 2}, found[2];
    wavepick_head* head;
    OK(wavepick_head_load(picker, shape, up, sizeof up, &head));
    OK(wavepick_head_logits(head, hidden, 32, found, 2));
    SAME(found, ((float[]){3, -3}));
    FAILS(wavepick_head_logits(head, hidden, 32, found, 1), TOO_SHORT, "logits holds 1");
    wavepick_head_free(head);

    // Weights of 1 and -2 in bf16, and hidden values of 1 and 2 in f16.
    uint16_t narrow[2][32] = {{0x3F80}, {0, 0xC000}}, halves[32] = {0x3C00, 0x4000};
    wavepick_weight_shape in_bf16 = {WAVEPICK_WEIGHTS_BF16, 2, 32};
    SIZED(wavepick_head_options, options, .products = 3);
    FAILS(
        wavepick_head_load_with(picker, in_bf16, narrow, sizeof narrow, &options, &head), INVALID,
        "products is 3");
    options.products = WAVEPICK_PRODUCTS_VECTORS;
    OK(wavepick_head_load_with(picker, in_bf16, narrow, sizeof narrow, &options, &head));
    OK(wavepick_head_logits_from(head, WAVEPICK_F16, halves, 32, found, 2));
    SAME(found, ((float[]){1, -4}));
    uint32_t products = 9;
    OK(wavepick_head_products(head, &products));
    CHECK(products == WAVEPICK_PRODUCTS_VECTORS);
    wavepick_head_free(head);

    float logits[] = {0, 0, 0, 0, 99, 0};
    int32_t tokens[3];
    wavepick_shape steps = {3, 2, 0};
    wavepick_markov* markov;
    OK(wavepick_markov_load(picker, shape, up, down, sizeof up, &markov));
    OK(wavepick_markov_draft(markov, WAVEPICK_F32, HOST(logits), steps, 0, tokens, 3));
    SAME(tokens, ((int32_t[]){1, 0, 0}));
    FAILS(
        wavepick_markov_draft(markov, 0, HOST(logits), steps, -1, tokens, 3), INVALID,
        "first_token");
    FAILS(wavepick_markov_draft(markov, 0, HOST(logits), steps, 0, tokens, 2), TOO_SHORT, "tokens");
    wavepick_markov_free(markov);

    float even[COINS][2] = {{0}};
    int32_t drafted[COINS], drawn[COINS];
    wavepick_sampling settings = settings_with_seed(5);
    wavepick_request* request = request_for(&settings);
    fill_with_blocks(down, (int[]){0, 0}, 2);
    OK(wavepick_markov_load(picker, shape, up, down, sizeof up, &markov));
    steps.rows = COINS;
    OK(wavepick_markov_draft_with_noise_of(
        markov, 0, HOST(even), steps, 0, request, drafted, COINS));
    draw_coins(picker, request, drawn);
    SAME(drafted, drawn);
    wavepick_markov_free(markov), wavepick_request_free(request);

    float query[4] = {0}, kv[3][4] = {{4}, {9}, {2}}, sink[] = {-INFINITY}, output[4];
    SIZED(
        wavepick_attention_buffers, buffers, .shape = {1, 1, 4, 3}, .queries = HOST(query),
        .kv = HOST(kv), .sinks = HOST(sink), .output = HOST(output), .ring_start = 2,
        .ring_count = 2);
    OK(wavepick_picker_attention(picker, &buffers));
    CHECK(fabs(output[0] - 3) < 1e-5);
    buffers.output.size--;
    FAILS(wavepick_picker_attention(picker, &buffers), TOO_SHORT, "output holds 3");
}

void test_host(const wavepick_picker* picker) {
    top_k(picker);
    each_setting(picker);
    each_extra(picker);
    guidance_and_state(picker);
    scoring(picker);
    batch(picker);
    edits_and_drafts(picker);
    floats(picker);
}
