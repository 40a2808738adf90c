// Whether top-p keeps one token, as far as floats can prove it, without the row's cutoff.
//
// A token is kept when the mass ahead of it is under p of the row's. The chunks' records bound that
// mass from both sides, and only if p lies between are the chunks in doubt read again. The bounds
// on what is read are those of `select/chunk_list`.
#pragma once

#include "../select/chunk_list.h"
#include "filters.h"
#include "float_scale.h"

// Of the total. A float sum here is off by under 1.8e-5 of itself, and an exact one by 3.5e-6. Near
// the goal, the sums that are compared come to under twice the total.
constexpr float MASS_ERROR = 0x1p-14f;
// A flat row is all in doubt, but most of its tokens prove kept after a few blocks.
constexpr u32 WEIGHED_AT_ONCE = 8 * SAMPLER_THREADS;

enum Verdict : u32 { KEPT, DROPPED, UNPROVED };

// The row's mass, and the least and the most of it that lies ahead of a token or is its own.
struct MassBounds {
    float total, least, most;
};

DEVICE MassBounds wave_sum(MassBounds own) {
    return {wave_sum(own.total), wave_sum(own.least), wave_sum(own.most)};
}

// This thread's share. It lists the chunks in doubt: those whose other tokens weigh enough for one
// of them to be ahead too.
template <class Surveyed>
DEVICE MassBounds weigh_records(const Surveyed& surveyed, Scales scales, Cutoff through) {
    float own_mass = scales.weigh(through.key);
    MassBounds sums = {};
    surveyed.records.for_rounds([&](u32 first) {
        auto maxima = surveyed.records.load_round(MAXIMA, first);
        auto masses = surveyed.records.load_round(MASSES, first);
        MassBounds round = {};
        surveyed.list(first, surveyed.flag_records([&](u32 record) {
            float best = scales.weigh(maxima[record]), whole = best * float_of(masses[record]);
            bool reaches =
                through.keeps(maxima[record], CHUNK * surveyed.records.chunk_of(first, record));
            bool is_in_doubt = reaches & (whole * (1.0f + MASS_ERROR) - best >= own_mass);
            float least = reaches ? best : 0.0f;
            float most = is_in_doubt ? whole : least;
            round = {round.total + whole, opaque_vector(round.least + least),
                opaque_vector(round.most + most)};
            return is_in_doubt;
        }));
        sums = {sums.total + round.total, sums.least + round.least, sums.most + round.most};
    });
    return sums;
}

// This thread's share of the mass behind a token, in one block of the chunks' octets.
template <class Surveyed>
DEVICE float weigh_behind(
    const Surveyed& surveyed, Scales scales, Cutoff through, u32 chunks, u32 first) {
    u32 end = lesser(first + WEIGHED_AT_ONCE, surveyed.places(chunks));
    float sum = 0.0f;
    KEEP_ROLLED
    for (u32 place = first + thread_index(); place < end; place += 2 * SAMPLER_THREADS) {
        u32 next = place + SAMPLER_THREADS;
        Octets<2> places = {{surveyed.octet_at(chunks, place),
            next < end ? surveyed.octet_at(chunks, next) : PAST_EVERY_ROW}};
        Keys<2> keys = surveyed.row.load(places);
        float behind = 0.0f;
        UNROLL(step, 2)
            UNROLL(i, 8) {
                u32 key = keys.octet[step][i];
                behind += through.keeps(key, 8 * places.octet[step] + i) ? 0.0f : scales.weigh(key);
            }
        sum += behind;
    }
    return sum;
}

// For a row that floats serve, whose top-p is measured against all of it.
template <class Surveyed>
DEVICE Verdict test_top_p(
    const Surveyed& surveyed, const FilteredRow& filtered, u32 top, u32 key, u32 token) {
    Scales scales(filtered.filter_scale(), top);
    Cutoff through = {key, token + 1};
    MassBounds own = weigh_records(surveyed, scales, through);
    u32 chunks = surveyed.group.finish_claims();
    MassBounds sums = surveyed.group.sum(own);

    float own_mass = scales.weigh(key);
    float goal = float(filtered.header[SLOT_TOP_P]) * 0x1p-32f * sums.total
        + (filtered.asks_for(FLAG_DROPS_CROSSING) ? 0.0f : own_mass);
    // The best token is always kept, and any other has a mass of 1 ahead of it.
    float kept_below = greater(goal, own_mass + 1.0f) - MASS_ERROR * sums.total;
    float dropped_above = greater(goal, own_mass) + MASS_ERROR * sums.total;
    if (uniform(sums.most < kept_below)) return KEPT;
    if (uniform(sums.least > dropped_above)) return DROPPED;
    float mass = chunks <= Surveyed::CAPACITY ? sums.most : sums.total;
    KEEP_ROLLED
    for (u32 first = 0; first < surveyed.places(chunks); first += WEIGHED_AT_ONCE) {
        mass -= surveyed.group.sum(weigh_behind(surveyed, scales, through, chunks, first));
        if (uniform(mass < kept_below)) return KEPT;
    }
    return uniform(mass > dropped_above) ? DROPPED : UNPROVED;
}
