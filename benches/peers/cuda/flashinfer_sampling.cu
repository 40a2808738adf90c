// FlashInfer's softmax and samplers on f32 rows, without its promise of a repeatable sum.

#include <flashinfer/sampling.cuh>

#include "library.h"

namespace peer = flashinfer::sampling;

EXPORT cudaError_t softmax(
    float* logits, float* probabilities, int rows, int columns, cudaStream_t stream) {
    return peer::OnlineSoftmax<float>(
        logits, probabilities, rows, columns,
        /*temperature_arr=*/nullptr, 1.0f, /*workspace_buffer=*/nullptr, 0, /*enable_pdl=*/false,
        stream);
}

EXPORT cudaError_t draw_from_logits(
    float* logits, int64_t* tokens, int rows, int columns, int seed, cudaStream_t stream) {
    return peer::SamplingFromLogits<float, int64_t>(
        logits, tokens, /*indices=*/nullptr, rows, columns,
        /*deterministic=*/false, /*seed_arr=*/nullptr, seed, /*offset_arr=*/nullptr, 0, stream);
}

EXPORT cudaError_t draw(
    float* probabilities, int64_t* tokens, bool* valid, int rows, int columns, float top_p,
    int seed, cudaStream_t stream) {
    if (top_p == 1.0f) {
        return peer::SamplingFromProb<float, int64_t>(
            probabilities, tokens, valid, /*indices=*/nullptr, rows, columns,
            /*deterministic=*/false, /*seed_arr=*/nullptr, seed,
            /*offset_arr=*/nullptr, 0, stream);
    }
    return peer::TopPSamplingFromProb<float, int64_t>(
        probabilities, tokens, valid, /*indices=*/nullptr,
        /*top_p_arr=*/nullptr, rows, top_p, columns, /*deterministic=*/false, /*seed_arr=*/nullptr,
        seed, /*offset_arr=*/nullptr, 0, stream);
}
