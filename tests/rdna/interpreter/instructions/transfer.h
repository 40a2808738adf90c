// Moves one lane's value between its registers and memory, for LDS and global memory alike.
#pragma once

#include <algorithm>

#include "../races.h"
#include "families.h"

namespace rdna {

struct NamedTransfer {
    const char* name;
    Transfer transfer;
};

constexpr NamedTransfer LOADS_BY_NAME[] = {
    {"u8", {1}},
    {"i8", {1, true}},
    {"u16", {2}},
    {"i16", {2, true}},
    {"b32", {4}},
    {"b64", {8}},
    {"b96", {12}},
    {"b128", {16}},
    {"d16_u8", {1, false, Transfer::LOW}},
    {"d16_b16", {2, false, Transfer::LOW}},
    {"d16_hi_b16", {2, false, Transfer::HIGH}},
};

constexpr NamedTransfer STORES_BY_NAME[] = {
    {"b8", {1, false, Transfer::LOW}},
    {"b16", {2, false, Transfer::LOW}},
    {"d16_hi_b16", {2, false, Transfer::HIGH}},
    {"b32", {4}},
    {"b64", {8}},
    {"b96", {12}},
    {"b128", {16}},
};

struct Atomic {
    const char* name;
    // Its type's first letter.
    char kind;
    u64 (*update)(u64 old, u64 given);
};

constexpr Atomic ATOMICS[] = {
    {"add", 'u', [](u64 old, u64 given) { return old + given; }},
    {"sub", 'u', [](u64 old, u64 given) { return old - given; }},
    {"min", 'u', [](u64 old, u64 given) { return std::min(old, given); }},
    {"max", 'u', [](u64 old, u64 given) { return std::max(old, given); }},
    {"and", 'b', [](u64 old, u64 given) { return old & given; }},
    {"or", 'b', [](u64 old, u64 given) { return old | given; }},
    {"swap", 'b', [](u64, u64 given) { return given; }},
};

inline void load_lane(Wave& wave, Transfer transfer, u32 number, u32 lane, const u8* from) {
    for (u32 word = 0; word < transfer.bytes / 4u; word++) {
        std::memcpy(wave.vector(number + word) + lane, from + 4 * word, 4);
    }
    if (transfer.bytes >= 4) return;
    u32 value = transfer.bytes == 1 ? from[0] : from[0] | from[1] << 8;
    if (transfer.is_signed) value = signed_field(value, 0, 8 * transfer.bytes);
    u32& word = wave.vector(number)[lane];
    if (transfer.half == Transfer::WHOLE) word = value;
    if (transfer.half == Transfer::LOW) word = (word & 0xFFFF0000) | (value & 0xFFFF);
    if (transfer.half == Transfer::HIGH) word = (word & 0xFFFF) | value << 16;
}

// What a store or an atomic leaves where `old` lies.
struct Stored {
    u32 words[4] = {};
    u32 bytes;
    bool is_atomic;

    Stored(Wave& wave, Transfer transfer, u32 number, u32 lane, const u8* old)
        : bytes(transfer.bytes), is_atomic(transfer.update) {
        for (u32 word = 0; 4 * word < bytes; word++) words[word] = wave.vector(number + word)[lane];
        if (transfer.half == Transfer::HIGH) words[0] >>= 16;
        if (!transfer.update) return;
        u64 before = 0;
        std::memcpy(&before, old, bytes);
        u64 after = transfer.update(before, words[0] | u64(words[1]) << 32);
        words[0] = after, words[1] = after >> 32;
    }

    Change from(const u8* old) const {
        return {old, reinterpret_cast<const u8*>(words), is_atomic};
    }
    void write(u8* to) const { std::memcpy(to, words, bytes); }
};

inline void mark_loaded(Wave& wave, const Operand& operand) {
    std::fill_n(wave.written + operand.first, operand.count, wave.exec());
}

}  // namespace rdna
