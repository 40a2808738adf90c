// A vocabulary of five tokens on two shards: on the host and on a device.

#include "check.h"

// The second shard's last column is padding.
static const float whole[] = {0.5f, 3, -1, 2, 2.5f}, parts[2][3] = {{0.5f, 3, -1}, {2, 2.5f, 99}};
#define STEPS 6

static wavepick_shard shard_of(size_t rank, uint32_t exchange) {
    return (wavepick_shard){3 * rank, 5, 2, .exchange = exchange};
}

// Its penalty holds the shards to having the same history.
static wavepick_request* nucleus(uint64_t seed) {
    wavepick_sampling settings = settings_with_seed(seed);
    settings.top_p = 0.9f, settings.frequency_penalty = 0.7f;
    return request_for(&settings);
}

static void unsplit_tokens(const wavepick_picker* cpu, int32_t tokens[STEPS]) {
    wavepick_request* request = nucleus(7);
    wavepick_draw draw;
    SIZED(wavepick_draws, out, .draws = &draw, .capacity = 1);
    SIZED(wavepick_sampler_buffers, buffers, .logits = HOST(whole), .shape = {1, 5, 0});
    for (int step = 0; step < STEPS; step++) {
        OK(wavepick_picker_sample(cpu, WAVEPICK_F32, &buffers, &request, 1, 1, &out));
        tokens[step] = draw.token;
    }
    buffers.gathered = HOST(whole);
    FAILS(
        wavepick_picker_sample(cpu, 0, &buffers, &request, 1, 1, &out), INVALID,
        "gathered is passed");
    wavepick_request_free(request);
}

static wavepick_buffer part_of(const void* all, uint64_t size, size_t first, size_t count) {
    return (wavepick_buffer){.pointer = all, .offset = first * size, .size = count * size};
}

static void top_k_on_host(const wavepick_picker* cpu) {
    uint32_t all[256];
    int32_t indices[2];
    uint64_t size;
    SIZED(wavepick_top_k_options, options, .k = 2);
    SIZED(wavepick_top_k_buffers, buffers, .shape = {1, 3, 0}, .indices = HOST(indices));
    for (size_t rank = 0; rank < 2; rank++) {
        options.shard = shard_of(rank, 0), buffers.logits = HOST(parts[rank]);
        OK(wavepick_shard_top_k(WAVEPICK_F32, &options, &buffers, &size));
        buffers.record = part_of(all, size, rank, 1);
        OK(wavepick_shard_top_k(WAVEPICK_F32, &options, &buffers, NULL));
        buffers.record = (wavepick_buffer){0};
    }
    FAILS(wavepick_shard_top_k(0, &options, &buffers, NULL), TOO_SHORT, "record holds 0");
    FAILS(wavepick_picker_top_k(cpu, 0, &options, &buffers), INVALID, "shard is set");
    buffers.gathered = part_of(all, size, 0, 2);
    OK(wavepick_shard_top_k(WAVEPICK_F32, &options, &buffers, NULL));
    SAME(indices, ((int32_t[]){1, 4}));
    memcpy(all, all + size / 4, size);
    FAILS(
        wavepick_shard_top_k(0, &options, &buffers, NULL), INVALID, "shards is a list with a gap");
}

// Every step of both shards, with two gathers. It leaves the second shard's draws.
static void exchange_on_host(
    wavepick_request** requests, const wavepick_draft* draft, wavepick_draws* out) {
    static uint32_t rounds[2][8192];
    const int32_t same_row[] = {0, 0};
    uint64_t size = sizeof rounds[0] / 2;
    for (int round = 0; round < 3; round++) {
        for (size_t rank = 0; rank < 2; rank++) {
            SIZED(
                wavepick_sampler_buffers, buffers, .logits = HOST(parts[rank]), .shape = {1, 3, 0});
            if (draft) buffers.row_map = HOST(same_row), buffers.batch_rows = 2;
            if (round < 2) buffers.record = part_of(rounds[round], size, rank, 1);
            if (round > 0) buffers.gathered = part_of(rounds[round - 1], size, 0, 2);
            wavepick_shard shard = shard_of(rank, WAVEPICK_EXCHANGE_MASSES);
            OK(wavepick_shard_sample(shard, 0, &buffers, requests + rank, draft, 1, 1, &size, out));
        }
    }
}

void test_shards_on_host(const wavepick_picker* cpu) {
    top_k_on_host(cpu);
    int32_t expected[STEPS];
    uint32_t exchange;
    unsplit_tokens(cpu, expected);
    wavepick_request* requests[] = {nucleus(7), nucleus(7)};
    OK(wavepick_least_exchange(requests[0], 5, 0, &exchange));
    CHECK(exchange == WAVEPICK_EXCHANGE_MASSES);
    wavepick_draw draws[2];
    SIZED(wavepick_draws, out, .draws = draws, .capacity = 2);
    exchange_on_host(requests, &(wavepick_draft){.tokens = expected, .count = 1}, &out);
    CHECK(out.count == 2 && draws[0].accepted == 1 && draws[1].token == expected[1]);
    for (int step = 2; step < STEPS; step++) {
        exchange_on_host(requests, NULL, &out);
        CHECK(draws[0].token == expected[step]);
    }
    SIZED(wavepick_sampler_buffers, buffers, .logits = HOST(parts[0]), .shape = {1, 3, 0});
    FAILS(
        wavepick_shard_sample(shard_of(0, 0), 0, &buffers, requests, NULL, 1, 0, NULL, NULL),
        INVALID, "exchange is candidates");
    FAILS(
        wavepick_shard_sample(shard_of(0, 3), 0, &buffers, requests, NULL, 1, 0, NULL, NULL),
        INVALID, "exchange is 3");
    wavepick_request_free(requests[0]), wavepick_request_free(requests[1]);
}

// The engine's collective.
static wavepick_buffer gather(const Engine* engine, const wavepick_buffer records[2]) {
    static char all[8192];
    engine->download(records[0], all), engine->download(records[1], all + records[0].size);
    return engine->upload(all, 2 * records[0].size);
}

static void run(const Engine* engine, wavepick_bound* bound, wavepick_buffer output, void* bytes) {
    engine->record(bound);
    engine->download(output, bytes);
    wavepick_bound_free(bound);
}

static void top_k_on_device(const Engine* engine) {
    int32_t indices[2];
    uint32_t status, all[256];
    uint64_t size;
    wavepick_prepared* prepared = NULL;
    wavepick_bound* bound;
    SIZED(
        wavepick_top_k_buffers, buffers, .shape = {1, 3, 0},
        .indices = engine->upload(NULL, sizeof indices), .status = engine->upload(NULL, 4));
    for (size_t rank = 0; rank < 2; rank++) {
        SIZED(wavepick_top_k_options, options, .k = 2, .shard = shard_of(rank, 0));
        wavepick_prepared_free(prepared);
        OK(wavepick_prepare_top_k(engine->context, 0, buffers.shape, &options, &prepared));
        OK(wavepick_shard_record_size(prepared, 1, &size));
        buffers.logits = engine->upload(parts[rank], sizeof parts[rank]);
        buffers.record = engine->upload(NULL, size);
        OK(wavepick_bind_top_k(prepared, &buffers, &bound));
        run(engine, bound, buffers.record, all + rank * size / 4);
    }
    buffers.gathered = buffers.record;
    FAILS(wavepick_bind_top_k(prepared, &buffers, &bound), INVALID, "record is passed");
    buffers.record = (wavepick_buffer){0};
    FAILS(wavepick_bind_top_k(prepared, &buffers, &bound), TOO_SHORT, "gathered holds");
    const int32_t expected[2][2] = {{1, 4}, {-1, -1}};
    for (int overlaps = 0; overlaps < 2; overlaps++) {
        if (overlaps) memcpy(all, all + size / 4, size);
        buffers.gathered = engine->upload(all, 2 * size);
        OK(wavepick_bind_top_k(prepared, &buffers, &bound));
        run(engine, bound, buffers.indices, indices), engine->download(buffers.status, &status);
        SAME(indices, expected[overlaps]);
        CHECK(status == (overlaps ? WAVEPICK_STATUS_BAD_SHARDS : 0));
    }
    wavepick_prepared_free(prepared);
}

void test_shards_on_device(const Engine* engine, const wavepick_picker* cpu) {
    top_k_on_device(engine);
    // The binding is the same code on both backends.
    if (!engine->compiles_quickly) return;
    int32_t expected[STEPS];
    unsplit_tokens(cpu, expected);
    wavepick_prepared* prepared[2];
    wavepick_slots* slots[2];
    wavepick_sampler_buffers buffers[2];
    wavepick_buffer records[2], gathered, none = {0};
    wavepick_request* request = nucleus(7);
    SIZED(wavepick_slot_capacity, capacity, .history = STEPS);
    for (size_t rank = 0; rank < 2; rank++) {
        uint64_t results, scratch, record;
        SIZED(
            wavepick_sampler_options, options, .stages_for = request,
            .shard = shard_of(rank, WAVEPICK_EXCHANGE_MASSES));
        wavepick_shape shape = {1, 3, 0};
        OK(wavepick_prepare_sampler(engine->context, 0, shape, &options, prepared + rank));
        OK(wavepick_slots_create(engine->context, 1, &capacity, slots + rank));
        OK(wavepick_slots_write(slots[rank], 0, request));
        OK(wavepick_results_size(prepared[rank], &results));
        OK(wavepick_scratch_size(prepared[rank], &scratch));
        OK(wavepick_shard_record_size(prepared[rank], 1, &record));
        SIZED(
            wavepick_sampler_buffers, own, .logits = engine->upload(parts[rank], sizeof parts[0]),
            .shape = shape, .results = engine->upload(NULL, results),
            .scratch = engine->upload(NULL, scratch));
        buffers[rank] = own, records[rank] = engine->upload(NULL, record);
    }
    for (int turn = 0; turn < 3 * 3; turn++) {
        int step = turn / 3, round = turn % 3;
        gathered = round ? gather(engine, records) : none;
        for (size_t rank = 0; rank < 2; rank++) {
            static char record[4096];
            wavepick_bound* bound;
            wavepick_draw draw;
            SIZED(wavepick_draws, out, .draws = &draw, .capacity = 1);
            buffers[rank].record = round < 2 ? records[rank] : none;
            buffers[rank].gathered = gathered;
            OK(wavepick_bind_sampler(prepared[rank], slots[rank], buffers + rank, &bound));
            run(engine, bound, records[rank], record);
            if (round < 2) continue;
            OK(wavepick_results_read(prepared[rank], buffers[rank].results, 1, &out));
            CHECK(draw.token == expected[step]);
        }
    }
    for (size_t rank = 0; rank < 2; rank++) {
        wavepick_slots_free(slots[rank]), wavepick_prepared_free(prepared[rank]);
    }
    wavepick_request_free(request);
}
