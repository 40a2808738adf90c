// Q4_0: an f16 scale and 16 bytes, whose two nibbles lie 16 columns apart.
#pragma once

#include "blocks.h"

template <> struct Piece<FORMAT_Q4_0> {
    static constexpr u32 WORDS = Q4_0_WORDS;
    static constexpr u32 GROUPS = 2, GROUP_GAP = 4, BLOCK_QUADS = 8;
    static constexpr u32 BLOCK_BYTES = 18;

    u32 nibbles[WORDS], scale;

    DEVICE void load(const u8* block, u32 piece) {
        scale = load_half(block);
        load_words(block + 2 + 4 * WORDS * piece, nibbles);
    }

    DEVICE GroupScale group_scale(u32, u32) const {
        float size = float_of(widen_f16(scale));
        return {size, -8 * size};
    }

    DEVICE Floats values(u32, u32 word, u32 group) const {
        return byte_values(nibbles[word] >> 4 * group & 0x0F0F0F0F);
    }
};
