// What the tests share: assertions, a few inputs, and an engine on each backend.
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <wavepick.h>

#define CHECK(holds) check((holds), __FILE__, __LINE__, #holds)
#define OK(call) CHECK((call) == WAVEPICK_OK)
// The call fails with this code, and a message that starts so.
#define FAILS(call, code, start) \
    CHECK( \
        (call) == WAVEPICK_ERROR_##code \
        && !strncmp(wavepick_error_message(), start, strlen(start)))
#define SAME(a, b) CHECK(sizeof a == sizeof b && !memcmp(a, b, sizeof a))
#define COUNT(array) (sizeof array / sizeof *array)
#define HOST(array) ((wavepick_buffer){.pointer = array, .size = sizeof array})
// Declares a struct that can grow.
#define SIZED(type, name, ...) type name = {.struct_size = sizeof(type), __VA_ARGS__}

void check(int holds, const char* file, int line, const char* text);
// From -4 to 4, and the same on every run.
void fill_with_noise(float* values, size_t count);
// Rows of one Q8_0 block, whose scale is 1/2 and whose weights are all one value.
void fill_with_blocks(unsigned char (*rows)[34], const int* values, size_t count);
wavepick_sampling settings_with_seed(uint64_t seed);
wavepick_request* request_for(const wavepick_sampling* settings);
// A request's next draws between two even tokens.
#define COINS 12
void draw_coins(const wavepick_picker* picker, wavepick_request* request, int32_t tokens[COINS]);

typedef struct {
    wavepick_context* context;
    // A new range that holds these bytes, or anything if they are null.
    wavepick_buffer (*upload)(const void* bytes, size_t size);
    // Waits for all that was recorded.
    void (*download)(wavepick_buffer range, void* bytes);
    void (*record)(const wavepick_bound* bound);
    // A handle whose writes come in order with what is recorded, and which `done_with` takes.
    wavepick_slots* (*in_order)(wavepick_slots* slots);
    void (*done_with)(wavepick_slots* in_order);
    int compiles_quickly;
    int has_matrices;
} Engine;

void test_host(const wavepick_picker* picker);
void test_bad_input(const wavepick_picker* picker);
void test_engine(const Engine* engine, const wavepick_picker* cpu);
void test_maps_on_host(const wavepick_picker* picker);
void test_maps_on_device(const Engine* engine);
void test_shards_on_host(const wavepick_picker* cpu);
void test_shards_on_device(const Engine* engine, const wavepick_picker* cpu);
void test_vulkan(const wavepick_picker* cpu);
void test_hip(const wavepick_picker* cpu);
