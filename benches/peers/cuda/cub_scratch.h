// CUB's two-step calls, on a scratch that the caller has already made.
#pragma once

#include <cuda_runtime.h>

template <typename Call> cudaError_t with_scratch(void* scratch, size_t bytes, Call call) {
    size_t needed = 0;
    if (const cudaError_t status = call(nullptr, needed)) return status;
    return needed <= bytes ? call(scratch, needed) : cudaErrorMemoryAllocation;
}
