// Gumbel-max over a range, and the state that it leaves. A token gets its exact noise only if the
// most that its word's high half allows would beat its thread's best. The bounds are those of
// `samplers/range`.

#import sample/best_draw
#import samplers/adaptive_p
#import samplers/mirostat

fn lead_at(range: Range, aim: u32, distance: u32) -> u32 {
    if (aim == NONE) {
        return saturating_subtract(OUT_OF_REACH, distance);
    }
    return saturating_subtract(OUT_OF_REACH, reshaped_distance(chance_at(range, distance), aim));
}

fn draw_from_range(kept: Kept, slot: Slot, noise: Noise) -> Draw {
    var aim = NONE;
    if (has_adaptive_p(slot)) {
        aim = adaptive_aim(slot);
    }
    var best = Draw(0u);
    if (as_uniform(kept.held != 0u)) {
        let own = by_rank[thread];
        let score =
            lead_at(kept.range, aim, distance_in(kept, own.x)) + gumbel(noise_word(noise, own.y));
        best = select(Draw(0u), Draw(score, ~own.y), holds_own(kept));
    } else {
#if !MERGES
        for (var tour = start_tour(kept, KEEP_ALL); goes_on(tour);) {
            let stop = next_stop(kept, &tour);
            let high = noise_halves(noise, stop.first_column / 8u, 0u);
            let low = noise_halves(noise, stop.first_column / 8u, 1u);
            for (var bits = stop.bits; bits != 0u; bits &= bits - 1u) {
                let token = stop.first_column + firstTrailingBit(bits);
                let lead = lead_at(kept.range, aim,
                    distance_in(kept, key_at(stop.keys, firstTrailingBit(bits))));
                if (lead + most_gumbel(half_of(high, token)) >= best.x) {
                    let word = joined_halves(high, low, token);
                    best = better_draw(best, Draw(lead + gumbel(word), ~token));
                }
            }
        }
        // Without it, NVIDIA's compiler loses sight of uniform control flow.
        workgroupBarrier();
#endif
    }
    return draw_with_score(best, workgroup_max(best.x));
}

// For a request that has one, after it drew this key.
fn next_state(kept: Kept, slot: Slot, key: u32) -> u32 {
    let distance = distance_in(kept, key);
    if (has_adaptive_p(slot)) {
        return next_mean(slot, chance_at(kept.range, distance));
    }
    return next_mu(kept.range, slot, distance);
}
