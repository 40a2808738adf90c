// The standing of a race among some of a row's tokens.
#pragma once

#include "../workgroup/reduce_scan.h"
#include "partials.h"
#include "request.h"

// Above 2²⁰ kept tokens, with room for one from each lane of a wave.
constexpr u32 NAN_TALLY = 0x200000;

// The score and the inverted token order standings, and are 0 while no token has run.
struct alignas(16) Standing {
    u64 score;
    u32 inverted_token;
    // The tokens kept, plus NAN_TALLY once if any part saw a NaN.
    u32 tally;

    static DEVICE u32 clamped(u32 tally) {
        return tally % NAN_TALLY + (tally >= NAN_TALLY ? NAN_TALLY : 0);
    }

    DEVICE void merge(Standing other) {
        if (other.score > score
            || (other.score == score && other.inverted_token > inverted_token)) {
            score = other.score;
            inverted_token = other.inverted_token;
        }
        tally = clamped(tally + other.tally);
    }
};

// It also sums the tallies, as `merge` does. `Workgroup::max` finds it by this name.
DEVICE Standing wave_max(Standing own) {
    u64 score = wave_max(own.score);
    u32 inverted_token = wave_max(own.score == score ? own.inverted_token : 0);
    return {score, inverted_token, Standing::clamped(wave_sum(own.tally))};
}

DEVICE Standing run_token(const Request& request, u32 key, u32 token) {
    if (request.is_greedy()) return {u64(key) << 32, ~token};
    return {request.scale().score(key) + gumbel(request.noise().word(token)), ~token};
}

DEVICE Standing& tile_standing(const Row& row, u32 tile) {
    return *reinterpret_cast<Standing*>(tile_record(row, tile));
}

// This thread's share of the standings that the row's tiles wrote.
DEVICE Standing own_tile_standings(const Workgroup& group, const Request& request) {
    Standing standing = {};
    u32 tile_values = request.args.constants.tile_values;
    KEEP_ROLLED
    for (u32 tile = group.thread; tile * tile_values < request.row.length; tile += group.threads) {
        standing.merge(tile_standing(request.row, tile));
    }
    return standing;
}
