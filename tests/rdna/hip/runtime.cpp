// A `libamdhip64` for tests, which runs the kernels' machine code on the interpreter.
//
// It is as late and as strict as HIP allows: a stream does nothing until something waits for it,
// fresh memory is garbage, and handles work only while their own device is current.
//
// WAVEPICK_TEST_CARDS      lists the cards' targets
// WAVEPICK_TEST_VERSION    is the runtime's version number
// WAVEPICK_TEST_FAIL       as CALL=STATUS, fails a call
// WAVEPICK_TEST_CODE       names a folder whose TARGET.hsaco takes the place of the caller's
// WAVEPICK_TEST_SHARED     lets kernels reach the host's memory

#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <sstream>
#include <thread>
#include <utility>

#include "abi.h"
#include "code_object.h"

namespace {

enum Status : int {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_IMAGE = 200,
    NO_BINARY = 209,
    INVALID_HANDLE = 400,
    ILLEGAL_STATE = 401,
    NOT_FOUND = 500,
    CAPTURE_UNSUPPORTED = 900,
    CAPTURE_INVALIDATED = 901,
};

using Work = std::vector<std::function<void()>>;
using Clock = std::chrono::steady_clock;

thread_local int current_device = 0;
thread_local int last_error = SUCCESS;

// A capture is ruined when its thread allocates, frees or waits, unless its mode is relaxed.
constexpr int RELAXED = 2;
thread_local struct {
    int mode = 0;
    bool is_on = false, is_ruined = false;

    bool allows_waiting() {
        is_ruined |= is_on && mode != RELAXED;
        return !is_ruined;
    }
} capture;

struct OnDevice {
    int device = current_device;
    bool is_current() const { return device == current_device; }
};

struct Stream : OnDevice {
    std::mutex mutex;
    Work queued;
    std::unique_ptr<Work> captured;
    uint64_t captures = 0;

    Status enqueue(std::function<void()> work) {
        if (!is_current()) return INVALID_HANDLE;
        std::lock_guard lock(mutex);
        (captured ? *captured : queued).push_back(std::move(work));
        return SUCCESS;
    }

    void finish() {
        std::lock_guard lock(mutex);
        for (auto& work : std::exchange(queued, {})) work();
    }
};

struct Function : OnDevice {
    Kernel kernel;
};

struct Module : OnDevice {
    CodeObject code;
    std::map<std::string, Function> functions;
};

constexpr size_t MEMORY_BYTES = size_t(8) << 30;

struct Card {
    std::string target;
    Stream default_stream;
    rdna::Memory memory;
    // Guards the streams, and the functions of its modules.
    std::recursive_mutex mutex;
    std::list<Stream> streams;

    std::string processor() const { return target.substr(0, target.find(':')); }
    uint32_t lanes() const { return target.rfind("gfx9", 0) == 0 ? 64 : 32; }

    void finish() {
        std::lock_guard lock(mutex);
        default_stream.finish();
        for (Stream& stream : streams) stream.finish();
    }

    bool holds(void* address, size_t bytes) const {
        return memory.find(uintptr_t(address), bytes).has_value();
    }
};

std::vector<Card*>& cards() {
    static auto& all = *[] {
        const char* listed = std::getenv("WAVEPICK_TEST_CARDS");
        std::istringstream targets(listed ? listed : "gfx1100,gfx942:sramecc+:xnack-");
        auto* found = new std::vector<Card*>;
        for (std::string target; std::getline(targets, target, ',');) {
            found->push_back(new Card{target});
            found->back()->default_stream.device = found->size() - 1;
            found->back()->memory.is_shared = std::getenv("WAVEPICK_TEST_SHARED");
        }
        return found;
    }();
    return all;
}

Card& card() { return *cards()[current_device]; }
Stream& or_default(Stream* stream) { return stream ? *stream : card().default_stream; }
bool is_card(int device) { return size_t(device) < cards().size(); }

int injected(const char* call) {
    static const char* asked = std::getenv("WAVEPICK_TEST_FAIL");
    size_t length = std::strlen(call);
    bool matches = asked && std::strncmp(asked, call, length) == 0 && asked[length] == '=';
    return matches ? std::atoi(asked + length + 1) : 0;
}

}  // namespace

#define REQUIRE(condition, status) \
    if (int failure = injected(__func__)) return last_error = failure; \
    if (!(condition)) return last_error = status

#define ALWAYS REQUIRE(true, SUCCESS)

EXPORT const char* hipGetErrorName(int status) {
    static const std::map<int, const char*> names = {
        {INVALID_VALUE, "hipErrorInvalidValue"},
        {OUT_OF_MEMORY, "hipErrorOutOfMemory"},
        {NO_DEVICE, "hipErrorNoDevice"},
        {INVALID_DEVICE, "hipErrorInvalidDevice"},
        {INVALID_IMAGE, "hipErrorInvalidImage"},
        {NO_BINARY, "hipErrorNoBinaryForGpu"},
        {INVALID_HANDLE, "hipErrorInvalidHandle"},
        {ILLEGAL_STATE, "hipErrorIllegalState"},
        {NOT_FOUND, "hipErrorNotFound"},
        {CAPTURE_UNSUPPORTED, "hipErrorStreamCaptureUnsupported"},
    };
    return names.count(status) ? names.at(status) : "hipErrorUnknown";
}

EXPORT int hipGetLastError() { return std::exchange(last_error, SUCCESS); }

// Devices

EXPORT int hipRuntimeGetVersion(int* version) {
    ALWAYS;
    const char* asked = std::getenv("WAVEPICK_TEST_VERSION");
    *version = asked ? std::atoi(asked) : RUNTIME_VERSION;
    return SUCCESS;
}

EXPORT int hipGetDeviceCount(int* count) {
    REQUIRE(!cards().empty(), NO_DEVICE);
    *count = cards().size();
    return SUCCESS;
}

EXPORT int hipGetDeviceProperties(Properties* properties, int device) {
    REQUIRE(is_card(device), INVALID_DEVICE);
    *properties = {};
    const Card& asked = *cards()[device];
    std::snprintf(properties->name, 256, "HIP test runtime, %u lanes", asked.lanes());
    std::snprintf(properties->target, 256, "%s", asked.target.c_str());
    properties->memory_bytes = MEMORY_BYTES;
    properties->pci_domain = 0xFFFF;
    properties->pci_bus = device;
    return SUCCESS;
}

EXPORT int hipDeviceGetAttribute(int* value, int attribute, int device) {
    REQUIRE(is_card(device) && attribute == ATTRIBUTE_INTEGRATED, INVALID_VALUE);
    *value = cards()[device]->target.rfind("gfx115", 0) == 0;
    return SUCCESS;
}

EXPORT int hipGetDevice(int* device) {
    REQUIRE(!cards().empty(), NO_DEVICE);
    *device = current_device;
    return SUCCESS;
}

EXPORT int hipSetDevice(int device) {
    REQUIRE(is_card(device), INVALID_DEVICE);
    current_device = device;
    return SUCCESS;
}

// Modules

EXPORT int hipModuleLoadData(Module** module, const void* image) {
    CodeObject code(image);
    REQUIRE(code.is_for_amd(), INVALID_IMAGE);
    REQUIRE(code.fits(card().processor()), NO_BINARY);
    if (const char* folder = std::getenv("WAVEPICK_TEST_CODE")) {
        code = CodeObject::read(folder + ("/" + code.target() + ".hsaco"));
    }
    *module = new Module{{}, code};
    return SUCCESS;
}

EXPORT int hipModuleGetFunction(Function** function, Module* module, const char* name) {
    REQUIRE(module->is_current(), INVALID_HANDLE);
    std::lock_guard lock(card().mutex);
    if (!module->functions.contains(name)) {
        std::optional<Kernel> kernel = module->code.kernel(name);
        REQUIRE(kernel, NOT_FOUND);
        REQUIRE(kernel->lanes() == card().lanes(), INVALID_IMAGE);
        module->functions[name].kernel = *kernel;
    }
    *function = &module->functions[name];
    return SUCCESS;
}

EXPORT int hipModuleLaunchKernel(
    Function* function, unsigned groups_x, unsigned groups_y, unsigned groups_z, unsigned threads,
    unsigned threads_y, unsigned threads_z, unsigned lds_bytes, Stream* stream, void** params,
    void** extra) {
    const Kernel& kernel = function->kernel;
    ArgumentBytes arguments(extra);
    REQUIRE(function->is_current(), INVALID_HANDLE);
    REQUIRE(!params && arguments.size == kernel.argument_bytes, INVALID_VALUE);
    REQUIRE(groups_x > 0 && groups_y > 0 && groups_y <= 65535 && groups_z == 1, INVALID_VALUE);
    REQUIRE(
        threads - 1 < 1024 && threads % kernel.lanes() == 0 && threads_y * threads_z == 1,
        INVALID_VALUE);
    REQUIRE(kernel.launch.lds_bytes + lds_bytes <= 64 << 10, INVALID_VALUE);
    const uint8_t* first = static_cast<const uint8_t*>(arguments.data);
    std::vector<uint8_t> copy(first, first + arguments.size);
    // Threads that share the null stream get every chance to come between two launches.
    if (!stream) std::this_thread::sleep_for(std::chrono::microseconds(200));
    return or_default(stream).enqueue([=, &kernel, &memory = card().memory] {
        kernel.run({groups_x, groups_y}, threads, lds_bytes, copy, memory);
    });
}

// Memory

EXPORT int hipMalloc(void** address, size_t bytes) {
    REQUIRE(capture.allows_waiting(), CAPTURE_UNSUPPORTED);
    REQUIRE(bytes < MEMORY_BYTES, OUT_OF_MEMORY);
    *address = nullptr;
    if (bytes == 0) return SUCCESS;
    // It is followed by a gap, so that an access just past its end finds no other.
    auto* first = static_cast<uint8_t*>(std::aligned_alloc(256, bytes / 256 * 256 + 4096));
    REQUIRE(first, OUT_OF_MEMORY);
    *address = std::memset(first, 0xCD, bytes);
    card().memory.map({uintptr_t(first), bytes, first});
    return SUCCESS;
}

EXPORT int hipFree(void* address) {
    REQUIRE(capture.allows_waiting(), CAPTURE_UNSUPPORTED);
    std::lock_guard lock(card().mutex);
    card().finish();
    REQUIRE(!address || card().memory.unmap(uintptr_t(address)), INVALID_VALUE);
    std::free(address);
    return SUCCESS;
}

EXPORT int hipMemGetInfo(size_t* free, size_t* total) {
    *total = MEMORY_BYTES;
    *free = MEMORY_BYTES - card().memory.mapped_bytes();
    return SUCCESS;
}

EXPORT int hipMemsetD8Async(void* to, unsigned char value, size_t bytes, Stream* stream) {
    REQUIRE(card().holds(to, bytes), INVALID_VALUE);
    return or_default(stream).enqueue([=] { std::memset(to, value, bytes); });
}

EXPORT int hipMemcpyHtoDAsync(void* to, void* from, size_t bytes, Stream* stream) {
    REQUIRE(card().holds(to, bytes), INVALID_VALUE);
    return or_default(stream).enqueue([=] { std::memcpy(to, from, bytes); });
}

EXPORT int hipMemcpyDtoHAsync(void* to, void* from, size_t bytes, Stream* stream) {
    REQUIRE(card().holds(from, bytes), INVALID_VALUE);
    return or_default(stream).enqueue([=] { std::memcpy(to, from, bytes); });
}

EXPORT int hipMemcpyDtoDAsync(void* to, void* from, size_t bytes, Stream* stream) {
    REQUIRE(card().holds(from, bytes) && card().holds(to, bytes), INVALID_VALUE);
    return or_default(stream).enqueue([=] { std::memcpy(to, from, bytes); });
}

// Streams and graphs

EXPORT int hipStreamCreateWithFlags(Stream** stream, unsigned flags) {
    REQUIRE(flags <= 1, INVALID_VALUE);
    std::lock_guard lock(card().mutex);
    *stream = &card().streams.emplace_back();
    return SUCCESS;
}

EXPORT int hipStreamDestroy(Stream* stream) {
    REQUIRE(stream && stream->is_current(), INVALID_HANDLE);
    stream->finish();
    std::lock_guard lock(card().mutex);
    card().streams.remove_if([&](const Stream& other) { return &other == stream; });
    return SUCCESS;
}

// A failed wait still ends the work, as a card that fails no longer touches the host's memory.
EXPORT int hipStreamSynchronize(Stream* stream) {
    or_default(stream).finish();
    REQUIRE(capture.allows_waiting(), CAPTURE_UNSUPPORTED);
    REQUIRE(!or_default(stream).captured, CAPTURE_UNSUPPORTED);
    return SUCCESS;
}

EXPORT int hipStreamIsCapturing(Stream* stream, int* status) {
    ALWAYS;
    *status = or_default(stream).captured != nullptr;
    return SUCCESS;
}

EXPORT int hipStreamGetCaptureInfo(Stream* stream, int* status, uint64_t* number) {
    REQUIRE(stream, CAPTURE_UNSUPPORTED);
    *status = stream->captured != nullptr;
    *number = stream->captures;
    return SUCCESS;
}

EXPORT int hipThreadExchangeStreamCaptureMode(int* mode) {
    REQUIRE(0 <= *mode && *mode <= RELAXED, INVALID_VALUE);
    std::swap(*mode, capture.mode);
    return SUCCESS;
}

EXPORT int hipStreamBeginCapture(Stream* stream, int mode) {
    REQUIRE(stream, CAPTURE_UNSUPPORTED);
    REQUIRE(!stream->captured, ILLEGAL_STATE);
    stream->captured = std::make_unique<Work>();
    stream->captures++;
    capture.is_on = mode != RELAXED;
    return SUCCESS;
}

EXPORT int hipStreamEndCapture(Stream* stream, Work** graph) {
    REQUIRE(stream && stream->captured, ILLEGAL_STATE);
    *graph = stream->captured.release();
    capture.is_on = false;
    REQUIRE(!std::exchange(capture.is_ruined, false), CAPTURE_INVALIDATED);
    return SUCCESS;
}

EXPORT int hipGraphInstantiate(Work** executable, Work* graph, void**, char*, size_t) {
    REQUIRE(graph, INVALID_VALUE);
    *executable = new Work(*graph);
    return SUCCESS;
}

// The stream keeps no copy, so a graph that is destroyed before it has run is a fault.
EXPORT int hipGraphLaunch(Work* executable, Stream* stream) {
    REQUIRE(executable, INVALID_VALUE);
    return or_default(stream).enqueue([=] {
        for (auto& work : *executable) work();
    });
}

EXPORT int hipGraphDestroy(Work* graph) {
    REQUIRE(graph, INVALID_VALUE);
    delete graph;
    return SUCCESS;
}

EXPORT int hipGraphExecDestroy(Work* executable) {
    REQUIRE(executable, INVALID_VALUE);
    delete executable;
    return SUCCESS;
}

// Events

EXPORT int hipEventCreateWithFlags(Clock::time_point** event, unsigned flags) {
    REQUIRE(flags == 0, INVALID_VALUE);
    *event = new Clock::time_point;
    return SUCCESS;
}

EXPORT int hipEventRecord(Clock::time_point* event, Stream* stream) {
    REQUIRE(event, INVALID_HANDLE);
    return or_default(stream).enqueue([=] { *event = Clock::now(); });
}

EXPORT int hipEventElapsedTime(
    float* milliseconds, Clock::time_point* start, Clock::time_point* end) {
    REQUIRE(*start != Clock::time_point() && *end != Clock::time_point(), INVALID_HANDLE);
    *milliseconds = std::chrono::duration<float, std::milli>(*end - *start).count();
    return SUCCESS;
}

EXPORT int hipEventDestroy(Clock::time_point* event) {
    REQUIRE(event, INVALID_HANDLE);
    delete event;
    return SUCCESS;
}

#include "cuda_driver.h"
