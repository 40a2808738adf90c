// The end of `runtime.cpp`, by which it is a `libcuda` too. Its one card is HIP's first. It holds a
// launch to the facts in the kernel's PTX, and then runs the same kernel's code for that AMD card.
//
// As in CUDA, little works without a current context, and workgroup memory over 48 KiB is on
// request.
//
// WAVEPICK_TEST_CAPABILITY  is the card's compute capability
// WAVEPICK_TEST_PTX         names a folder that gets each module's text

#include <algorithm>
#include <atomic>
#include <fstream>
#include <regex>

#include <link.h>

namespace {

constexpr int NOT_STARTED = 3, INVALID_CONTEXT = 201, INVALID_PTX = 218;

std::atomic<bool> has_started;
char primary_context;
thread_local int pushed_contexts = 0;

struct PtxKernel {
    Function function;
    uint32_t most_threads, lds_bytes;
    std::atomic<uint32_t> most_dynamic_lds;
};

// A kernel's text is too long for std::regex to search, so this gives it a line at a time.
uint32_t sum_of(const std::string& text, const char* word, const char* pattern) {
    std::istringstream lines(text);
    uint32_t sum = 0;
    std::smatch found;
    for (std::string line; std::getline(lines, line);) {
        if (line.find(word) != line.npos && std::regex_search(line, found, std::regex(pattern))) {
            sum += std::stoul(found[1]);
        }
    }
    return sum;
}

// A program with the `cuda` feature also carries code objects, among its constants.
std::optional<CodeObject> code_object_beside(void* caller) {
    struct Search {
        uintptr_t caller;
        std::optional<CodeObject> found;
    } search = {uintptr_t(caller)};
    auto visit = [](dl_phdr_info* file, size_t, void* data) {
        auto& [caller, found] = *static_cast<Search*>(data);
        std::span segments(file->dlpi_phdr, file->dlpi_phnum);
        auto holds_caller = [&](auto& each) {
            return caller - file->dlpi_addr - each.p_vaddr < each.p_memsz;
        };
        if (!std::ranges::any_of(segments, holds_caller)) return 0;
        for (const auto& segment : segments) {
            if (segment.p_type != PT_LOAD || segment.p_flags & PF_W) continue;
            auto* first = reinterpret_cast<const char*>(file->dlpi_addr + segment.p_vaddr);
            std::string_view bytes(first, segment.p_filesz);
            for (size_t at = 0; (at = bytes.find(ELFMAG, at)) != bytes.npos; at++) {
                CodeObject code(first + at);
                if (code.is_for_amd() && code.fits(card().processor())) found = code;
            }
        }
        return 1;
    };
    dl_iterate_phdr(visit, &search);
    return search.found;
}

}  // namespace

#define IN_CONTEXT(name, parameters, call) \
    EXPORT int name parameters { return pushed_contexts > 0 ? call : INVALID_CONTEXT; }

EXPORT int cuInit(unsigned flags) {
    REQUIRE(flags == 0 && !cards().empty(), NO_DEVICE);
    has_started = true;
    return SUCCESS;
}

EXPORT int cuGetErrorName(int status, const char** name) {
    *name = status == OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : nullptr;
    return *name ? SUCCESS : INVALID_VALUE;
}

EXPORT int cuDriverGetVersion(int* version) { return *version = 12040, SUCCESS; }
EXPORT int cuDeviceGetCount(int* count) { return *count = 1, has_started ? SUCCESS : NOT_STARTED; }

// A handle is not the card's number.
constexpr int CUDA_DEVICE = 77;

EXPORT int cuDeviceGet(int* device, int number) {
    REQUIRE(has_started && number == 0, INVALID_DEVICE);
    *device = CUDA_DEVICE;
    return SUCCESS;
}

EXPORT int cuDeviceGetName(char* name, int room, int device) {
    REQUIRE(device == CUDA_DEVICE, INVALID_DEVICE);
    std::snprintf(name, room, "CUDA test driver");
    return SUCCESS;
}

EXPORT int cuDeviceTotalMem_v2(size_t* bytes, int device) {
    REQUIRE(device == CUDA_DEVICE, INVALID_DEVICE);
    *bytes = MEMORY_BYTES;
    return SUCCESS;
}

EXPORT int cuDeviceGetAttribute(int* value, int attribute, int device) {
    const char* asked = std::getenv("WAVEPICK_TEST_CAPABILITY");
    int capability = asked ? std::atoi(asked) : 90;
    const std::map<int, int> values = {
        {18, 0}, {33, 2}, {34, 3}, {50, 1}, {75, capability / 10}, {76, capability % 10}};
    REQUIRE(device == CUDA_DEVICE && values.count(attribute), INVALID_VALUE);
    *value = values.at(attribute);
    return SUCCESS;
}

EXPORT int cuDevicePrimaryCtxRetain(void** context, int device) {
    REQUIRE(device == CUDA_DEVICE, INVALID_DEVICE);
    *context = &primary_context;
    return SUCCESS;
}

EXPORT int cuCtxGetCurrent(void** context) {
    *context = pushed_contexts > 0 ? &primary_context : nullptr;
    return SUCCESS;
}

EXPORT int cuCtxPushCurrent_v2(void* context) {
    REQUIRE(context == &primary_context, INVALID_CONTEXT);
    pushed_contexts++;
    return SUCCESS;
}

IN_CONTEXT(
    cuCtxPopCurrent_v2, (void** context), (*context = &primary_context, pushed_contexts--, 0))

EXPORT int cuModuleLoadData(PtxKernel** module, const char* image) {
    REQUIRE(pushed_contexts > 0, INVALID_CONTEXT);
    std::string text = image, mark = "\n.visible .entry ";
    size_t entry = text.find(mark);
    REQUIRE(entry != text.npos && entry == text.rfind(mark), INVALID_PTX);
    size_t first = entry + mark.size();
    std::string name = text.substr(first, text.find('(', first) - first);
    if (const char* folder = std::getenv("WAVEPICK_TEST_PTX")) {
        std::ofstream(std::string(folder) + "/" + name + ".ptx") << text;
    }
    static std::optional<CodeObject> code = code_object_beside(__builtin_return_address(0));
    std::optional<Kernel> kernel = code ? code->kernel(name) : std::nullopt;
    REQUIRE(kernel, INVALID_PTX);
    std::string body = text.substr(entry, text.find("\n}", entry) - entry);
    uint32_t argument_bytes = sum_of(body, "_param_0[", R"(\.param .*\[(\d+)\])");
    REQUIRE(argument_bytes == kernel->argument_bytes, INVALID_PTX);
    uint32_t lds_bytes = sum_of(body, ".shared .align", R"(\[(\d+)\];)");
    uint32_t most_threads = sum_of(body, ".maxntid", R"(maxntid (\d+))");
    *module = new PtxKernel{{{}, *kernel}, most_threads, lds_bytes, (48 << 10) - lds_bytes};
    return SUCCESS;
}

EXPORT int cuModuleGetFunction(PtxKernel** function, PtxKernel* module, const char* name) {
    REQUIRE(pushed_contexts > 0 && module->function.kernel.launch.name == name, NOT_FOUND);
    *function = module;
    return SUCCESS;
}

EXPORT int cuFuncGetAttribute(int* value, int attribute, PtxKernel* kernel) {
    REQUIRE(pushed_contexts > 0 && attribute == 1, INVALID_VALUE);
    *value = kernel->lds_bytes;
    return SUCCESS;
}

EXPORT int cuFuncSetAttribute(PtxKernel* kernel, int attribute, int value) {
    REQUIRE(pushed_contexts > 0 && attribute == 8 && value >= 0, INVALID_VALUE);
    kernel->most_dynamic_lds = value;
    return SUCCESS;
}

EXPORT int cuLaunchKernel(
    PtxKernel* kernel, unsigned groups_x, unsigned groups_y, unsigned groups_z, unsigned threads,
    unsigned threads_y, unsigned threads_z, unsigned lds_bytes, Stream* stream, void** params,
    void** extra) {
    REQUIRE(pushed_contexts > 0, INVALID_CONTEXT);
    REQUIRE(params && !extra && threads <= kernel->most_threads, INVALID_VALUE);
    REQUIRE(lds_bytes <= kernel->most_dynamic_lds, INVALID_VALUE);
    size_t size = kernel->function.kernel.argument_bytes;
    void* as_in_hip[] = {(void*)1, params[0], (void*)2, &size, (void*)3};
    return hipModuleLaunchKernel(
        &kernel->function, groups_x, groups_y, groups_z, threads, threads_y, threads_z, lds_bytes,
        stream, nullptr, as_in_hip);
}

using Event = Clock::time_point;

IN_CONTEXT(cuMemAlloc_v2, (void** at, size_t bytes), (bytes ? hipMalloc(at, bytes) : INVALID_VALUE))
IN_CONTEXT(cuMemFree_v2, (void* at), (at ? hipFree(at) : INVALID_VALUE))
IN_CONTEXT(
    cuMemsetD8Async, (void* to, unsigned char value, size_t bytes, Stream* on),
    hipMemsetD8Async(to, value, bytes, on))
IN_CONTEXT(
    cuMemcpyHtoDAsync_v2, (void* to, void* from, size_t bytes, Stream* on),
    hipMemcpyHtoDAsync(to, from, bytes, on))
IN_CONTEXT(
    cuMemcpyDtoHAsync_v2, (void* to, void* from, size_t bytes, Stream* on),
    hipMemcpyDtoHAsync(to, from, bytes, on))
IN_CONTEXT(
    cuMemcpyDtoDAsync_v2, (void* to, void* from, size_t bytes, Stream* on),
    hipMemcpyDtoDAsync(to, from, bytes, on))
IN_CONTEXT(cuStreamCreate, (Stream * *out, unsigned flags), hipStreamCreateWithFlags(out, flags))
IN_CONTEXT(cuStreamDestroy_v2, (Stream * stream), hipStreamDestroy(stream))
IN_CONTEXT(cuStreamSynchronize, (Stream * stream), hipStreamSynchronize(stream))
IN_CONTEXT(
    cuStreamIsCapturing, (Stream * stream, int* status), hipStreamIsCapturing(stream, status))
IN_CONTEXT(cuThreadExchangeStreamCaptureMode, (int* mode), hipThreadExchangeStreamCaptureMode(mode))
IN_CONTEXT(
    cuStreamBeginCapture_v2, (Stream * stream, int mode), hipStreamBeginCapture(stream, mode))
IN_CONTEXT(cuStreamEndCapture, (Stream * stream, Work** graph), hipStreamEndCapture(stream, graph))
IN_CONTEXT(
    cuGraphInstantiate_v2, (Work * *out, Work* graph, void**, char*, size_t),
    hipGraphInstantiate(out, graph, nullptr, nullptr, 0))
IN_CONTEXT(cuGraphLaunch, (Work * executable, Stream* stream), hipGraphLaunch(executable, stream))
IN_CONTEXT(cuGraphDestroy, (Work * graph), hipGraphDestroy(graph))
IN_CONTEXT(cuGraphExecDestroy, (Work * executable), hipGraphExecDestroy(executable))
IN_CONTEXT(cuEventCreate, (Event * *event, unsigned flags), hipEventCreateWithFlags(event, flags))
IN_CONTEXT(cuEventRecord, (Event * event, Stream* stream), hipEventRecord(event, stream))
IN_CONTEXT(
    cuEventElapsedTime, (float* time, Event* start, Event* end),
    hipEventElapsedTime(time, start, end))
IN_CONTEXT(cuEventDestroy_v2, (Event * event), hipEventDestroy(event))
