// CUB's argmax on f32 rows.

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include "cub_scratch.h"
#include "library.h"

// `starts` has one more entry than there are rows.
EXPORT cudaError_t segmented_argmax(
    const float* logits, const int* starts, cub::KeyValuePair<int, float>* best, void* scratch,
    int bytes, int rows, cudaStream_t stream) {
    return with_scratch(scratch, bytes, [&](void* space, size_t& size) {
        return cub::DeviceSegmentedReduce::ArgMax(
            space, size, logits, best, rows, starts, starts + 1, stream);
    });
}

EXPORT cudaError_t row_argmax(
    const float* logits, float* value, int* index, void* scratch, int bytes, int columns,
    cudaStream_t stream) {
    return with_scratch(scratch, bytes, [&](void* space, size_t& size) {
        return cub::DeviceReduce::ArgMax(space, size, logits, value, index, columns, stream);
    });
}
