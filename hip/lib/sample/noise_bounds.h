// Bounds on a token's level: its score plus its noise, as a float, less LEVEL_OFFSET. They take
// only the high half of its word, and so one call of Threefry for eight tokens.
//
// Noise is LEVEL_OFFSET − log2(−ln(1 − u)), which is at most LEVEL_OFFSET − log2(u).
#pragma once

#include "gumbel.h"

constexpr float LEVEL_OFFSET = 5.4712336f;

// It takes u from the middle of what the half allows, which is the end of a mantissa under 128.
DEVICE float rough_level(float scale, float logit, u32 high_half) {
    return logit * scale - rough_log2(float_of(0x43000000 | high_half) - (128.0f - 0x1p-17f));
}

// How far a level may lie above the rough one: u is at least two thirds of that, or 2⁻³³.
DEVICE float level_doubt(bool is_zero_half) { return is_zero_half ? 16.0f : 0.585f; }

DEVICE bool has_zero_half(Quad halves) {
    u32 borrows = 0;
    UNROLL(i, 4) borrows |= (halves.word[i] - 0x00010001) & ~halves.word[i];
    return (borrows & 0x80008000) != 0;
}
