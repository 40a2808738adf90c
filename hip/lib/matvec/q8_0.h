// Q8_0: an f16 scale and 32 signed bytes.
#pragma once

#include "blocks.h"

template <> struct Piece<FORMAT_Q8_0> {
    static constexpr u32 WORDS = Q8_0_WORDS;
    static constexpr u32 GROUPS = 1, GROUP_GAP = 8, BLOCK_QUADS = 8;
    static constexpr u32 BLOCK_BYTES = 34;

    u32 bytes[WORDS], scale;

    DEVICE void load(const u8* block, u32 piece) {
        scale = load_half(block);
        load_words(block + 2 + 4 * WORDS * piece, bytes);
    }

    DEVICE GroupScale group_scale(u32, u32) const {
        float size = float_of(widen_f16(scale));
        return {size, -128 * size};
    }

    // Flipping the sign bit adds 128.
    DEVICE Floats values(u32, u32 word, u32) const { return byte_values(bytes[word] ^ 0x80808080); }
};
