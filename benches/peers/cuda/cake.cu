// FlashInfer's cake_sampling on f32 rows: a top-k, and in the same kernel a draw for k up to 64. It
// counts a negative value as 0, and needs sm_90.

// cake_source.py writes this: the chosen kernels, and a row of CAKE_VARIANTS for each.
#include "cake_kernels.cuh"
#include "launch.h"
#include "library.h"

namespace {

template <typename Kernel> struct Variant {
    Kernel* kernel;
    unsigned blocks, threads;
    int shared_bytes;
};

const Variant<decltype(kernel_cake_radix_topk_c1_e4)> VARIANTS[] = {CAKE_VARIANTS};
constexpr int FOR_ALL_ROWS = 1, DRAW_FLAG = 1;

}  // namespace

// `values` and `indices` have 1,024 places for each row. With null `tokens`, it only selects.
EXPORT cudaError_t select_and_draw(
    float* input, float* values, int* indices, int* counts, int* tokens, int variant, int rows,
    int columns, int k, float top_p, int seed, cudaStream_t stream) {
    const auto& own = VARIANTS[variant];
    const Grid grid{dim3(rows * own.blocks), own.threads, 1, own.shared_bytes};
    // As in FlashInfer's wrapper, the arrays that these settings leave unused point at other ones.
    return launch(
        own.kernel, grid, stream, input, /*topk_arr=*/counts, values, indices, counts, columns, k,
        FOR_ALL_ROWS, /*topp_arr=*/values, tokens ? tokens : counts, /*out_renorm=*/values, top_p,
        FOR_ALL_ROWS, /*seed_lo=*/seed, /*seed_hi=*/0, /*offset_lo=*/0, /*offset_hi=*/0,
        /*emit_renorm=*/0, tokens ? DRAW_FLAG : 0);
}
