// Gumbel-max as a reduction: the token with the highest score plus noise, among some of a row's.
#pragma once

#include "../workgroup/reduce_scan.h"
#include "partials.h"
#include "request.h"

// Above 2²⁰ kept tokens, with room for one from each lane of a wave.
constexpr u32 SAW_NAN = 0x200000;

// The score and the inverted token order draws, and are 0 for no token.
struct alignas(16) Draw {
    u64 score;
    u32 inverted_token;
    // The tokens kept, plus SAW_NAN once if any part saw a NaN.
    u32 count;

    static DEVICE u32 clamped(u32 count) {
        return count % SAW_NAN + (count >= SAW_NAN ? SAW_NAN : 0);
    }

    DEVICE void merge(Draw other) {
        if (other.score > score
            || (other.score == score && other.inverted_token > inverted_token)) {
            score = other.score;
            inverted_token = other.inverted_token;
        }
        count = clamped(count + other.count);
    }
};

// It also sums the counts, as `merge` does. `Workgroup::max` finds it by this name.
DEVICE Draw wave_max(Draw own) {
    u64 score = wave_max(own.score);
    u32 inverted_token = wave_max(own.score == score ? own.inverted_token : 0);
    return {score, inverted_token, Draw::clamped(wave_sum(own.count))};
}

DEVICE Draw draw_token(const Request& request, u32 key, u32 token) {
    if (request.is_greedy()) return {u64(key) << 32, ~token};
    return {request.scale().score(key) + gumbel(request.noise().word(token)), ~token};
}

DEVICE Draw& tile_draw(const Row& row, u32 tile) {
    return *reinterpret_cast<Draw*>(tile_partial(row, tile));
}

// This thread's share of the draws that the row's tiles wrote.
DEVICE Draw own_tile_draws(const Workgroup& group, const Request& request) {
    Draw draw = {};
    u32 tile_values = request.args.constants.tile_values;
    KEEP_ROLLED
    for (u32 tile = group.thread; tile * tile_values < request.row.length; tile += group.threads) {
        draw.merge(tile_draw(request.row, tile));
    }
    return draw;
}
