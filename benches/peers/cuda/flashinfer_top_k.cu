// FlashInfer's two top-k algorithms on f32 rows: unordered, with any tie. `values` may be null.

// topk.cuh uses math.cuh without including it.
#include <flashinfer/math.cuh>
#include <flashinfer/topk.cuh>

#include "library.h"

namespace peer = flashinfer::sampling;

EXPORT cudaError_t filtered_top_k(
    float* logits, float* values, int* indices, int rows, int columns, int k, cudaStream_t stream) {
    if (k > int{peer::FILTERED_TOPK_MAX_K} || !peer::CanImplementFilteredTopK()) {
        return cudaErrorNotSupported;
    }
    return peer::FilteredTopK<float, int>(
        logits, indices, values, /*lengths=*/nullptr, rows, k, columns, /*deterministic=*/false,
        peer::TopKTieBreak::None, stream);
}

// `states` starts as zeros, and each call leaves it fit for the next.
EXPORT cudaError_t radix_top_k(
    float* logits, float* values, int* indices, peer::RadixRowState* states, int rows, int columns,
    int k, cudaStream_t stream) {
    return peer::RadixTopKMultiCTA<float, int>(
        logits, indices, values, /*top_k_arr=*/nullptr, rows, k, columns, states,
        /*deterministic=*/false, stream);
}

EXPORT cudaError_t mask_top_k(
    float* logits, float* masked, peer::RadixRowState* states, int rows, int columns, int k,
    cudaStream_t stream) {
    return peer::RadixTopKMaskLogitsMultiCTA<float, int>(
        logits, masked, /*top_k_arr=*/nullptr, rows, k, columns, states, stream);
}
