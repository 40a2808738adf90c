// What every part of the interpreter uses.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>

namespace rdna {

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;
using f16 = _Float16;

// A bit for each lane.
using LaneMask = u64;

constexpr u32 MOST_LANES = 64, MOST_WAVES = 32;

enum class Family { CDNA3, RDNA2, RDNA3, RDNA4 };

struct Target {
    // LLVM's name, such as gfx1100.
    std::string processor;
    u32 lanes;

    Family family() const {
        if (processor.starts_with("gfx9")) return Family::CDNA3;
        if (processor.starts_with("gfx10")) return Family::RDNA2;
        return processor.starts_with("gfx11") ? Family::RDNA3 : Family::RDNA4;
    }
};

// What a card would hang on, or get wrong in silence.
struct Fault : std::runtime_error {
    using runtime_error::runtime_error;
};

__attribute__((format(printf, 1, 2))) std::string format(const char* pattern, ...);

#define FAIL(...) throw rdna::Fault(rdna::format(__VA_ARGS__))

constexpr u64 low_bits(u32 count) { return count < 64 ? (u64(1) << count) - 1 : ~u64(0); }
constexpr u32 field(u64 word, u32 first, u32 count) { return word >> first & low_bits(count); }

// A register holds a narrow value in its low bits.
template <class T> T from_bits(u64 bits) {
    T value;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

template <class T> u64 to_bits(T value) {
    u64 bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    return bits;
}

#define FOR_SET_BITS(bit, mask) \
    for (u64 left_ = (mask), bit; left_ && (bit = std::countr_zero(left_), true); \
        left_ &= left_ - 1)

}  // namespace rdna
