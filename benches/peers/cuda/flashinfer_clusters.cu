// FlashInfer's top-k with a cluster of blocks for each f32 row. It needs sm_90.

#include <flashinfer/fast_topk_clusters_exact.cuh>

#include "library.h"

namespace peer = flashinfer::sampling;

// `values` may be null. `overflow` has four ints for each logit.
EXPORT cudaError_t clustered_top_k(
    const float* logits, float* values, int* indices, int* overflow, int rows, int columns, int k,
    int blocks_a_row, cudaStream_t stream) {
    // As in FlashInfer's wrapper, two blocks fit a multiprocessor with a kilobyte to spare each.
    const int fixed_bytes = peer::get_shared_mem_bytes(k, 0);
    const int candidate_bytes = peer::get_shared_mem_bytes(k, 1) - fixed_bytes;
    const int candidates = (peer::MAX_SMEM_CARVEOUT / 2 - 1024 - fixed_bytes) / candidate_bytes;
    peer::launch_fast_topk_clusters_exact<float, int>(
        logits, indices, values, columns, /*pre_hist=*/nullptr, overflow, columns / blocks_a_row,
        rows, columns, k, candidates, blocks_a_row, /*pdl_enabled=*/false, k, stream);
    return cudaGetLastError();
}
