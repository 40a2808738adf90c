// Makes ggml's CPU backend look like another to the adapter, and to nothing else: the linker sends
// the adapter's few questions about buffers here.
//
// What the adapter allocates then comes from hipMalloc. The logits stay in ggml's CPU memory, which
// the kernels of HIP's test runtime can read.

#pragma once

struct Disguise {
    // `name` is that of a buffer type, such as "ROCm0".
    explicit Disguise(const char* name);
    ~Disguise();

    const char* name;
    // The graph's tensors seem to be on a device, though their type was said to be the host's.
    bool only_tensors = false;
    bool refuses_launches = false;
    int allocations = 0, slot_writes = 0, launches = 0;
};
