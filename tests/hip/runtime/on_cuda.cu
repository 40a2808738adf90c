// A `libamdhip64` for tests, which forwards to CUDA and runs the kernels' own source on an NVIDIA
// card. It poses as a gfx1100, which also has 32 lanes, and ignores the code object that it is
// given. HIP numbers its statuses, flags and modes as CUDA does.

#include <cstdio>

#include <dlfcn.h>

#include "abi.h"

// CUDA has functions of its own by some of the same names.
namespace kernels {
#include "../../../hip/module.hip"
}

#define FORWARD(hip_name, parameters, call) \
    EXPORT int hip_name parameters { return call; }

EXPORT const char* hipGetErrorName(cudaError_t status) { return cudaGetErrorName(status); }

EXPORT int hipRuntimeGetVersion(int* version) {
    *version = RUNTIME_VERSION;
    return cudaSuccess;
}

EXPORT int hipGetDeviceProperties(Properties* properties, int device) {
    cudaDeviceProp own;
    if (cudaError_t status = cudaGetDeviceProperties(&own, device)) return status;
    *properties = {};
    std::snprintf(properties->name, 256, "%.200s, through CUDA", own.name);
    std::strcpy(properties->target, "gfx1100");
    properties->memory_bytes = own.totalGlobalMem;
    properties->pci_domain = own.pciDomainID;
    properties->pci_bus = own.pciBusID;
    properties->pci_device = own.pciDeviceID;
    return cudaSuccess;
}

EXPORT int hipDeviceGetAttribute(int* value, int attribute, int device) {
    if (attribute != ATTRIBUTE_INTEGRATED) return cudaErrorInvalidValue;
    return cudaDeviceGetAttribute(value, cudaDevAttrIntegrated, device);
}

EXPORT int hipModuleLoadData(const void** module, const void* image) {
    *module = image;
    return cudaSuccess;
}

// CUDA gives a launch more than 48 KiB of workgroup memory only on request.
EXPORT int hipModuleGetFunction(void** function, void*, const char* name) {
    *function = dlsym(RTLD_DEFAULT, name);
    if (!*function) return cudaErrorSymbolNotFound;
    cudaFuncAttributes attributes;
    if (cudaError_t status = cudaFuncGetAttributes(&attributes, *function)) return status;
    int room = (64 << 10) - attributes.sharedSizeBytes;
    return cudaFuncSetAttribute(*function, cudaFuncAttributeMaxDynamicSharedMemorySize, room);
}

EXPORT int hipModuleLaunchKernel(
    void* function, unsigned groups_x, unsigned groups_y, unsigned groups_z, unsigned threads_x,
    unsigned threads_y, unsigned threads_z, unsigned lds_bytes, cudaStream_t stream, void**,
    void** extra) {
    dim3 groups(groups_x, groups_y, groups_z), threads(threads_x, threads_y, threads_z);
    ArgumentBytes arguments(extra);
    return cudaLaunchKernel(function, groups, threads, &arguments.data, lds_bytes, stream);
}

FORWARD(hipGetLastError, (), cudaGetLastError())
FORWARD(hipGetDeviceCount, (int* count), cudaGetDeviceCount(count))
FORWARD(hipGetDevice, (int* device), cudaGetDevice(device))
FORWARD(hipSetDevice, (int device), cudaSetDevice(device))

FORWARD(hipMalloc, (void** address, size_t bytes), cudaMalloc(address, bytes))
FORWARD(hipFree, (void* address), cudaFree(address))
FORWARD(hipMemGetInfo, (size_t* free, size_t* total), cudaMemGetInfo(free, total))
FORWARD(
    hipMemsetD8Async, (void* to, unsigned char value, size_t bytes, cudaStream_t stream),
    cudaMemsetAsync(to, value, bytes, stream))
FORWARD(
    hipMemcpyHtoDAsync, (void* to, void* from, size_t bytes, cudaStream_t stream),
    cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream))
FORWARD(
    hipMemcpyDtoHAsync, (void* to, void* from, size_t bytes, cudaStream_t stream),
    cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream))
FORWARD(
    hipMemcpyDtoDAsync, (void* to, void* from, size_t bytes, cudaStream_t stream),
    cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream))

FORWARD(
    hipStreamCreateWithFlags, (cudaStream_t * stream, unsigned flags),
    cudaStreamCreateWithFlags(stream, flags))
FORWARD(
    hipThreadExchangeStreamCaptureMode, (cudaStreamCaptureMode * mode),
    cudaThreadExchangeStreamCaptureMode(mode))
FORWARD(hipStreamDestroy, (cudaStream_t stream), cudaStreamDestroy(stream))
FORWARD(hipStreamSynchronize, (cudaStream_t stream), cudaStreamSynchronize(stream))
FORWARD(
    hipStreamIsCapturing, (cudaStream_t stream, cudaStreamCaptureStatus* status),
    cudaStreamIsCapturing(stream, status))
FORWARD(
    hipStreamGetCaptureInfo,
    (cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id),
    cudaStreamGetCaptureInfo(stream, status, id))
FORWARD(
    hipStreamBeginCapture, (cudaStream_t stream, cudaStreamCaptureMode mode),
    cudaStreamBeginCapture(stream, mode))
FORWARD(
    hipStreamEndCapture, (cudaStream_t stream, cudaGraph_t* graph),
    cudaStreamEndCapture(stream, graph))

FORWARD(
    hipGraphInstantiate, (cudaGraphExec_t * executable, cudaGraph_t graph, void**, char*, size_t),
    cudaGraphInstantiateWithFlags(executable, graph, 0))
FORWARD(
    hipGraphLaunch, (cudaGraphExec_t executable, cudaStream_t stream),
    cudaGraphLaunch(executable, stream))
FORWARD(hipGraphDestroy, (cudaGraph_t graph), cudaGraphDestroy(graph))
FORWARD(hipGraphExecDestroy, (cudaGraphExec_t executable), cudaGraphExecDestroy(executable))

FORWARD(hipEventCreate, (cudaEvent_t * event), cudaEventCreate(event))
FORWARD(hipEventRecord, (cudaEvent_t event, cudaStream_t stream), cudaEventRecord(event, stream))
FORWARD(
    hipEventElapsedTime, (float* milliseconds, cudaEvent_t start, cudaEvent_t end),
    cudaEventElapsedTime(milliseconds, start, end))
FORWARD(hipEventDestroy, (cudaEvent_t event), cudaEventDestroy(event))
