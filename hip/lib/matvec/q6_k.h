// Q6_K: 128 bytes of nibbles, 64 of the upper two bits, a signed scale for each 16 weights, and an
// f16 unit for the scales. Each half of those arrays serves half of the block, in which a byte's
// two nibbles lie 64 columns apart.
#pragma once

#include "blocks.h"

template <> struct Piece<FORMAT_Q6_K> {
    static constexpr u32 WORDS = Q6_K_WORDS;
    static constexpr u32 GROUPS = 2, GROUP_GAP = 16, BLOCK_QUADS = 64;
    static constexpr u32 BLOCK_BYTES = 210;

    u32 nibbles[WORDS], upper_bits[WORDS], unit;
    i32 scales[GROUPS];

    DEVICE void load(const u8* block, u32 piece) {
        u32 first = piece * WORDS;
        load_words(block + 4 * first, nibbles);
        load_words(block + 128 + 4 * (first / 16 * 8 + first % 8), upper_bits);
        const u8* own_scales = block + 192 + first / 16 * 8 + first / 4 % 4;
        UNROLL(group, GROUPS) scales[group] = static_cast<signed char>(own_scales[4 * group]);
        unit = load_half(block + 208);
    }

    DEVICE GroupScale group_scale(u32, u32 group) const {
        float size = float_of(widen_f16(unit)) * float(scales[group]);
        return {size, -32 * size};
    }

    DEVICE Floats values(u32 piece, u32 word, u32 group) const {
        u32 pairs = upper_bits[word] >> piece * WORDS / 8 % 2 * 2 << (4 - 4 * group);
        return byte_values((nibbles[word] >> 4 * group & 0x0F0F0F0F) | (pairs & 0x30303030));
    }
};
