#include "check.h"

static int checks;

void check(int holds, const char* file, int line, const char* text) {
    checks++;
    if (holds) return;
    fprintf(stderr, "%s:%d: %s\nThe last error: %s\n", file, line, text, wavepick_error_message());
    abort();
}

void fill_with_noise(float* values, size_t count) {
    uint32_t state = 1;
    for (size_t place = 0; place < count; place++) {
        state = state * 1664525 + 1013904223;
        values[place] = (state >> 8) / 2097152.0f - 4;
    }
}

void fill_with_blocks(unsigned char (*rows)[34], const int* values, size_t count) {
    for (size_t row = 0; row < count; row++) {
        rows[row][0] = 0, rows[row][1] = 0x38;
        memset(rows[row] + 2, values[row], 32);
    }
}

wavepick_sampling settings_with_seed(uint64_t seed) {
    wavepick_sampling settings;
    OK(wavepick_sampling_defaults(&settings, sizeof settings));
    settings.seed = seed;
    return settings;
}

wavepick_request* request_for(const wavepick_sampling* settings) {
    wavepick_request* request;
    OK(wavepick_request_create(settings, &request));
    return request;
}

void draw_coins(const wavepick_picker* picker, wavepick_request* request, int32_t tokens[COINS]) {
    float even[2] = {0, 0};
    wavepick_draw draw;
    SIZED(wavepick_sampler_buffers, buffers, .logits = HOST(even), .shape = {1, 2, 0});
    SIZED(wavepick_draws, out, .draws = &draw, .capacity = 1);
    for (int step = 0; step < COINS; step++) {
        OK(wavepick_picker_sample(picker, WAVEPICK_F32, &buffers, &request, 1, 1, &out));
        tokens[step] = draw.token;
    }
}

// A released struct may only grow, and the library must go on taking this size.
static void test_sizes(void) {
    size_t sizes[] = {
        sizeof(wavepick_array),
        sizeof(wavepick_attention_buffers),
        sizeof(wavepick_buffer),
        sizeof(wavepick_draft),
        sizeof(wavepick_draw),
        sizeof(wavepick_draws),
        sizeof(wavepick_head_buffers),
        sizeof(wavepick_head_options),
        sizeof(wavepick_markov_buffers),
        sizeof(wavepick_progress),
        sizeof(wavepick_sampler_buffers),
        sizeof(wavepick_sampler_options),
        sizeof(wavepick_sampling),
        sizeof(wavepick_score_buffers),
        sizeof(wavepick_scoring),
        sizeof(wavepick_setting_arrays),
        sizeof(wavepick_slot_capacity),
        sizeof(wavepick_top_k_buffers),
        sizeof(wavepick_top_k_options),
        sizeof(wavepick_vulkan_handles),
    };
    size_t released[] = {
        72, 272, 32, 40, 32, 64, 112, 16, 264, 88, 520, 144, 328, 192, 32, 40, 40, 512, 88, 80};
    SAME(sizes, released);
}

int main(void) {
    wavepick_picker *cpu, *other;
    OK(wavepick_picker_open(WAVEPICK_BACKEND_CPU, &cpu));
    CHECK(!strcmp(wavepick_picker_device_name(cpu), "CPU (cpu)"));
    CHECK(wavepick_version()[0] == '0');
    test_sizes();
    test_host(cpu);
    test_bad_input(cpu);
    test_maps_on_host(cpu);
    test_shards_on_host(cpu);

    OK(wavepick_picker_open(WAVEPICK_BACKEND_HIP, &other));
    test_host(other);
    test_maps_on_host(other);
    wavepick_picker_free(other);
    size_t count = 0;
    for (; wavepick_device_name(count); count++) {
        if (!strstr(wavepick_device_name(count), "(vulkan)")) continue;
        OK(wavepick_picker_open_device(count, &other));
        CHECK(!strcmp(wavepick_picker_device_name(other), wavepick_device_name(count)));
        wavepick_picker_free(other);
    }
    FAILS(wavepick_picker_open_device(count, &other), INVALID, "number is");

    test_hip(cpu);
    test_vulkan(cpu);
    wavepick_picker_free(cpu);
    printf("%d checks passed\n", checks);
    return 0;
}
