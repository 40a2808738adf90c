// Prepare, bind and record on any backend, against the CPU.

#include "check.h"

enum { COLUMNS = 20000 };

static const Engine* engine;
static const wavepick_picker* cpu;
static float logits[2][COLUMNS];

#define UPLOAD(array) engine->upload(array, sizeof array)
#define ROOM(array) engine->upload(NULL, sizeof array)

static wavepick_buffer scratch_for(const wavepick_prepared* prepared) {
    uint64_t size;
    OK(wavepick_scratch_size(prepared, &size));
    return engine->upload(NULL, size);
}

static void run(wavepick_bound* bound, wavepick_buffer output, void* bytes) {
    engine->record(bound);
    engine->download(output, bytes);
    wavepick_bound_free(bound);
}

static void top_k(void) {
    int32_t starts[] = {3, 0}, lengths[] = {COLUMNS, 4}, indices[2][10], expected[2][10];
    float values[2][10], expected_values[2][10], sums[4], expected_sums[4];
    wavepick_shape shape = {2, COLUMNS, 0};
    SIZED(wavepick_top_k_options, options, .k = 10, .values = 1, .log_sum_exp_temperature = 2);
    SIZED(
        wavepick_top_k_buffers, host, .logits = HOST(logits), .shape = shape,
        .indices = HOST(expected), .values = HOST(expected_values),
        .log_sum_exp = HOST(expected_sums), .starts = HOST(starts), .lengths = HOST(lengths));
    OK(wavepick_picker_top_k(cpu, WAVEPICK_F32, &options, &host));

    wavepick_prepared* prepared;
    wavepick_bound* bound;
    OK(wavepick_prepare_top_k(engine->context, WAVEPICK_F32, shape, &options, &prepared));
    SIZED(
        wavepick_top_k_buffers, buffers, .logits = UPLOAD(logits), .shape = shape,
        .indices = ROOM(indices), .values = ROOM(values), .log_sum_exp = ROOM(sums),
        .starts = UPLOAD(starts), .lengths = UPLOAD(lengths), .scratch = scratch_for(prepared));
    OK(wavepick_bind_top_k(prepared, &buffers, &bound));
    run(bound, buffers.indices, indices);
    engine->download(buffers.values, values), engine->download(buffers.log_sum_exp, sums);
    SAME(indices, expected), SAME(values, expected_values);
    CHECK(fabs(sums[1] - expected_sums[1]) < 2e-4);

    int64_t wide_starts[] = {3, 0}, ends[] = {INT64_MAX, 4};
    int64_t wide_indices[sizeof indices / sizeof(int32_t)];
    wavepick_top_k_buffers wide = buffers;
    wide.starts = UPLOAD(wide_starts), wide.ends = UPLOAD(ends);
    wide.lengths = (wavepick_buffer){.size = 0}, wide.indices = ROOM(wide_indices);
    wide.i64_starts = wide.i64_lengths = wide.i64_indices = 1;
    OK(wavepick_bind_top_k(prepared, &wide, &bound));
    run(bound, wide.indices, wide_indices);
    for (size_t at = 0; at < sizeof indices / sizeof(int32_t); at++) {
        CHECK(wide_indices[at] == ((const int32_t*)expected)[at]);
    }

    wavepick_top_k_buffers bad = buffers;
    bad.indices.size -= 4;
    FAILS(wavepick_bind_top_k(prepared, &bad, &bound), TOO_SHORT, "indices holds 76");
    bad.indices = bad.values;
    FAILS(wavepick_bind_top_k(prepared, &bad, &bound), OVERLAP, "indices and values");
    bad.indices = (wavepick_buffer){.size = sizeof indices};
    FAILS(wavepick_bind_top_k(prepared, &bad, &bound), INVALID, "indices is");
    bad = buffers, bad.scratch = (wavepick_buffer){.size = 0};
    FAILS(wavepick_bind_top_k(prepared, &bad, &bound), INVALID, "scratch is missing");
    bad = buffers, bad.logits.offset = 0, bad.logits.size = UINT64_MAX;
    FAILS(wavepick_bind_top_k(prepared, &bad, &bound), INVALID, "logits is");
    bad = buffers, bad.shape.rows = 3;
    FAILS(wavepick_bind_top_k(prepared, &bad, &bound), TOO_LARGE, "rows is 3");
    uint64_t size;
    FAILS(wavepick_results_size(prepared, &size), INVALID, "prepared is another operation");
    wavepick_prepared_free(prepared);
}

static void assert_same_progress(
    const wavepick_slots* slots, size_t slot, const wavepick_request* request) {
    int32_t text[16] = {0}, expected_text[16] = {0};
    SIZED(wavepick_progress, found, .history = text, .history_capacity = 16);
    SIZED(wavepick_progress, expected, .history = expected_text, .history_capacity = 16);
    OK(wavepick_slots_read(slots, slot, &found));
    OK(wavepick_request_progress(request, &expected));
    SAME(text, expected_text);
    CHECK(found.position == expected.position && found.history_count == expected.history_count);
}

// Steps with edits between them, and no wait until the end.
static void sampling(void) {
    wavepick_shape shape = {2, 64, COLUMNS};
    wavepick_sampling settings = settings_with_seed(3);
    settings.top_k = 30, settings.presence_penalty = 2;
    settings.log_probs = WAVEPICK_LOG_PROBS_RAW, settings.best_count = 2;
    wavepick_request* requests[2] = {request_for(&settings)};
    uint32_t masks[] = {0xFFFFFFFF, 0xFFFF};
    int32_t mask_map[] = {-1, 0}, slot_map[] = {2, 0}, forced[] = {5, 6, 7};
    SIZED(
        wavepick_sampler_options, options, .promise_top_k = 30, .slot_map = 1, .masks = 1,
        .bias_and_penalties = 1, .log_probs = 1, .most_best = 2, .count_kept = 1);
    SIZED(wavepick_slot_capacity, capacity, .history = 16);
    wavepick_prepared* prepared;
    wavepick_slots* slots;
    wavepick_bound* bound;
    uint64_t size, statuses;
    OK(wavepick_prepare_sampler(engine->context, WAVEPICK_F32, shape, &options, &prepared));
    OK(wavepick_slots_create(engine->context, 3, &capacity, &slots));
    OK(wavepick_results_size(prepared, &size));
    OK(wavepick_results_offset(prepared, WAVEPICK_RESULT_STATUSES, &statuses));
    CHECK(statuses == 8 && size == 80);
    FAILS(
        wavepick_results_offset(prepared, WAVEPICK_RESULT_ACCEPTED, &size), INVALID,
        "array is Accepted");
    FAILS(wavepick_results_offset(prepared, 99, &size), INVALID, "array is 99");
    SIZED(
        wavepick_sampler_buffers, buffers, .logits = UPLOAD(logits), .shape = shape,
        .masks = UPLOAD(masks), .mask_shape = {1, 2, 0}, .mask_map = UPLOAD(mask_map),
        .slot_map = UPLOAD(slot_map), .results = engine->upload(NULL, size),
        .scratch = scratch_for(prepared));
    SIZED(
        wavepick_sampler_buffers, host, .logits = HOST(logits), .shape = shape,
        .masks = HOST(masks), .mask_shape = {1, 2, 0}, .mask_map = HOST(mask_map));
    OK(wavepick_bind_sampler(prepared, slots, &buffers, &bound));

    wavepick_draw draws[2], expected[2];
    wavepick_candidate best[4], expected_best[4];
    SIZED(wavepick_draws, out, .draws = draws, .capacity = 2, .best = best, .best_capacity = 4);
    SIZED(
        wavepick_draws, host_out, .draws = expected, .capacity = 2, .best = expected_best,
        .best_capacity = 4);
    wavepick_slots* ordered = engine->in_order(slots);
    OK(wavepick_slots_write(ordered, 2, requests[0]));
    for (uint32_t turn = 1; turn <= 3; turn++) {
        OK(wavepick_slots_append(ordered, 2, forced, turn));
        OK(wavepick_slots_fork(ordered, 2, 0, turn));
        OK(wavepick_slots_truncate(ordered, 0, turn));
        engine->record(bound);
        wavepick_request_free(requests[1]);
        OK(wavepick_request_append(requests[0], forced, turn));
        OK(wavepick_request_fork(requests[0], turn, &requests[1]));
        OK(wavepick_request_truncate(requests[1], turn));
        OK(wavepick_picker_sample(cpu, WAVEPICK_F32, &host, requests, 2, 1, &host_out));
    }
    engine->done_with(ordered);
    OK(wavepick_results_read(prepared, buffers.results, 2, &out));
    for (int row = 0; row < 2; row++) {
        CHECK(draws[row].token == expected[row].token && draws[row].kept == 30);
        CHECK(draws[row].best[1].token == expected[row].best[1].token);
        assert_same_progress(slots, slot_map[row], requests[row]);
    }

    SIZED(wavepick_progress, progress, .history = NULL);
    settings.seed = 99;
    wavepick_request* reseeded = request_for(&settings);
    OK(wavepick_slots_write_settings(slots, 0, reseeded));
    OK(wavepick_slots_write_position(slots, 0, 77));
    OK(wavepick_slots_read(slots, 0, &progress));
    CHECK(progress.seed == 99 && progress.position == 77 && progress.history_count == 4);
    OK(wavepick_slots_clear(slots, 0));
    FAILS(wavepick_slots_truncate(slots, 0, 0), INVALID, "slot is 0, which is empty");
    FAILS(wavepick_slots_write(slots, 0, NULL), INVALID, "request is null");
    FAILS(wavepick_slots_append(slots, 2, NULL, 1), INVALID, "tokens is null");
    wavepick_bound_free(bound), wavepick_slots_free(slots), wavepick_prepared_free(prepared);
    wavepick_request_free(requests[0]), wavepick_request_free(requests[1]);
    wavepick_request_free(reseeded);
}

// Each row's request is the other's entry in the mapped arrays.
static void from_arrays(void) {
    wavepick_shape shape = {2, 64, COLUMNS};
    float temperatures[] = {0.7f, 1.5f};
    int64_t seeds[] = {-5, 9}, history[] = {1, 2, 3, 4, 4, 5};
    int32_t map[] = {1, 0}, tokens[4];
    wavepick_sampling settings = settings_with_seed(0);
    settings.top_k = 30, settings.presence_penalty = 2;
    wavepick_request* shared = request_for(&settings);
    wavepick_array list[] = {
        {WAVEPICK_SETTING_TEMPERATURE, WAVEPICK_NUMBER_F32, HOST(temperatures), {2, 1, 0}, 0},
        {WAVEPICK_SETTING_SEED, WAVEPICK_NUMBER_I64, HOST(seeds), {2, 1, 0}, 1},
        {WAVEPICK_SETTING_HISTORY, WAVEPICK_NUMBER_I64, HOST(history), {2, 3, 0}, 1},
        {WAVEPICK_SETTING_INDEX_MAP, WAVEPICK_NUMBER_I32, HOST(map), {2, 1, 0}, 0}};
    SIZED(wavepick_setting_arrays, arrays, .shared = shared, .arrays = list, .array_count = 4);
    wavepick_draw draws[2], expected[2];
    SIZED(wavepick_draws, out, .draws = draws, .capacity = 2);
    SIZED(wavepick_sampler_buffers, host, .logits = HOST(logits), .shape = shape);
    OK(wavepick_picker_sample_arrays(cpu, WAVEPICK_F32, &host, &arrays, &out));

    wavepick_request* requests[2];
    int32_t texts[2][3] = {{4, 4, 5}, {1, 2, 3}};
    for (int row = 0; row < 2; row++) {
        settings.temperature = temperatures[row], settings.seed = seeds[1 - row];
        settings.history = texts[row], settings.history_count = 3;
        requests[row] = request_for(&settings);
    }
    out.draws = expected;
    OK(wavepick_picker_sample(cpu, WAVEPICK_F32, &host, requests, 2, 0, &out));

    for (size_t i = 0; i < COUNT(list); i++) {
        list[i].buffer = engine->upload(list[i].buffer.pointer, list[i].buffer.size);
    }
    SIZED(wavepick_sampler_options, options, .promise_top_k = 30, .bias_and_penalties = 1);
    SIZED(wavepick_slot_capacity, widest, .history = 3);
    wavepick_prepared* prepared;
    wavepick_bound* bound;
    OK(wavepick_prepare_sampler_for_arrays(
        engine->context, WAVEPICK_F32, shape, &options, &widest, &prepared));
    SIZED(
        wavepick_sampler_buffers, buffers, .logits = UPLOAD(logits), .shape = shape,
        .results = ROOM(tokens), .scratch = scratch_for(prepared));
    OK(wavepick_bind_sampler_to_arrays(prepared, &arrays, &buffers, &bound));
    run(bound, buffers.results, tokens);
    for (int row = 0; row < 2; row++) {
        CHECK(tokens[row] == expected[row].token && draws[row].token == tokens[row]);
        wavepick_request_free(requests[row]);
    }

#define REFUSED(code, start) \
    FAILS(wavepick_bind_sampler_to_arrays(prepared, &arrays, &buffers, &bound), code, start)
    list[1].buffer.size -= 4;
    REFUSED(TOO_SHORT, "seed holds 1 numbers");
    list[0].number = WAVEPICK_NUMBER_I32;
    REFUSED(INVALID, "temperature is I32");
    list[0].setting = 99;
    REFUSED(INVALID, "setting is 99");
    arrays.array_count = 0, arrays.shared = NULL;
    REFUSED(INVALID, "shared is null");
    wavepick_request_free(shared), wavepick_prepared_free(prepared);
}

// Every further stage at once, for a few steps.
static void extras(void) {
    wavepick_shape shape = {1, 64, 0};
    int32_t phrase[] = {1, 2};
    wavepick_tokens banned = {phrase, 2};
    wavepick_sampling settings = settings_with_seed(3);
    settings.soft_cap = 3, settings.guidance_scale = 2, settings.no_repeat_ngram = 1;
    settings.banned_sequences = &banned, settings.banned_sequence_count = 1;
    settings.typical_p = 0.5f, settings.adaptive_target = 0.2f;
    wavepick_request* request = request_for(&settings);
    SIZED(wavepick_sampler_options, options, .stages_for = request);
    SIZED(wavepick_slot_capacity, capacity, .history = 16, .sequences = 2);
    wavepick_prepared* prepared;
    wavepick_slots* slots;
    wavepick_bound* bound;
    uint64_t size;
    OK(wavepick_prepare_sampler(engine->context, WAVEPICK_F32, shape, &options, &prepared));
    OK(wavepick_slots_create(engine->context, 1, &capacity, &slots));
    OK(wavepick_slots_write(slots, 0, request));
    OK(wavepick_results_size(prepared, &size));
    SIZED(
        wavepick_sampler_buffers, buffers, .logits = UPLOAD(logits[0]), .shape = shape,
        .unconditional = UPLOAD(logits[1]), .results = engine->upload(NULL, size),
        .scratch = scratch_for(prepared));
    SIZED(
        wavepick_sampler_buffers, host, .logits = HOST(logits[0]), .shape = shape,
        .unconditional = HOST(logits[1]));
    OK(wavepick_bind_sampler(prepared, slots, &buffers, &bound));
    wavepick_draw draw;
    float state, expected;
    SIZED(wavepick_draws, out, .draws = &draw, .capacity = 1, .states = &expected);
    for (int step = 0; step < 4; step++) {
        engine->record(bound);
        OK(wavepick_picker_sample(cpu, WAVEPICK_F32, &host, &request, 1, 1, &out));
    }
    out.states = &state;
    OK(wavepick_results_read(prepared, buffers.results, 1, &out));
    CHECK(state == expected);
    assert_same_progress(slots, 0, request);
    wavepick_bound_free(bound), wavepick_slots_free(slots), wavepick_prepared_free(prepared);
    wavepick_request_free(request);
}

static void scoring(void) {
    wavepick_shape shape = {2, COLUMNS, 0};
    int32_t ids[] = {7, COLUMNS - 1}, ranks[2], expected[2];
    float log_probs[2], expected_log_probs[2];
    SIZED(wavepick_scoring, options, .tokens = 1);
    SIZED(
        wavepick_score_buffers, host, .logits = HOST(logits), .shape = shape, .ids = HOST(ids),
        .log_probs = HOST(expected_log_probs), .ranks = HOST(expected));
    OK(wavepick_picker_score(cpu, WAVEPICK_F32, &options, &host));
    wavepick_prepared* prepared;
    wavepick_bound* bound;
    OK(wavepick_prepare_scoring(engine->context, WAVEPICK_F32, shape, &options, &prepared));
    SIZED(
        wavepick_score_buffers, buffers, .logits = UPLOAD(logits), .shape = shape,
        .ids = UPLOAD(ids), .log_probs = ROOM(log_probs), .ranks = ROOM(ranks),
        .scratch = scratch_for(prepared));
    OK(wavepick_bind_scoring(prepared, &buffers, &bound));
    run(bound, buffers.ranks, ranks);
    engine->download(buffers.log_probs, log_probs);
    SAME(ranks, expected);
    CHECK(fabs(log_probs[1] - expected_log_probs[1]) < 2e-4);
    wavepick_prepared_free(prepared);
}

static void verification(void) {
    float rows[3][4] = {{0, 9}, {0, 0, 9}, {9}};
    int32_t slot_map[] = {0, 0, 0}, drafts[] = {1, 3}, words[3];
    wavepick_shape shape = {3, 4, 0};
    wavepick_sampling settings = settings_with_seed(1);
    settings.temperature = 0;
    wavepick_request* request = request_for(&settings);
    SIZED(wavepick_sampler_options, options, .promise_no_filters = 1, .verify = 1, .unchained = 1);
    SIZED(wavepick_slot_capacity, capacity, .history = 0);
    wavepick_prepared* prepared;
    wavepick_slots* slots;
    wavepick_bound* bound;
    uint64_t size;
    OK(wavepick_prepare_sampler(engine->context, WAVEPICK_F32, shape, &options, &prepared));
    OK(wavepick_slots_create(engine->context, 1, &capacity, &slots));
    OK(wavepick_slots_write(slots, 0, request));
    OK(wavepick_results_size(prepared, &size));
    SIZED(
        wavepick_sampler_buffers, buffers, .logits = UPLOAD(rows), .shape = shape,
        .slot_map = UPLOAD(slot_map), .drafts = UPLOAD(drafts),
        .results = engine->upload(NULL, size), .scratch = scratch_for(prepared));
    OK(wavepick_bind_sampler(prepared, slots, &buffers, &bound));
    wavepick_buffer tokens = buffers.results;
    tokens.size = sizeof words;
    run(bound, tokens, words);
    SAME(words, ((int32_t[]){1, 2, -1}));
    wavepick_draw draws[3];
    SIZED(wavepick_draws, out, .draws = draws, .capacity = 3);
    OK(wavepick_results_read(prepared, buffers.results, 3, &out));
    CHECK(out.count == 2 && draws[0].accepted == 1 && draws[1].token == 2 && draws[1].kept == -1);
    assert_same_progress(slots, 0, request);
    wavepick_prepared_free(prepared);

    options.promise_top_k = 1;
    FAILS(
        wavepick_prepare_sampler(engine->context, 0, shape, &options, &prepared), INVALID,
        "promise_top_k");
    wavepick_slots_free(slots), wavepick_request_free(request);
}

static void head_and_draft(const wavepick_picker* cpu) {
    unsigned char up[2][34], down[2][34];
    fill_with_blocks(up, (int[]){2, -2}, 2), fill_with_blocks(down, (int[]){-2, 2}, 2);
    wavepick_weight_shape weights = {WAVEPICK_Q8_0, 2, 32};
    wavepick_prepared* prepared;
    wavepick_bound* bound;
    float hidden[32] = {1, 2}, found[2];
    wavepick_buffer ranges[] = {UPLOAD(up)};
    OK(wavepick_prepare_head(engine->context, weights, 1, &prepared));
    SIZED(
        wavepick_head_buffers, head, .weights = ranges, .weight_count = 1, .hidden = UPLOAD(hidden),
        .output = ROOM(found), .shape = {1, 2, 0});
    OK(wavepick_bind_head(prepared, &head, &bound));
    run(bound, head.output, found);
    SAME(found, ((float[]){3, -3}));
    wavepick_prepared_free(prepared);

    uint16_t in_bf16[32] = {0x3F80, 0x4080};
    uint32_t products;
    SIZED(
        wavepick_head_options, options, .hidden = WAVEPICK_BF16,
        .products = WAVEPICK_PRODUCTS_MATRICES);
    OK(wavepick_prepare_head_with(engine->context, weights, 1, &options, &prepared));
    OK(wavepick_prepared_products(prepared, &products));
    CHECK(products == (engine->has_matrices ? options.products : WAVEPICK_PRODUCTS_VECTORS));
    head.hidden = UPLOAD(in_bf16);
    OK(wavepick_bind_head(prepared, &head, &bound));
    run(bound, head.output, found);
    SAME(found, ((float[]){5, -5}));
    wavepick_prepared_free(prepared);

    float steps[] = {0, 0, 0, 0, 99, 0};
    int32_t tokens[3], status[1], zero[] = {0};
    OK(wavepick_prepare_markov(engine->context, WAVEPICK_F32, weights, COINS, &prepared));
    FAILS(wavepick_bind_head(prepared, &head, &bound), INVALID, "prepared is another operation");
    SIZED(
        wavepick_markov_buffers, markov, .embeddings = ranges[0], .weights = UPLOAD(down),
        .logits = UPLOAD(steps), .shape = {3, 2, 0}, .tokens = ROOM(tokens), .status = ROOM(status),
        .scratch = scratch_for(prepared), .first_token = 2);
    FAILS(wavepick_bind_markov(prepared, &markov, &bound), INVALID, "first_token is 2");
    markov.first_token = 1;
    OK(wavepick_bind_markov(prepared, &markov, &bound));
    run(bound, markov.tokens, tokens);
    SAME(tokens, ((int32_t[]){0, 1, 0}));
    markov.first_token_buffer = UPLOAD(zero);
    OK(wavepick_bind_markov(prepared, &markov, &bound));
    run(bound, markov.tokens, tokens);
    SAME(tokens, ((int32_t[]){1, 0, 0}));

    float even[COINS][2] = {{0}};
    int32_t drafted[COINS], drawn[COINS];
    wavepick_sampling settings = settings_with_seed(5);
    wavepick_request* request = request_for(&settings);
    wavepick_slots* slots;
    SIZED(wavepick_slot_capacity, capacity, .history = 0);
    OK(wavepick_slots_create(engine->context, 2, &capacity, &slots));
    OK(wavepick_slots_write(slots, 1, request));
    fill_with_blocks(down, (int[]){0, 0}, 2);
    markov.weights = UPLOAD(down), markov.logits = UPLOAD(even), markov.tokens = ROOM(drafted);
    markov.shape.rows = COINS;
    FAILS(
        wavepick_bind_markov_with_noise_of(prepared, &markov, slots, 2, &bound), INVALID,
        "slot is 2");
    OK(wavepick_bind_markov_with_noise_of(prepared, &markov, slots, 1, &bound));
    run(bound, markov.tokens, drafted);
    draw_coins(cpu, request, drawn);
    SAME(drafted, drawn);
    wavepick_slots_free(slots), wavepick_request_free(request);
    wavepick_prepared_free(prepared);
}

static void attention(void) {
    float query[4] = {0}, kv[3][4] = {{4}, {9}, {2}}, sink[] = {-INFINITY}, output[4];
    uint32_t ring[] = {1, 1}, status[1];
    wavepick_attention_shape shape = {1, 1, 4, 3};
    wavepick_prepared* prepared;
    wavepick_bound* bound;
    OK(wavepick_prepare_attention(engine->context, shape, &prepared));
    SIZED(
        wavepick_attention_buffers, buffers, .shape = shape, .queries = UPLOAD(query),
        .kv = UPLOAD(kv), .sinks = UPLOAD(sink), .output = ROOM(output), .status = ROOM(status),
        .scratch = scratch_for(prepared));
    FAILS(wavepick_bind_attention(prepared, &buffers, &bound), INVALID, "count is 0");
    buffers.ring_start = buffers.ring_count = 2;
    OK(wavepick_bind_attention(prepared, &buffers, &bound));
    run(bound, buffers.output, output);
    CHECK(fabs(output[0] - 3) < 1e-5);
    buffers.ring_buffer = UPLOAD(ring);
    OK(wavepick_bind_attention(prepared, &buffers, &bound));
    run(bound, buffers.output, output);
    CHECK(fabs(output[0] - 9) < 1e-5);
    wavepick_prepared_free(prepared);
}

void test_engine(const Engine* on, const wavepick_picker* reference) {
    engine = on, cpu = reference;
    fill_with_noise(&logits[0][0], COUNT(logits[0]));
    for (int column = 0; column < COLUMNS; column++) logits[1][column] = -logits[0][column];
    top_k();
    sampling();
    from_arrays();
    // lavapipe would take most of a minute to compile it, and the binding is the same code on both.
    if (engine->compiles_quickly) extras();
    scoring();
    verification();
    test_maps_on_device(engine);
    test_shards_on_device(engine, cpu);
    head_and_draft(cpu);
    attention();
}
