// Launches a peer's kernel, never with programmatic dependent launch.
#pragma once

#include <cuda_runtime.h>

// A kernel that was compiled for one size of cluster has that size, with `cluster` left at 1.
struct Grid {
    dim3 blocks;
    unsigned threads;
    dim3 cluster = 1;
    int shared_bytes = 0;
};

template <typename... Parameters, typename... Arguments>
cudaError_t launch(
    void (*kernel)(Parameters...), Grid grid, cudaStream_t stream, Arguments... arguments) {
    const unsigned cluster_blocks = grid.cluster.x * grid.cluster.y;
    if (cluster_blocks > 8) {
        const auto wide = cudaFuncAttributeNonPortableClusterSizeAllowed;
        if (const cudaError_t status = cudaFuncSetAttribute(kernel, wide, 1)) return status;
    }
    if (const int bytes = grid.shared_bytes) {
        const auto limit = cudaFuncAttributeMaxDynamicSharedMemorySize;
        if (const cudaError_t status = cudaFuncSetAttribute(kernel, limit, bytes)) return status;
    }
    cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {grid.cluster.x, grid.cluster.y, 1};
    cudaLaunchConfig_t config{grid.blocks, grid.threads, size_t(grid.shared_bytes), stream};
    config.attrs = &cluster;
    config.numAttrs = cluster_blocks > 1;
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}
