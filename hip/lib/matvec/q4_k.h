// Q4_K and Q5_K: a header of scales and minima, for Q5_K 32 bytes of fifth bits, and four slices of
// 32 bytes whose nibbles hold two groups each.
#pragma once

#include "blocks.h"

template <u32 BITS> struct PieceWithMinima {
    static constexpr u32 WORDS = BITS == 4 ? Q4_K_WORDS : Q5_K_WORDS;
    static constexpr u32 GROUPS = 2, GROUP_GAP = 8, BLOCK_QUADS = 64;
    static constexpr u32 NIBBLES_AT = BITS == 4 ? 16 : 48, BLOCK_BYTES = NIBBLES_AT + 128;
    static_assert(WORDS == 4);

    Quad header, nibbles, fifth_bits;

    DEVICE void load(const u8* block, u32 piece) {
        header = load_quad(block);
        nibbles = load_quad(block + NIBBLES_AT + 16 * piece);
        if constexpr (BITS == 5) fifth_bits = load_quad(block + 16 + 16 * (piece % 2));
    }

    // An early group has six bits of its scale and minimum in words 1 and 2. A late one has four in
    // word 3, and two at the top of an early one's bytes.
    DEVICE GroupScale group_scale(u32 piece, u32 group) const {
        u32 shift = piece / 2 % 2 * 16 + 8 * group;
        u32 scale = header.word[1] >> shift, minimum = header.word[2] >> shift;
        u32 late = header.word[3] >> shift;
        scale = piece < 4 ? scale & 63 : (late & 15) | (scale >> 2 & 48);
        minimum = piece < 4 ? minimum & 63 : (late >> 4 & 15) | (minimum >> 2 & 48);
        return {float_of(widen_f16(header.word[0])) * float(scale),
            -float_of(widen_f16(header.word[0] >> 16)) * float(minimum)};
    }

    DEVICE Floats values(u32 piece, u32 word, u32 group) const {
        u32 low = nibbles.word[word] >> 4 * group & 0x0F0F0F0F;
        if constexpr (BITS == 4) return byte_values(low);
        return byte_values(
            low | (fifth_bits.word[word] >> (piece & 6) << (4 - group) & 0x10101010));
    }
};

template <> struct Piece<FORMAT_Q4_K> : PieceWithMinima<4> {};
template <> struct Piece<FORMAT_Q5_K> : PieceWithMinima<5> {};
