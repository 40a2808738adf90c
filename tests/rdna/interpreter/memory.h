// A device's address space.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "base.h"

namespace rdna {

struct Region {
    u64 address = 0, bytes = 0;
    u8* host = nullptr;

    bool holds(u64 first, u64 count) const {
        return first >= address && count <= bytes && first - address <= bytes - count;
    }

    u8* at(u64 inside) const { return reinterpret_cast<u8*>(u64(host) + inside - address); }
};

class Memory {
    mutable std::mutex mutex;
    std::map<u64, Region> regions;

public:
    // Kernels also reach all of the host's memory, unchecked, as on a card that shares it.
    bool is_shared = false;

    void map(Region region) {
        std::lock_guard lock(mutex);
        regions[region.address] = region;
    }

    std::optional<Region> unmap(u64 address) {
        std::lock_guard lock(mutex);
        auto taken = regions.extract(address);
        return taken ? std::optional(taken.mapped()) : std::nullopt;
    }

    std::optional<Region> find(u64 address, u64 bytes) const {
        std::lock_guard lock(mutex);
        auto after = regions.upper_bound(address);
        if (after == regions.begin() || !(--after)->second.holds(address, bytes)) return {};
        return after->second;
    }

    u64 mapped_bytes() const {
        std::lock_guard lock(mutex);
        u64 sum = 0;
        for (const auto& [address, region] : regions) sum += region.bytes;
        return sum;
    }
};

}  // namespace rdna
