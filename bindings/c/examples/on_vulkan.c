// Samples eight tokens in one submit, on a Vulkan device, buffer and command buffer of its own.

#include <stdio.h>
#include <stdlib.h>

#include <vulkan/vulkan.h>
#include <wavepick.h>

#define VK(call) \
    if ((call) < VK_SUCCESS) fprintf(stderr, "%s failed\n", #call), exit(1)
#define PICK(call) \
    if (call) fprintf(stderr, "%s\n", wavepick_error_message()), exit(1)

enum { COLUMNS = 4096, STEPS = 8, BYTES = 1 << 20 };

// What an engine has already: here the first device, with no features, and one mapped buffer.
static VkInstance instance;
static VkPhysicalDevice physical;
static VkDevice device;
static uint32_t family;
static VkQueue queue;
static VkCommandBuffer commands;
static VkBuffer buffer;
static void* mapped;

static void start_engine(void) {
    VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo new_instance = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    VK(vkCreateInstance(&new_instance, NULL, &instance));
    uint32_t count = 1;
    VK(vkEnumeratePhysicalDevices(instance, &count, &physical));
    if (count == 0) fprintf(stderr, "There is no Vulkan device.\n"), exit(1);
    VkQueueFamilyProperties families[16];
    count = 16;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    while (!(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)) family++;
    VkDeviceQueueCreateInfo queues = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
        .queueFamilyIndex = family,
        .queueCount = 1,
        .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo new_device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queues};
    VK(vkCreateDevice(physical, &new_device, NULL, &device));
    vkGetDeviceQueue(device, family, 0, &queue);

    VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = family};
    VkCommandBufferAllocateInfo new_commands = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandBufferCount = 1};
    VK(vkCreateCommandPool(device, &pool, NULL, &new_commands.commandPool));
    VK(vkAllocateCommandBuffers(device, &new_commands, &commands));

    VkBufferCreateInfo new_buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = BYTES,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    VK(vkCreateBuffer(device, &new_buffer, NULL, &buffer));
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties kinds;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    vkGetPhysicalDeviceMemoryProperties(physical, &kinds);
    VkMemoryAllocateInfo new_memory = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size};
    uint32_t* kind = &new_memory.memoryTypeIndex;
    while (!(needs.memoryTypeBits >> *kind & 1)
        || !(kinds.memoryTypes[*kind].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
        ++*kind;
    VkDeviceMemory memory;
    VK(vkAllocateMemory(device, &new_memory, NULL, &memory));
    VK(vkBindBufferMemory(device, buffer, memory, 0));
    VK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
}

// The buffer's next so many bytes.
static wavepick_buffer take(uint64_t size) {
    static uint64_t used;
    wavepick_buffer range = {.vulkan_buffer = (uint64_t)buffer, .offset = used, .size = size};
    used += (size + 15) / 16 * 16;
    return range;
}

int main(void) {
    start_engine();
    wavepick_vulkan_handles handles = {
        .struct_size = sizeof handles,
        .get_instance_proc_addr = (PFN_vkVoidFunction)vkGetInstanceProcAddr,
        .instance = instance,
        .api_version = VK_API_VERSION_1_1,
        .physical_device = physical,
        .device = device,
        .queue = queue,
        .queue_family = family,
    };
    wavepick_context* context;
    PICK(wavepick_context_create_vulkan(&handles, &context));

    // Prepare, once.
    wavepick_shape shape = {.rows = 1, .columns = COLUMNS};
    wavepick_sampler_options options = {.struct_size = sizeof options, .promise_top_k = 40};
    wavepick_prepared* sampler;
    PICK(wavepick_prepare_sampler(context, WAVEPICK_F32, shape, &options, &sampler));

    // Give a request a slot.
    wavepick_sampling settings;
    PICK(wavepick_sampling_defaults(&settings, sizeof settings));
    settings.temperature = 0.8f, settings.top_k = 40, settings.top_p = 0.9f, settings.seed = 7;
    wavepick_slot_capacity capacity = {.struct_size = sizeof capacity, .history = STEPS};
    wavepick_request* request;
    wavepick_slots* slots;
    PICK(wavepick_request_create(&settings, &request));
    PICK(wavepick_slots_create(context, 1, &capacity, &slots));
    PICK(wavepick_slots_write(slots, 0, request));

    // Bind, when a buffer or the shape changes.
    uint64_t results_size, scratch_size;
    PICK(wavepick_results_size(sampler, &results_size));
    PICK(wavepick_scratch_size(sampler, &scratch_size));
    wavepick_sampler_buffers buffers = {.struct_size = sizeof buffers, .shape = shape};
    buffers.logits = take(COLUMNS * sizeof(float));
    buffers.results = take(results_size);
    buffers.scratch = take(scratch_size);
    wavepick_bound* step;
    PICK(wavepick_bind_sampler(sampler, slots, &buffers, &step));

    // Record, at each step. A model's kernels would come between, and write the logits.
    for (int token = 0; token < COLUMNS; token++) ((float*)mapped)[token] = token % 1000 / 100.0f;
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VK(vkBeginCommandBuffer(commands, &begin));
    for (int turn = 0; turn < STEPS; turn++) PICK(wavepick_record_vulkan(step, commands, 0));
    VK(vkEndCommandBuffer(commands));
    VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &commands};
    VK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));

    int32_t text[STEPS];
    wavepick_progress progress = {
        .struct_size = sizeof progress, .history = text, .history_capacity = STEPS};
    PICK(wavepick_slots_read(slots, 0, &progress));
    printf("tokens:");
    for (size_t place = 0; place < progress.history_count; place++) printf(" %d", text[place]);
    printf("\n");

    wavepick_bound_free(step);
    wavepick_slots_free(slots);
    wavepick_request_free(request);
    wavepick_prepared_free(sampler);
    wavepick_context_free(context);
    return 0;
}
