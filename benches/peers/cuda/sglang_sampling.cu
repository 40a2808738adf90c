// SGLang's softmax and its unfiltered draw, which hold an f32 row in the registers of a cluster. So
// each is compiled for a length of row and a cluster: those that sglang.py lists. They need sm_90.

#include <algorithm>
#include <bit>
#include <sampling/softmax_sample.cuh>

#include "launch.h"
#include "library.h"

namespace {

namespace peer = sglang;

constexpr int CODEBOOK = 4096, VOCABULARY = 151936, DRAW_THREADS = 256;

constexpr int vectors(int columns, int threads = 1) {
    return (columns / peer::kSampleVecSize + threads - 1) / threads;
}

template <typename Params> struct Variant {
    int columns, blocks, threads;
    void (*kernel)(Params);
};

template <int COLUMNS, unsigned BLOCKS, int THREADS> Variant<peer::SoftmaxParams> softmax_for() {
    constexpr int HELD = vectors(COLUMNS, BLOCKS * THREADS);
    const auto kernel = peer::softmax_kernel<false, THREADS, HELD, std::bit_ceil(BLOCKS), float>;
    return {COLUMNS, BLOCKS, THREADS, kernel};
}

template <int BLOCKS> Variant<peer::SoftmaxSampleParams> draw_for() {
    constexpr int HELD = vectors(VOCABULARY, BLOCKS * DRAW_THREADS);
    // SGLang's tuning of how many vectors get their noise while the loads are under way.
    constexpr int EARLY = std::clamp(13 - HELD, 0, std::min(HELD - 1, 4));
    const auto kernel = peer::softmax_sample_kernel<false, DRAW_THREADS, HELD, EARLY, BLOCKS>;
    return {VOCABULARY, BLOCKS, DRAW_THREADS, kernel};
}

const Variant<peer::SoftmaxParams> SOFTMAXES[] = {softmax_for<CODEBOOK, 1, 256>(),
    softmax_for<CODEBOOK, 1, 512>(), softmax_for<CODEBOOK, 4, 256>(),
    softmax_for<VOCABULARY, 4, 512>(), softmax_for<VOCABULARY, 8, 256>(),
    softmax_for<VOCABULARY, 8, 512>(), softmax_for<VOCABULARY, 10, 512>(),
    softmax_for<VOCABULARY, 15, 256>(), softmax_for<VOCABULARY, 16, 512>()};
const Variant<peer::SoftmaxSampleParams> DRAWS[] = {draw_for<8>(), draw_for<13>(), draw_for<15>()};

cudaError_t launch_variant(
    const auto& variants, const auto& params, int rows, int columns, int blocks, int threads,
    cudaStream_t stream) {
    for (const auto& own : variants) {
        if (own.columns != columns || own.blocks != blocks || own.threads != threads) continue;
        const Grid grid{dim3(blocks, rows), unsigned(threads), dim3(blocks)};
        return launch(own.kernel, grid, stream, params);
    }
    return cudaErrorInvalidValue;
}

}  // namespace

EXPORT cudaError_t softmax(
    const float* logits, float* probabilities, int rows, int columns, int blocks, int threads,
    cudaStream_t stream) {
    const peer::SoftmaxParams params{.input = logits,
        .output = probabilities,
        .input_stride = columns,
        .output_stride = columns,
        .num_vecs = uint32_t(vectors(columns)),
        .rows_per_request = peer::device::math::fast_mod_div_u32_t(1)};
    return launch_variant(SOFTMAXES, params, rows, columns, blocks, threads, stream);
}

// The kernel always writes every probability. A row's `top_ks` above 1 asks for a draw from all.
EXPORT cudaError_t draw(
    const float* logits, float* probabilities, const int* top_ks, float* drawn_probabilities,
    int64_t* tokens, int rows, int columns, int blocks, int seed, cudaStream_t stream) {
    const peer::SoftmaxSampleParams params{.input = logits,
        .output = probabilities,
        .top_ks = top_ks,
        .topk_p = drawn_probabilities,
        .topk_index = tokens,
        .input_stride = columns,
        .output_stride = columns,
        .seed = uint64_t(seed),
        .num_vecs = uint32_t(vectors(columns))};
    return launch_variant(DRAWS, params, rows, columns, blocks, DRAW_THREADS, stream);
}
