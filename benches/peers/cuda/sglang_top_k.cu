// SGLang's top-k v2 on f32 rows of a multiple of 4 columns: unordered, with any tie.

// Its default, which is exact. Mode 0 may drop winners.
#define SGL_TOPK_MODE 1

#include <deepseek_v4/topk_v2.cuh>

#include "launch.h"
#include "library.h"

namespace {

namespace peer = sglang;

constexpr auto INDICES = peer::TopKMode::INDICES;

// `static_cluster_floor` stays 0, so that no row of a cluster kernel is left to one block.
peer::TopKPagedParams problem(
    const float* logits, const int* lengths, int* indices, int rows, int columns, int k) {
    peer::TopKPagedParams params{};
    params.scores = logits;
    params.seq_lens = lengths;
    params.page_indices = indices;
    params.batch_size = rows;
    params.score_stride = columns;
    params.out_stride = params.out_cols = params.topk = k;
    return params;
}

}  // namespace

EXPORT cudaError_t block_top_k(
    const float* logits, const int* lengths, int* indices, int rows, int columns, int k,
    cudaStream_t stream) {
    const auto kernel = columns <= peer::kReg2MaxSeqLen ? peer::topk_main_kernel<false, 0, INDICES>
        : columns <= peer::kReg4MaxSeqLen               ? peer::topk_main_kernel<false, 1, INDICES>
                                                        : peer::topk_main_kernel<false, 2, INDICES>;
    const auto params = problem(logits, lengths, indices, rows, columns, k);
    return launch(kernel, {dim3(rows), peer::kBlockSize}, stream, params);
}

EXPORT cudaError_t cluster_top_k(
    const float* logits, const int* lengths, int* indices, int rows, int columns, int k, int blocks,
    cudaStream_t stream) {
#if SUPPORT_CLUSTER
    if (blocks != 8 && blocks != 16) return cudaErrorInvalidValue;
    const auto kernel = blocks == 8 ? peer::topk_small_batch_cluster_kernel<false, INDICES, 8, 2>
                                    : peer::topk_small_batch_cluster_kernel<false, INDICES, 16, 1>;
    const int staging_bytes = peer::kMaxTopK * sizeof(int);
    const Grid grid{dim3(rows, blocks), peer::kBlockSize, dim3(1, blocks), staging_bytes};
    return launch(kernel, grid, stream, problem(logits, lengths, indices, rows, columns, k));
#else
    return cudaErrorNotSupported;
#endif
}

// `plan` gives every row to the pool, so SGLang's second launch, for the other rows, is left out.
EXPORT cudaError_t pool_top_k(
    const float* logits, const peer::PlanItem* plan, int* indices, int rows, int columns, int k,
    cudaStream_t stream) {
#if SUPPORT_CLUSTER
    auto params = problem(logits, /*lengths=*/nullptr, indices, rows, columns, k);
    params.metadata = plan;
    const Grid grid{dim3(peer::kNumPersistentClusters, 8), peer::kBlockSize, dim3(1, 8)};
    return launch(peer::topk_persistent_cluster_kernel<false, 8>, grid, stream, params);
#else
    return cudaErrorNotSupported;
#endif
}
