// A lane's piece of a block, for each format by its bits. A piece is WORDS packed words. It holds
// 4 × WORDS weights from each of GROUPS groups, whose columns lie GROUP_GAP quads apart.
//
// A weight is `size × byte + offset`, for a byte of `values` and its group's `step`.
// A piece reads nothing outside its block.
#pragma once

#include "../base/layout.h"

struct Step {
    float size, offset;
};

// Q4_K and Q5_K: a header of scales and minima, for Q5_K 32 bytes of fifth bits, and four runs of
// 32 bytes whose nibbles hold two groups each.
template <u32 BITS> struct Piece {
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
    DEVICE Step step(u32 piece, u32 group) const {
        u32 shift = piece / 2 % 2 * 16 + 8 * group;
        u32 scale = header.word[1] >> shift, minimum = header.word[2] >> shift;
        u32 late = header.word[3] >> shift;
        scale = piece < 4 ? scale & 63 : (late & 15) | (scale >> 2 & 48);
        minimum = piece < 4 ? minimum & 63 : (late >> 4 & 15) | (minimum >> 2 & 48);
        return {float_of(widen_f16(header.word[0])) * float(scale),
            -float_of(widen_f16(header.word[0] >> 16)) * float(minimum)};
    }

    DEVICE u32 values(u32 piece, u32 word, u32 group) const {
        u32 low = nibbles.word[word] >> 4 * group & 0x0F0F0F0F;
        if constexpr (BITS == 4) return low;
        return low | (fifth_bits.word[word] >> (piece & 6) << (4 - group) & 0x10101010);
    }
};

// Q6_K: 128 bytes of nibbles, 64 of the upper two bits, a signed scale for each 16 weights, and an
// f16 unit for the scales. Each half of those arrays serves half of the block, in which a byte's
// two nibbles lie 64 columns apart.
template <> struct Piece<6> {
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

    DEVICE Step step(u32, u32 group) const {
        float size = float_of(widen_f16(unit)) * float(scales[group]);
        return {size, -32 * size};
    }

    DEVICE u32 values(u32 piece, u32 word, u32 group) const {
        u32 pairs = upper_bits[word] >> piece * WORDS / 8 % 2 * 2 << (4 - 4 * group);
        return (nibbles[word] >> 4 * group & 0x0F0F0F0F) | (pairs & 0x30303030);
    }
};

// Q8_0: an f16 scale and 32 signed bytes.
template <> struct Piece<8> {
    static constexpr u32 WORDS = Q8_0_WORDS;
    static constexpr u32 GROUPS = 1, GROUP_GAP = 8, BLOCK_QUADS = 8;
    static constexpr u32 BLOCK_BYTES = 34;

    u32 bytes[WORDS], scale;

    DEVICE void load(const u8* block, u32 piece) {
        scale = load_half(block);
        load_words(block + 2 + 4 * WORDS * piece, bytes);
    }

    DEVICE Step step(u32, u32) const {
        float size = float_of(widen_f16(scale));
        return {size, -128 * size};
    }

    // Flipping the sign bit adds 128.
    DEVICE u32 values(u32, u32 word, u32) const { return bytes[word] ^ 0x80808080; }
};
