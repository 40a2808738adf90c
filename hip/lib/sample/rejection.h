// One workgroup takes a draft by rejection sampling: the twin of `src/cpu/rejection.rs`.
//
// A first pass adds up the kept tokens' masses. If the coin refuses the draft, a second runs
// Gumbel-max over what each mass has beyond the draft's share of that total. `sample/draft_probs`
// has checked the draft against the row. The other bounds are those of `select/chunk_list`.
#pragma once

#include "../softmax/real.h"
#include "routes.h"

// The tokens that a row is drawn from. The key of `ahead` is the best of them.
struct Support {
    Cutoff ahead, cutoff;
    Scale scale;

    DEVICE u32 bits(const Keys<1>& keys, u32 octet) const {
        return cutoff.kept_bits(keys, octet) & ~ahead.kept_bits(keys, octet);
    }
};

// value × fraction / 2³², rounded down.
DEVICE u64 wide_fraction(u64 value, u32 fraction) {
    return (value >> 32) * fraction + (u64(u32(value)) * fraction >> 32);
}

// A token's probability in the draft, as a part of the total.
DEVICE u64 draft_share(const Arguments& args, u64 total, u32 token) {
    u32 bits = (notes_of(args) - args.params.columns)[token];
    Unpacked own(bits);
    u64 share = wide_fraction(total, own.mantissa << 8) >> lesser(u32(126 - own.exponent), 63u);
    return !is_probability(bits) ? 0 : bits == FLOAT_ONE ? total : share;
}

struct Rejection {
    const Routes<true>& routes;
    Support support;
    MaxScore max_score = {support.scale, support.ahead.key};

    DEVICE u64 total_mass(u32 chunks) const {
        u64 own = 0;
        routes.open().surveyed.walk(chunks, [&](u32 octet, const Keys<1>& keys) {
            KEEP_ROLLED
            for (u32 bits = support.bits(keys, octet); bits != 0; bits &= bits - 1) {
                own += mass_at(max_score.distance(keys.at(lowest_bit(bits))));
            }
        });
        return routes.group.sum(own);
    }

    DEVICE bool accepts(u32 draft, u64 total) const {
        Request request = routes.open().request;
        u32 key = request.row.key(draft), coin = request.noise().halves(0, 2).word[1];
        bool is_kept = support.cutoff.keeps(key, draft) & !support.ahead.keeps(key, draft);
        u64 bar = wide_fraction(draft_share(request.args, total, draft), coin);
        return uniform(is_kept & (bar < mass_at(max_score.distance(key))));
    }

    // NONE if no mass is left.
    DEVICE u32 draw_residual(u32 chunks, u64 total) const {
        auto stage = routes.open();
        Noise given = stage.request.noise();
        Noise noise = {parked(given.seed_low), parked(given.seed_high), parked(given.stream),
            parked(given.position)};
        Draw best = 0;
        stage.surveyed.walk(chunks, [&](u32 octet, const Keys<1>& keys) {
            Quad highs = noise.halves(octet, RESIDUAL_HALVES);
            KEEP_ROLLED
            for (u32 bits = support.bits(keys, octet); bits != 0; bits &= bits - 1) {
                u32 token = 8 * octet + lowest_bit(bits), high = Noise::half_of(highs, token);
                u32 distance = max_score.distance(keys.at(token % 8));
                // The logarithm of its whole mass is under 41 less its distance.
                u32 most = saturating_subtract(41 * ONE, distance) + most_gumbel(high);
                if (most < u32(best >> 32)) continue;
                u64 mass = mass_at(distance), share = draft_share(stage.request.args, total, token);
                if (mass <= share) continue;
                u32 low = Noise::half_of(noise.halves(octet, RESIDUAL_HALVES + 1), token);
                u32 score = fixed_log2(mass - share) + gumbel(high << 16 | low);
                best = greater(best, u64(score) << 32 | ~token);
            }
        });
        return ~u32(routes.group.max(best));
    }

    // The row's token. Its plain one stays if it has no draft, keeps one token, or has no residual.
    DEVICE u32 accept_or_redraw(u32 count, u32 plain) const {
        u32 draft = load_uniform(notes_of(reload(routes.args)) + NOTE_DRAFT);
        if (draft == NONE || uniform(count) == 1) return plain;
        u32 chunks = routes.open().surveyed.chunks_within(support.cutoff);
        u64 total = total_mass(chunks);
        if (accepts(draft, total)) return draft;
        u32 redrawn = draw_residual(chunks, total);
        return redrawn == NONE ? plain : redrawn;
    }
};
