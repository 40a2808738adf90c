// SGLang's argmax on f32 rows of whole vectors.

#include <sampling/argmax.cuh>

#include "launch.h"
#include "library.h"

namespace peer = sglang;

// `best` has a word for each row. It starts as zeros, and each call leaves it so.
EXPORT cudaError_t argmax(
    const float* logits, int* indices, peer::ArgMaxHandle* best, int rows, int columns, int cores,
    cudaStream_t stream) {
    constexpr int THREADS = peer::kArgMaxThreads, FINISHERS = 256;
    const auto scan = peer::argmax_kernel<float, int, false>;
    int resident = 0;
    const auto query = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, scan, THREADS, 0);
    if (query) return query;

    // As in SGLang's launcher, the rows are split until they fill the card once.
    const int vectors = columns * sizeof(float) / peer::device::kMaxVecBytes;
    const int parts = std::clamp(cores * resident / rows, 1, (vectors + THREADS - 1) / THREADS);
    const peer::ArgMaxParams params{
        logits, indices, best, columns, uint32_t(vectors), uint32_t(rows)};
    const cudaError_t status = launch(scan, {dim3(parts, rows), THREADS}, stream, params);
    if (status || parts == 1) return status;
    const Grid finishers{dim3((rows + FINISHERS - 1) / FINISHERS), FINISHERS};
    return launch(peer::argmax_finalize_kernel<int, false>, finishers, stream, params);
}
