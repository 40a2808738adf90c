// An engine on a Vulkan device with no features, a pipeline cache, and one mapped buffer.

#include <vulkan/vulkan.h>

#include "check.h"

#define VK(call) CHECK((call) >= VK_SUCCESS)
#define INFO(type, kind, ...) &(type){.sType = VK_STRUCTURE_TYPE_##kind##_INFO, __VA_ARGS__}

enum { BYTES = 1 << 20 };

static VkDevice device;
static VkQueue queue;
static VkCommandPool pool;
static VkCommandBuffer commands;
static VkBuffer buffer;
static void* mapped;

static void begin(void) {
    VK(vkResetCommandPool(device, pool, 0));
    VK(vkBeginCommandBuffer(
        commands, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN, .flags = 0)));
}

static void submit(void) {
    VK(vkEndCommandBuffer(commands));
    VK(vkQueueSubmit(
        queue, 1, INFO(VkSubmitInfo, SUBMIT, .commandBufferCount = 1, .pCommandBuffers = &commands),
        VK_NULL_HANDLE));
    VK(vkQueueWaitIdle(queue));
    begin();
}

static wavepick_buffer upload(const void* bytes, size_t size) {
    static size_t used;
    size_t offset = used + 16;
    used = (offset + size + 15) / 16 * 16;
    CHECK(used <= BYTES);
    if (bytes) memcpy((char*)mapped + offset, bytes, size);
    return (wavepick_buffer){.vulkan_buffer = (uint64_t)buffer, .offset = offset, .size = size};
}

static void download(wavepick_buffer range, void* bytes) {
    submit();
    memcpy(bytes, (char*)mapped + range.offset, range.size);
}

static void barrier(void) {
    VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_SHADER_WRITE_BIT,
        VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    VkPipelineStageFlags kernels = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    vkCmdPipelineBarrier(
        commands, kernels, kernels | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &memory, 0, NULL, 0, NULL);
}

// Every other time with the barriers that the header states.
static void record(const wavepick_bound* bound) {
    static wavepick_bool own_barriers;
    own_barriers = !own_barriers;
    FAILS(wavepick_record_hip(bound, NULL), INVALID, "bound is on Vulkan");
    FAILS(wavepick_record_vulkan(bound, NULL, 0), INVALID, "commands is null");
    if (own_barriers) barrier();
    OK(wavepick_record_vulkan(bound, commands, own_barriers));
    if (own_barriers) barrier();
}

static wavepick_slots* in_order(wavepick_slots* slots) {
    OK(wavepick_slots_recorded_in(slots, commands, &slots));
    return slots;
}

static void done_with(wavepick_slots* slots) {
    wavepick_slots_free(slots);
    submit();
}

static VkDeviceMemory create_buffer(VkPhysicalDevice physical) {
    VkBufferUsageFlags usage =
        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
    VK(vkCreateBuffer(
        device, INFO(VkBufferCreateInfo, BUFFER_CREATE, .size = BYTES, .usage = usage), NULL,
        &buffer));
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties kinds;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    vkGetPhysicalDeviceMemoryProperties(physical, &kinds);
    uint32_t kind = 0;
    while (!(needs.memoryTypeBits >> kind & 1)
        || !(kinds.memoryTypes[kind].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
        kind++;
    VkDeviceMemory memory;
    VK(vkAllocateMemory(
        device,
        INFO(
            VkMemoryAllocateInfo, MEMORY_ALLOCATE, .allocationSize = needs.size,
            .memoryTypeIndex = kind),
        NULL, &memory));
    VK(vkBindBufferMemory(device, buffer, memory, 0));
    VK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    return memory;
}

// Between the library and the loader, to see which cache its pipelines are made with.
static VkPipelineCache cache;

static VkResult VKAPI_CALL create_pipelines(
    VkDevice on, VkPipelineCache with, uint32_t count, const VkComputePipelineCreateInfo* wanted,
    const VkAllocationCallbacks* allocator, VkPipeline* made) {
    if (with != cache || wanted->stage.flags || wanted->stage.pNext) return VK_ERROR_UNKNOWN;
    return vkCreateComputePipelines(on, with, count, wanted, allocator, made);
}

static PFN_vkVoidFunction VKAPI_CALL find_for_device(VkDevice on, const char* name) {
    if (!strcmp(name, "vkCreateComputePipelines")) return (PFN_vkVoidFunction)create_pipelines;
    return vkGetDeviceProcAddr(on, name);
}

static PFN_vkVoidFunction VKAPI_CALL find(VkInstance instance, const char* name) {
    if (!strcmp(name, "vkGetDeviceProcAddr")) return (PFN_vkVoidFunction)find_for_device;
    return vkGetInstanceProcAddr(instance, name);
}

static void bad_handles(const wavepick_vulkan_handles* good) {
    wavepick_context* context;
    wavepick_vulkan_handles bad;
#define REFUSED(change, start) \
    bad = *good, change, FAILS(wavepick_context_create_vulkan(&bad, &context), INVALID, start)
    REFUSED(bad.get_instance_proc_addr = NULL, "get_instance_proc_addr is null");
    REFUSED(bad.instance = NULL, "instance is null");
    REFUSED(bad.physical_device = NULL, "physical_device is null");
    REFUSED(bad.device = NULL, "device is null");
    REFUSED(bad.queue = NULL, "queue is null");
    REFUSED(bad.api_version = 0, "api_version is 0.0");
    REFUSED(bad.api_version = VK_API_VERSION_1_0, "api_version is 1.0");
    REFUSED(bad.queue_family = 99, "queue_family is 99");
}

void test_vulkan(const wavepick_picker* cpu) {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkApplicationInfo* application =
        INFO(VkApplicationInfo, APPLICATION, .apiVersion = VK_API_VERSION_1_1);
    VK(vkCreateInstance(
        INFO(VkInstanceCreateInfo, INSTANCE_CREATE, .pApplicationInfo = application), NULL,
        &instance));
    uint32_t count = 1;
    VK(vkEnumeratePhysicalDevices(instance, &count, &physical));
    CHECK(count == 1);
    VkDeviceQueueCreateInfo* queues = INFO(
        VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE, .queueCount = 1,
        .pQueuePriorities = &(float){1});
    VK(vkCreateDevice(
        physical,
        INFO(
            VkDeviceCreateInfo, DEVICE_CREATE, .queueCreateInfoCount = 1,
            .pQueueCreateInfos = queues),
        NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
    VK(vkCreatePipelineCache(
        device, INFO(VkPipelineCacheCreateInfo, PIPELINE_CACHE_CREATE, .flags = 0), NULL, &cache));
    VK(vkCreateCommandPool(
        device, INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE, .flags = 0), NULL, &pool));
    VK(vkAllocateCommandBuffers(
        device,
        INFO(
            VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE, .commandPool = pool,
            .commandBufferCount = 1),
        &commands));
    VkDeviceMemory memory = create_buffer(physical);
    begin();

    SIZED(
        wavepick_vulkan_handles, handles, .get_instance_proc_addr = (PFN_vkVoidFunction)find,
        .instance = instance, .api_version = VK_API_VERSION_1_1, .physical_device = physical,
        .device = device, .queue = queue, .pipeline_cache = (uint64_t)cache);
    bad_handles(&handles);
    Engine engine = {NULL, upload, download, record, in_order, done_with, 0, 0};
    OK(wavepick_context_create_vulkan(&handles, &engine.context));
    test_engine(&engine, cpu);
    wavepick_context_free(engine.context);

    vkDestroyCommandPool(device, pool, NULL);
    vkDestroyPipelineCache(device, cache, NULL);
    vkDestroyBuffer(device, buffer, NULL);
    vkFreeMemory(device, memory, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
}
