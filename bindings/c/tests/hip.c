// An engine on HIP, and top-k in one call.

#include <hip/hip_runtime_api.h>

#include "check.h"

#define HIP(call) CHECK((call) == hipSuccess)

static hipStream_t stream;
static void* allocations[128];
static size_t allocated;

static wavepick_buffer upload(const void* bytes, size_t size) {
    CHECK(allocated < COUNT(allocations));
    void** pointer = &allocations[allocated++];
    HIP(hipMalloc(pointer, size));
    if (bytes) HIP(hipMemcpyHtoDAsync(*pointer, (void*)bytes, size, stream));
    HIP(hipStreamSynchronize(stream));
    return (wavepick_buffer){.pointer = *pointer, .size = size};
}

static void download(wavepick_buffer range, void* bytes) {
    HIP(hipMemcpyDtoHAsync(bytes, (void*)range.pointer, range.size, stream));
    HIP(hipStreamSynchronize(stream));
}

static void record(const wavepick_bound* bound) {
    FAILS(wavepick_record_vulkan(bound, stream, 0), INVALID, "bound is on HIP");
    OK(wavepick_record_hip(bound, stream));
}

static wavepick_slots* in_order(wavepick_slots* slots) {
    wavepick_slots* other;
    FAILS(wavepick_slots_recorded_in(slots, stream, &other), INVALID, "slots is on HIP");
    return slots;
}

static void done_with(wavepick_slots* slots) { (void)slots; }

static void one_call(const wavepick_picker* cpu) {
    static float logits[60000];
    int32_t indices[2][5], expected[2][5];
    fill_with_noise(logits, COUNT(logits));
    wavepick_buffer input = upload(logits, sizeof logits), output = upload(NULL, sizeof indices);
    int32_t* out = (int32_t*)output.pointer;
    SIZED(wavepick_top_k_options, options, .k = 5);
    for (size_t columns = 3; columns <= 30000; columns *= 10) {
        SIZED(
            wavepick_top_k_buffers, buffers, .logits = HOST(logits), .shape = {2, columns, 0},
            .indices = HOST(expected));
        OK(wavepick_picker_top_k(cpu, WAVEPICK_F32, &options, &buffers));
        OK(wavepick_hip_top_k(input.pointer, 2, columns, 5, out, stream));
        download(output, indices);
        SAME(indices, expected);

        OK(wavepick_picker_top_k(cpu, WAVEPICK_BF16, &options, &buffers));
        buffers.logits = input, buffers.indices = output;
        OK(wavepick_hip_top_k_with(WAVEPICK_BF16, &options, &buffers, stream));
        download(output, indices);
        SAME(indices, expected);
    }
    OK(wavepick_hip_top_k(NULL, 0, 100, 5, NULL, stream));
    FAILS(
        wavepick_hip_top_k(input.pointer, SIZE_MAX, SIZE_MAX, 5, out, stream), TOO_LARGE,
        "rows is");
    FAILS(wavepick_hip_top_k(input.pointer, 1, 4, SIZE_MAX, out, stream), TOO_LARGE, "k is");
    wavepick_hip_top_k_release();
}

void test_hip(const wavepick_picker* cpu) {
    Engine engine = {NULL, upload, download, record, in_order, done_with, 1, 1};
    HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    FAILS(wavepick_context_create_hip(99, stream, &engine.context), INVALID, "device is 99");
    OK(wavepick_context_create_hip(0, stream, &engine.context));
    test_engine(&engine, cpu);
    one_call(cpu);
    wavepick_context_free(engine.context);
    while (allocated > 0) HIP(hipFree(allocations[--allocated]));
    HIP(hipStreamDestroy(stream));
}
