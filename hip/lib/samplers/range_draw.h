// Gumbel-max over a range, and the state that it leaves. A token gets its exact noise only if the
// most that its word's high half allows would beat its thread's best. The bounds are those of
// `samplers/range`.
#pragma once

#include "../sample/best_draw.h"
#include "adaptive_p.h"
#include "mirostat.h"

template <bool IS_HELD>
DEVICE u32 draw_from_range(
    const SurveyedRow<true>& surveyed, const Kept& kept, const Request& request) {
    MaxScore max_score = kept.max_score();
    u32 aim = has_adaptive_p(request.slot) ? adaptive_aim(request) : NONE;
    Noise given = request.noise();
    Noise noise = {parked(given.seed_low), parked(given.seed_high), parked(given.stream),
        parked(given.position)};
    Draw best = 0;
    u32 octet = NONE;
    Quad highs = {}, lows = {};
    auto race = [&](Token token) {
        u32 column = token.column(), distance = max_score.distance(token.key);
        if (column / 8 != octet) {
            octet = column / 8;
            highs = noise.halves(octet, 0), lows = noise.halves(octet, 1);
        }
        if (aim != NONE) distance = reshaped_distance(chance_at(kept.range, distance), aim);
        u32 lead = saturating_subtract(OUT_OF_REACH, distance),
            high = Noise::half_of(highs, column);
        if (lead + most_gumbel(high) < u32(best >> 32)) return;
        u32 word = high << 16 | Noise::half_of(lows, column);
        best = greater(best, u64(lead + gumbel(word)) << 32 | ~column);
    };
    if (!IS_HELD && uniform(kept.held) == 0) {
        kept.tour(surveyed, Cutoff::keep_all(), race);
    } else if (kept.holds_own()) {
        race(by_rank()[thread_index()]);
    }
    return ~u32(surveyed.group.max(best));
}

// For a request that has one, after it drew this key.
DEVICE u32 next_state(const Kept& kept, const Request& request, u32 key) {
    u32 distance = kept.max_score().distance(key);
    if (has_adaptive_p(request.slot)) return next_mean(request, chance_at(kept.range, distance));
    return next_mu(kept.range, request, distance);
}
