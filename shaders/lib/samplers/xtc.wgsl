// XTC: at the toss of a coin, the range starts at the last token that reaches the threshold.

#import sample/gumbel
#import samplers/cutoffs

const FLOAT_HALF = 0x3F000000u;

fn xtc_acts(slot: Slot, noise: Noise) -> bool {
    let chance = extra(slot, EXTRA_XTC_PROBABILITY) & ~FLOAT_SIGN;
    if ((chance == 0u) | ((extra(slot, EXTRA_XTC_THRESHOLD) & ~FLOAT_SIGN) > FLOAT_HALF)) {
        return false;
    }
    return (chance == FLOAT_ONE) | (noise_halves(noise, 0u, 2u).x < top_p_fraction(chance));
}

// For the tokens that reach the threshold. If none does, it takes the best alone.
fn xtc_query(range: Range, slot: Slot) -> Query {
    let past = past_reach(range, min_p_distance(extra(slot, EXTRA_XTC_THRESHOLD)));
    if (past == 0u) {
        return passing(Test(NONE, Cutoff(range.top, range.first_column + 1u)), 0u);
    }
    return passing(up_to_distance(past - 1u), 0u);
}

fn exclude_likely(before: Kept, slot: Slot, likely: Range) -> Kept {
    let dropped = likely.count - 1u;
    var kept = before;
    if ((dropped != 0u) & (kept.candidates - dropped >= min_keep(slot))) {
        kept.range.top = likely.cutoff.key;
        kept.range.first_column = likely.cutoff.end_column - 1u;
        kept.range.count -= dropped;
        kept.range.mass = Wide(0u);
        kept.candidates -= dropped;
        kept.is_prefix = false;
    }
    return kept;
}
