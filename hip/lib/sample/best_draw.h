// Gumbel-max as a reduction: the token with the highest score plus noise, among some of a row's.
#pragma once

#include "../select/cutoff.h"
#include "request.h"

// Score plus noise above the inverted token, which order draws and are 0 for no token. The score
// counts from OUT_OF_REACH below the row's best, which is always kept, so no token that far down
// can win.
using Draw = u64;

constexpr u32 OUT_OF_REACH = 64 << 24;

DEVICE Draw draw_token(const MaxScore& max_score, u32 key, u32 token, u32 word) {
    u32 score = gumbel(word) + OUT_OF_REACH - lesser(max_score.distance(key), OUT_OF_REACH);
    return u64(score) << 32 | ~token;
}

// How a draw ended.
struct Outcome {
    u32 token = NONE;
    // These two are exact where they are asked for. NONE is a count that is still to be made.
    Cutoff cutoff = Cutoff::keep_all();
    u32 kept = NONE;
};
