// Stands in for Vulkan's loader, and passes every call to the real one until one is told to fail.

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

enum { DEVICE_LOST = -4 };

typedef void* (*Lookup)(void* owner, const char* name);
// The calls that can fail here take up to six integers or pointers, which all travel in registers.
#define PARAMETERS intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f

static Lookup real_instance_lookup, real_device_lookup;
static const char* failing = "";
static _Atomic int calls_left, status, has_failed;

void open_real_loader(const char* path) {
    real_instance_lookup = (Lookup)dlsym(dlopen(path, RTLD_NOW), "vkGetInstanceProcAddr");
}

// Makes one call fail, after so many have succeeded. Returns whether the last such call was made.
int fail_call(const char* name, int after, int with_status) {
    int had_failed = has_failed;
    failing = name, calls_left = after, status = with_status, has_failed = 0;
    return had_failed;
}

static int fails(const char* name, int tells_of_loss) {
    if (strcmp(name, failing) == 0 && calls_left-- == 0) return has_failed = 1;
    return has_failed && status == DEVICE_LOST && tells_of_loss;
}

// Name, whether it keeps failing once the device is lost, and whether it waits. A wait is still
// made, as the real device goes on with its work.
#define CALLS(CALL) \
    CALL(vkAllocateCommandBuffers, 0, 0) \
    CALL(vkAllocateDescriptorSets, 0, 0) \
    CALL(vkAllocateMemory, 0, 0) \
    CALL(vkCreateBuffer, 0, 0) \
    CALL(vkCreateComputePipelines, 0, 0) \
    CALL(vkCreateDevice, 0, 0) \
    CALL(vkCreateShaderModule, 0, 0) \
    CALL(vkGetFenceStatus, 1, 0) \
    CALL(vkGetSemaphoreCounterValue, 1, 0) \
    CALL(vkQueueSubmit, 1, 0) \
    CALL(vkWaitForFences, 1, 1) \
    CALL(vkWaitSemaphores, 1, 1)

#define DEFINE(name, tells_of_loss, waits) \
    static int (*real_##name)(PARAMETERS); \
    static int failing_##name(PARAMETERS) { \
        if (!fails(#name, tells_of_loss)) return real_##name(a, b, c, d, e, f); \
        if (waits) real_##name(a, b, c, d, e, f); \
        return status; \
    }
CALLS(DEFINE)

static void* wrap(const char* wanted, void* real) {
#define WRAP(name, tells_of_loss, waits) \
    if (real && strncmp(wanted, #name, strlen(#name)) == 0 \
        && (!wanted[strlen(#name)] || strcmp(wanted + strlen(#name), "KHR") == 0)) \
        return real_##name = real, failing_##name;
    CALLS(WRAP)
    return real;
}

static void* device_lookup(void* device, const char* name) {
    return wrap(name, real_device_lookup(device, name));
}

void* vkGetInstanceProcAddr(void* instance, const char* name) {
    void* real = real_instance_lookup(instance, name);
    if (real && strcmp(name, "vkGetDeviceProcAddr") == 0)
        return real_device_lookup = real, device_lookup;
    return wrap(name, real);
}
