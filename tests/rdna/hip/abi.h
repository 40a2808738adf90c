// The parts of HIP's binary interface that the test runtime needs. They are spelled out so that it
// needs none of ROCm's headers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#define EXPORT extern "C" __attribute__((visibility("default")))

// HIP 6.4, the first with generic targets.
constexpr int RUNTIME_VERSION = 60400000;

constexpr int ATTRIBUTE_INTEGRATED = 16;

// The start of `hipDeviceProp_t`, as the unversioned `hipGetDeviceProperties` fills it.
struct Properties {
    char name[256];
    size_t memory_bytes;
    char before_pci[100];
    int pci_domain, pci_bus, pci_device;
    char before_target[20];
    char target[256];
};
static_assert(offsetof(Properties, pci_domain) == 364 && offsetof(Properties, target) == 396);

// The kernel's arguments, from a launch's `extra` list. Its size is 0 if the list is malformed.
struct ArgumentBytes {
    void* data = nullptr;
    size_t size = 0;

    explicit ArgumentBytes(void** extra) {
        auto marks = [&](int place, uintptr_t mark) { return uintptr_t(extra[place]) == mark; };
        if (!extra || !marks(0, 1) || !marks(2, 2) || !marks(4, 3)) return;
        data = extra[1];
        size = *static_cast<size_t*>(extra[3]);
    }
};
