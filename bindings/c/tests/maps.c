// Trees, rejection sampling, row and token maps, and page tables: on the host and on a device.

#include "check.h"

#define UPLOAD(array) engine->upload(array, sizeof array)

// Two rows of two columns, which stand for tokens 4 and 1. The first row gives 4, and the other 1.
static const float logits[2][2] = {{9, 0}, {0, 9}};
static const int32_t token_map[] = {4, 1};
// After the text come 1 or 4, and after that 4 comes 1.
static const int32_t tree[] = {1, 4, 1}, parents[] = {-1, -1, 1}, tree_rows[] = {0, 0, 1, 0};
// The target gives tokens 4 and 1 a half each. So 3 is refused, and leaves only 1 in the residual.
static const float even[2][5] = {{-99, 0, -99, -99, 0}, {9}}, probs[2][5] = {{0, 0, 0, 0.4f, 0.6f}};
static const int32_t guess[] = {3};

static const float scores[2][4] = {{0, 3, 2, 1}, {3, 0, 1, 2}};
static const int32_t table[2][2] = {{7, 3}, {5, -1}}, table_map[] = {0, 0};

static wavepick_request* request_at(float temperature, uint64_t seed) {
    wavepick_sampling settings = settings_with_seed(seed);
    settings.temperature = temperature;
    return request_for(&settings);
}

static void drafts_on_host(const wavepick_picker* picker) {
    wavepick_draw draws[4];
    int32_t path[4] = {0};
    SIZED(wavepick_draws, out, .draws = draws, .capacity = 4, .path = path);
    SIZED(
        wavepick_sampler_buffers, buffers, .logits = HOST(logits), .shape = {2, 2, 0},
        .row_map = HOST(tree_rows), .batch_rows = 4, .token_map = HOST(token_map), .vocabulary = 5);
    wavepick_request* request = request_at(0, 1);
    wavepick_draft draft = {.tokens = tree, .count = 3, .parents = parents};
    OK(wavepick_picker_verify_drafts(picker, WAVEPICK_F32, &buffers, &request, &draft, 1, 0, &out));
    CHECK(out.count == 3 && draws[0].token == 4 && draws[1].token == 1 && draws[2].token == 4);
    SAME(path, ((int32_t[]){1, 2, -1, 0}));
    draft.parents = tree;
    FAILS(
        wavepick_picker_verify_drafts(picker, 0, &buffers, &request, &draft, 1, 0, &out), INVALID,
        "parents is 1 for token 0");
    buffers.batch_rows = 5;
    FAILS(
        wavepick_picker_sample(picker, 0, &buffers, &request, 1, 0, &out), TOO_SHORT,
        "row_map holds 4");
    buffers.batch_rows = 0;
    FAILS(
        wavepick_picker_sample(picker, 0, &buffers, &request, 1, 0, &out), INVALID,
        "batch_rows is 0");
    buffers.batch_rows = 1, buffers.vocabulary = 4;
    FAILS(
        wavepick_picker_sample(picker, 0, &buffers, &request, 1, 0, &out), INVALID,
        "token_map is 4");

    // A program from before these fields passes the sizes that it knew, and none of them is
    // touched.
    buffers.struct_size = offsetof(wavepick_sampler_buffers, row_map), buffers.shape.rows = 1;
    out.struct_size = offsetof(wavepick_draws, path);
    OK(wavepick_picker_sample(picker, WAVEPICK_F32, &buffers, &request, 1, 0, &out));
    CHECK(draws[0].token == 0 && path[0] == 1);
    wavepick_request_free(request);

    SIZED(wavepick_sampler_buffers, whole, .logits = HOST(even), .shape = {2, 5, 0});
    wavepick_draft sampled = {.tokens = guess, .count = 1, .probs = probs[0], .prob_count = 5};
    for (uint64_t seed = 0; seed < 8; seed++) {
        request = request_at(1, seed);
        OK(wavepick_picker_verify_drafts(picker, 0, &whole, &request, &sampled, 1, 0, &out));
        CHECK(out.count == 1 && draws[0].token == 1);
        wavepick_request_free(request);
    }
}

static void pages_on_host(const wavepick_picker* picker) {
    int32_t places[4];
    SIZED(wavepick_top_k_options, options, .k = 2, .paged = 1);
    SIZED(
        wavepick_top_k_buffers, buffers, .logits = HOST(scores), .shape = {2, 4, 0},
        .indices = HOST(places), .page_table = HOST(table), .table_shape = {2, 2, 0},
        .page_size = 2, .page_count = 8);
    FAILS(wavepick_picker_top_k(picker, 0, &options, &buffers), INVALID, "page_table is -1");
    buffers.table_map = HOST(table_map);
    OK(wavepick_picker_top_k(picker, WAVEPICK_F32, &options, &buffers));
    SAME(places, ((int32_t[]){15, 6, 14, 7}));

    options.struct_size = offsetof(wavepick_top_k_options, paged);
    FAILS(wavepick_picker_top_k(picker, 0, &options, &buffers), INVALID, "page_table is passed");
    buffers.struct_size = offsetof(wavepick_top_k_buffers, page_table);
    OK(wavepick_picker_top_k(picker, WAVEPICK_F32, &options, &buffers));
    SAME(places, ((int32_t[]){1, 2, 0, 3}));
}

void test_maps_on_host(const wavepick_picker* picker) {
    drafts_on_host(picker);
    pages_on_host(picker);
}

// Verifies one sequence in `rows` rows, at a few seeds, each of which must give these tokens and
// path.
static void verify_on_device(
    const Engine* engine, wavepick_sampler_options options, wavepick_sampler_buffers buffers,
    float temperature, size_t rows, const int32_t* tokens, const int32_t* expected_path) {
    int32_t slot_map[4] = {0}, path[4];
    wavepick_prepared* prepared;
    wavepick_slots* slots;
    wavepick_bound* bound;
    uint64_t results, scratch, offset;
    SIZED(wavepick_slot_capacity, capacity, .history = 0);
    options.promise_no_filters = options.verify = 1;
    OK(wavepick_prepare_sampler(
        engine->context, 0, (wavepick_shape){rows, 5, 0}, &options, &prepared));
    OK(wavepick_slots_create(engine->context, 1, &capacity, &slots));
    OK(wavepick_results_size(prepared, &results));
    OK(wavepick_scratch_size(prepared, &scratch));
    CHECK(!wavepick_results_offset(prepared, WAVEPICK_RESULT_PATHS, &offset) == !!options.trees);
    buffers.results = engine->upload(NULL, results),
    buffers.scratch = engine->upload(NULL, scratch);
    buffers.slot_map = UPLOAD(slot_map);
    OK(wavepick_bind_sampler(prepared, slots, &buffers, &bound));
    for (uint64_t seed = 0; seed < 8; seed++) {
        wavepick_request* request = request_at(temperature, seed);
        wavepick_draw draws[4];
        int32_t first;
        wavepick_buffer first_token = buffers.results;
        first_token.size = sizeof first;
        SIZED(wavepick_draws, out, .draws = draws, .capacity = 4, .path = path);
        OK(wavepick_slots_write(slots, 0, request));
        engine->record(bound);
        engine->download(first_token, &first);
        OK(wavepick_results_read(prepared, buffers.results, rows, &out));
        CHECK(first == tokens[0] && path[out.count - 1] == -1);
        for (size_t at = 0; at < out.count; at++) {
            CHECK(draws[at].token == tokens[at] && path[at] == expected_path[at]);
        }
        wavepick_request_free(request);
    }
    wavepick_bound_free(bound), wavepick_slots_free(slots), wavepick_prepared_free(prepared);
}

static void pages_on_device(const Engine* engine) {
    int32_t places[4];
    uint32_t status[2];
    wavepick_prepared* prepared;
    wavepick_bound* bound;
    SIZED(wavepick_top_k_options, options, .k = 2, .paged = 1);
    SIZED(
        wavepick_top_k_buffers, buffers, .logits = UPLOAD(scores), .shape = {2, 4, 0},
        .indices = engine->upload(NULL, sizeof places), .page_table = UPLOAD(table),
        .table_shape = {2, 2, 0}, .page_size = 2, .page_count = 8);
    OK(wavepick_prepare_top_k(engine->context, WAVEPICK_F32, buffers.shape, &options, &prepared));
    FAILS(wavepick_bind_top_k(prepared, &buffers, &bound), TOO_SHORT, "status holds 0");
    buffers.status = engine->upload(NULL, sizeof status);
    const int32_t expected[2][4] = {{15, 6, 10, -1}, {15, 6, 14, 7}};
    for (int has_map = 0; has_map < 2; has_map++) {
        if (has_map) buffers.table_map = UPLOAD(table_map);
        OK(wavepick_bind_top_k(prepared, &buffers, &bound));
        engine->record(bound);
        engine->download(buffers.indices, places), engine->download(buffers.status, status);
        SAME(places, expected[has_map]);
        CHECK(status[0] == 0 && status[1] == (has_map ? 0 : WAVEPICK_STATUS_BAD_MAP));
        wavepick_bound_free(bound);
    }
    wavepick_prepared_free(prepared);
}

void test_maps_on_device(const Engine* engine) {
    pages_on_device(engine);
    // The binding is the same code on both backends.
    if (!engine->compiles_quickly) return;
    SIZED(wavepick_sampler_options, for_trees, .row_map = 1, .token_map = 1, .trees = 1);
    SIZED(
        wavepick_sampler_buffers, mapped, .logits = UPLOAD(logits), .shape = {2, 2, 0},
        .row_map = UPLOAD(tree_rows), .batch_rows = 4, .token_map = UPLOAD(token_map),
        .vocabulary = 5, .drafts = UPLOAD(tree), .parents = UPLOAD(parents));
    verify_on_device(engine, for_trees, mapped, 0, 4, (int32_t[]){4, 1, 4}, (int32_t[]){1, 2, -1});

    SIZED(wavepick_sampler_options, rejecting, .draft_probs = 1);
    SIZED(
        wavepick_sampler_buffers, whole, .logits = UPLOAD(even), .shape = {2, 5, 0},
        .drafts = UPLOAD(guess), .draft_probs = UPLOAD(probs));
    verify_on_device(engine, rejecting, whole, 1, 2, (int32_t[]){1}, (int32_t[]){-1});
}
