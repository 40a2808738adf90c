// One pass of the search for a cutoff: spreads an interval of the ranking over the bins.
//
// A pass over the row also lists the interval's tokens, up to LISTED_TOKENS. If they all fit, later
// passes read only those.
#pragma once

#include "../select/best_tokens.h"
#include "mass_histogram.h"

// Waits for the adds to this thread's bin, and leaves it clear.
DEVICE Totals take_own_bin() {
    barrier();
    Totals own = Bins::in_lds().read(thread_index());
    Bins::in_lds().clear(thread_index());
    return own;
}

template <class Surveyed> struct Pass {
    Surveyed surveyed;
    MaxScore max_score;
    u32 weighed_distance;
    Interval interval;

    DEVICE void bin_token(Token token) const {
        u32 bin = interval.bin_of(token.key, token.column()),
            distance = max_score.distance(token.key);
        lds_add(&Bins::in_lds().counts[bin], 1u);
        if (distance <= weighed_distance) lds_add(&Bins::in_lds().masses[bin], mass_at(distance));
    }

    // Lists the interval's tokens, and bins those that there is no room for. Returns how many it
    // met.
    DEVICE u32 gather(Cutoff among) const {
        Cutoff cutoff = among.within(interval.through());
        surveyed.walk(surveyed.chunks_within(cutoff), [&](u32 octet, const Keys<1>& keys) {
            u32 bits = cutoff.kept_bits(keys, octet) & ~interval.before().kept_bits(keys, octet);
            KEEP_ROLLED
            for (; bits != 0; bits &= bits - 1) {
                Token token = {~(8 * octet + lowest_bit(bits)), keys.at(lowest_bit(bits))};
                u32 slot = surveyed.group.claim(1);
                if (slot < LISTED_TOKENS) {
                    listed_tokens()[slot] = token;
                } else {
                    bin_token(token);
                }
            }
        });
        return surveyed.group.finish_claims();
    }

    // `listed` counts the tokens that the last pass over the row met, or is NONE. Returns the same.
    DEVICE u32 spread(Cutoff among, u32 listed) const {
        if (listed > LISTED_TOKENS) listed = gather(among);
        KEEP_ROLLED
        for (u32 entry = thread_index(); entry < lesser(listed, LISTED_TOKENS);
            entry += SAMPLER_THREADS) {
            Token token = listed_tokens()[entry];
            if (interval.holds(token.key, token.column())) bin_token(token);
        }
        return listed;
    }
};
