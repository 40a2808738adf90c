// F16 and BF16. A block is eight weights, which have no scale.
#pragma once

#include "blocks.h"

template <bool IS_F16> struct PieceOfFloats {
    static constexpr u32 WORDS = IS_F16 ? F16_WORDS : BF16_WORDS;
    static constexpr u32 GROUPS = 1, GROUP_GAP = 2, BLOCK_QUADS = 2;
    static constexpr u32 BLOCK_BYTES = 16;
    static_assert(WORDS == 2);

    Quad weights;

    DEVICE void load(const u8* block, u32) { weights = load_quad(block); }

    DEVICE Floats values(u32, u32 word, u32) const {
        return widen_quad<IS_F16>(weights.word[2 * word], weights.word[2 * word + 1]);
    }
};

template <> struct Piece<FORMAT_F16> : PieceOfFloats<true> {};
template <> struct Piece<FORMAT_BF16> : PieceOfFloats<false> {};
