// CUB's top-k on f32 rows: unordered, with any tie.

// Long rows need sm_90. An older card gets cudaErrorNotSupported for those, and runs the rest.
#define CUB_DISABLE_TOPK_UNSUPPORTED_ARCH_ASSERT

#include <cub/device/device_batched_topk.cuh>
#include <cub/device/device_topk.cuh>
#include <cuda/argument>
#include <cuda/iterator>

#include "cub_scratch.h"
#include "library.h"

namespace {

namespace execution = cuda::execution;

auto loosest(cudaStream_t stream) {
    const auto requirements = execution::require(
        execution::determinism::not_guaranteed, execution::tie_break::unspecified,
        execution::output_ordering::unsorted);
    return cuda::std::execution::env{cuda::stream_ref{stream}, requirements};
}

template <typename T> auto rows_of(T* first, int64_t width) {
    return cuda::make_strided_iterator(cuda::make_counting_iterator(first), width);
}

// CUB chooses its kernel by the longest row that the types allow, not by the rows that it gets.
template <int64_t LONGEST>
cudaError_t batched(
    const float* logits, float* values, int* indices, void* scratch, int bytes, int64_t rows,
    int columns, int k, cudaStream_t stream) {
    const auto bounded = [](int64_t count) {
        return cuda::args::immediate{count, cuda::args::bounds<int64_t{1}, LONGEST>()};
    };
    const auto places = cuda::make_constant_iterator(cuda::make_counting_iterator(0));
    return with_scratch(scratch, bytes, [&](void* space, size_t& size) {
        return cub::DeviceBatchedTopK::MaxPairs(
            space, size, rows_of(logits, columns), rows_of(values, k), places, rows_of(indices, k),
            bounded(columns), bounded(k), cuda::args::immediate{rows}, loosest(stream));
    });
}

}  // namespace

EXPORT cudaError_t batched_top_k(
    const float* logits, float* values, int* indices, void* scratch, int bytes, int rows,
    int columns, int k, int longest, cudaStream_t stream) {
    const auto call = longest == 256 ? batched<256>
        : longest == 4096            ? batched<4096>
        : longest == 1 << 21         ? batched<1 << 21>
                                     : nullptr;
    if (!call || columns > longest) return cudaErrorInvalidValue;
    return call(logits, values, indices, scratch, bytes, rows, columns, k, stream);
}

EXPORT cudaError_t row_top_k(
    const float* logits, float* values, int* indices, void* scratch, int bytes, int columns, int k,
    cudaStream_t stream) {
    return with_scratch(scratch, bytes, [&](void* space, size_t& size) {
        return cub::DeviceTopK::MaxPairs(
            space, size, logits, values, cuda::make_counting_iterator(0), indices, columns, k,
            loosest(stream));
    });
}
