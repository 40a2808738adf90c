// One workgroup runs Gumbel-max over the tokens that a cutoff keeps.
//
// An exact score is dear, so only the tokens whose level may reach a bar get one, and only the
// chunks whose records allow that are read. A winner that reaches the bar beats all the rest.
// Otherwise the bar goes down, at last to nothing. The bounds are those of `select/chunk_list`.
#pragma once

#include "../select/chunk_list.h"
#include "../softmax/float_scale.h"
#include "best_draw.h"
#include "noise_bounds.h"

// The first bar lies this far below the best rough level, and a later one that far below the last.
// Each unit halves the chance of another round, and doubles the tokens to score.
constexpr float FIRST_LEEWAY = 2.0f, LATER_LEEWAY = 4.0f;
// A bar starts under 18 above the best score, whose own level is at most 6 below it.
constexpr u32 MOST_BARS = 8;

struct Race {
    u32 token;
    // A little under the winner's.
    float level;
};

// This thread's best draw.
template <class Surveyed>
DEVICE Draw draw_contenders(
    const Surveyed& surveyed, const Request& request, u32 top, Cutoff cutoff, float bar,
    u32 first_octet) {
    surveyed.records.for_rounds([&](u32 first) {
        auto bounds = surveyed.records.load_round(BOUNDS, first);
        auto maxima = surveyed.records.load_round(MAXIMA, first);
        surveyed.list(first, surveyed.flag_records([&](u32 record) {
            return (bounds[record] >= ordered_bits(bar)) & (maxima[record] >= cutoff.key);
        }));
    });
    Draw best = 0;
    surveyed.for_octets(surveyed.group.finish_claims(), [&](u32 octet, const Keys<1>& keys) {
        Noise noise = request.noise();
        Quad high = noise.halves(first_octet + octet, 0),
             low = noise.halves(first_octet + octet, 1);
        u32 bits = 0;
        UNROLL(i, 8) {
            u32 half = Noise::half_of(high, 7 - i);
            float level = rough_level(
                float_scale(request.scale()), clamped_logit(keys.octet[0][7 - i]), half);
            bits = opaque_vector(2 * bits + (level + level_doubt(half == 0) >= bar));
        }
        KEEP_ROLLED
        for (bits &= cutoff.kept_bits(keys, octet); bits != 0; bits &= bits - 1) {
            u32 bit = lowest_bit(bits),
                word = Noise::half_of(high, bit) << 16 | Noise::half_of(low, bit);
            best = greater(
                best, draw_token({request.scale(), top}, keys.at(bit), 8 * octet + bit, word));
        }
    });
    return best;
}

// `first_bar` affects only the time. The cutoff keeps the best token. A shard's row starts at a
// later octet of the noise.
template <class Surveyed>
DEVICE Race race(
    const Surveyed& surveyed, const Request& request, u32 top, Cutoff cutoff, float first_bar,
    u32 first_octet = 0) {
    constexpr float NO_BAR = -0x1p126f;
    if (request.scale().is_beyond_noise(key_magnitude(top))) cutoff = cutoff.within({top, NONE});
    float top_score = clamped_logit(top) * float_scale(request.scale());
    // Levels that matter are within 64 of that, and the margin is far above their rounding errors.
    float margin = 0x1p-8f + float_max(top_score, -top_score) * 0x1p-19f;
    float bar = floats_serve(request.scale(), top) ? first_bar - 2.0f * margin : NO_BAR;
    KEEP_ROLLED
    for (u32 bars = 1;; bars++) {
        Draw best =
            surveyed.group.max(draw_contenders(surveyed, request, top, cutoff, bar, first_octet));
        float lead = float(greater(u32(best >> 32), OUT_OF_REACH) - OUT_OF_REACH) * 0x1p-24f;
        float level = top_score + (lead - LEVEL_OFFSET - margin);
        if (uniform(bar <= level)) return {~u32(best), level};
        bar = bars >= MOST_BARS ? NO_BAR : float_max(level, bar - (LATER_LEEWAY + margin));
    }
}
