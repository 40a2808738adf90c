// Gumbel-max over the kept tokens of one tile.
//
// An exact score is dear, so floats first bound every kept token from above, by its logit and the
// high half of its word. A token contends only if that bound reaches a lower bound on another's
// score. The bounds are relative to the tile's best logit, so those that matter are under 64 in
// size, and their rounding errors are far below MARGIN. Floats never pick the winner.
#pragma once

#include "../load/tile.h"
#include "best_draw.h"

// Logits as floats, in a range where nothing overflows and no subnormal matters.
struct FloatScale {
    static constexpr float MARGIN = 0x1p-8f;
    static constexpr float HOPELESS = -0x1p60f;

    bool is_usable = false;
    float scale = 0.0f;
    u32 magnitude_limit = 0;

    DEVICE explicit FloatScale(const Request& request) {
        // The scale is about 2^exponent. The unsigned test admits −60 to 60.
        u32 exponent = 159 - request.scale().shift;
        if (exponent + 60 > 120 || request.is_greedy()) return;
        is_usable = true;
        scale = float_of((127 + exponent) << 23 | (request.scale().mantissa >> 8 & 0x7FFFFF));
        // A logit past the limit is beyond noise: it leads alone, or is hopeless.
        magnitude_limit = (127 + 40 - exponent) << 23;
    }

    DEVICE float logit(u32 key) const {
        return float_of(key_sign(key) | lesser(key_magnitude(key), magnitude_limit));
    }
};

// Noise is a constant minus log2(−ln(1 − u)), and u ≤ −ln(1 − u) ≤ u / (1 − u).
DEVICE float noise_at_most(float high_half) { return -rough_log2(high_half + 0x1p-17f); }

DEVICE float noise_at_least(float high_half) {
    return rough_log2(greater(65535.0f - high_half, 1.0f)) - rough_log2(high_half + 1.0f) - 16.0f;
}

// This thread's draw in the tile.
template <u32 OCTETS>
DEVICE Draw draw_from_tile(Workgroup& group, const Request& request, u32 tile, Cutoff cutoff) {
    Octets<OCTETS> places = tile_octets<OCTETS>(group, tile);
    Keys<OCTETS> keys = request.row.load(places);
    Draw draw = {};
    UNROLL(step, OCTETS) {
        u32 worst = KEY_MAX, kept = 8;
        UNROLL(i, 8) worst = lesser(worst, keys.octet[step][i]);
        if (worst <= cutoff.key) {
            UNROLL(i, 8) {
                bool is_kept = cutoff.keeps(keys.octet[step][i], 8 * places.octet[step] + i);
                if (keys.octet[step][i] == KEY_NAN) draw.count |= SAW_NAN;
                keys.octet[step][i] = is_kept ? keys.octet[step][i] : KEY_PADDING;
                kept -= !is_kept;
            }
        }
        draw.count += kept;
    }
    u32 top = group.max(keys.max());
    if (top == KEY_PADDING) return draw;

    FloatScale floats(request);
    float top_logit = floats.logit(top);
    bool only_top = request.is_greedy() || request.scale().is_beyond_noise(key_magnitude(top));
    u32 lowest_key = only_top ? top : KEY_NAN;
    float bounds[OCTETS][8];
    float best_bound = FloatScale::HOPELESS, best_half = 0.0f;
    UNROLL(step, OCTETS) {
        Quad halves = request.noise().halves(places.octet[step], 0);
        UNROLL(i, 8) {
            u32 key = keys.octet[step][i];
            float high_half = Noise::half_of(halves, i);
            float bound = (floats.logit(key) - top_logit) * floats.scale + noise_at_most(high_half);
            bounds[step][i] = key >= lowest_key ? bound : FloatScale::HOPELESS;
            best_half = bounds[step][i] > best_bound ? high_half : best_half;
            best_bound = greater(best_bound, bounds[step][i]);
        }
    }

    // Moved above zero, floats order as their bits do. The top token's score is above −64.
    float assured = best_bound - noise_at_most(best_half) + noise_at_least(best_half);
    float lead = float_of(group.max(bits_of(greater(assured + 128.0f, 1.0f))));
    float bar = floats.is_usable ? lead - (128.0f + FloatScale::MARGIN) : -128.0f;
    if (best_bound < bar) return draw;
    u32 contenders = 0;
    UNROLL(step, OCTETS)
        UNROLL(i, 8) contenders |= u32(bounds[step][i] >= bar) << (8 * step + i);
    for (; contenders != 0; contenders &= contenders - 1) {
        u32 bit = lowest_bit(contenders);
        u32 token = 8 * (places.octet[0] + bit / 8 * group.threads) + bit % 8;
        draw.merge(draw_token(request, request.row.key(token), token));
    }
    return draw;
}
