// What each peer's shared object exports. Every other entry point returns a cudaError_t, and takes
// only pointers, ints and floats, with its stream last.
#pragma once

#include <cuda_runtime.h>

#define EXPORT extern "C" __attribute__((visibility("default")))

#define QUOTED(words) #words
#define TEXT(macro) QUOTED(macro)

// The build defines HEADERS as the package that the kernels come from.
EXPORT const char* origin() {
    return TEXT(HEADERS) " headers, nvcc " TEXT(__CUDACC_VER_MAJOR__) "." TEXT(
        __CUDACC_VER_MINOR__);
}

EXPORT const char* error_text(cudaError_t status) { return cudaGetErrorString(status); }
