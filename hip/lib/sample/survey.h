// The one pass over a row. It records each chunk's best key and, where the row's request needs
// them, its mass and a bound on its best noisy score. The bounds are those of `select/records`.
#pragma once

#include "../load/numbers.h"
#include "../select/records.h"
#include "../softmax/float_scale.h"
#include "../workgroup/reduce_scan.h"
#include "noise_bounds.h"
#include "request.h"

// Above 2²⁰ tokens, with room for one from each lane of a wave.
constexpr u32 SAW_NAN = 0x200000;

// What some of a row's chunks add up to.
struct alignas(16) Summary {
    u32 top;
    // The best `rough_level`, as `ordered_bits`.
    u32 lead;
    // Where the kept are counted the tokens above −inf, and SAW_NAN once if any is a NaN.
    u32 count;

    static DEVICE u32 clamped(u32 count) {
        return count % SAW_NAN + (count >= SAW_NAN ? SAW_NAN : 0);
    }

    DEVICE void merge(Summary other) {
        *this = {greater(top, other.top), greater(lead, other.lead), clamped(count + other.count)};
    }
};

// It also sums the counts, as `merge` does. `Workgroup::max` finds it by this name.
DEVICE Summary wave_max(Summary own) {
    return {wave_max(own.top), wave_max(own.lead), Summary::clamped(wave_sum(own.count))};
}

// The bits of a float, in units of the mass of the chunk's best.
DEVICE u32 chunk_mass(Scale scale, const float (&logits)[8], u32 best) {
    Scales scales(scale, best);
    float mass = 0.0f;
    UNROLL(i, 8) mass += scales.weigh_logit(logits[i]);
    return bits_of(float(quad_sum(u32(mass * 0x1p26f))) * 0x1p-26f);
}

template <class Records, u32 OCTETS>
DEVICE Summary survey(
    const Request& request, const Records& records, const Numbers<OCTETS>& numbers,
    u32 first_octet = 0) {
    const Octets<OCTETS>& places = numbers.places;
    Summary summary = {0, 0, numbers.had_nan ? SAW_NAN : 0};
    u32 best[OCTETS];
    UNROLL(step, OCTETS) {
        records.store(MAXIMA, places.octet[step], best[step] = quad_max(numbers.best_key(step)));
        summary.top = greater(summary.top, best[step]);
    }
    if (request.args.constants.counts_kept) {
        UNROLL(step, OCTETS)
            UNROLL(i, 8) summary.count += numbers.bits.octet[step][i] != FLOAT_MINUS_INFINITY;
    }
    if (!request.may_race()) return summary;
    UNROLL(step, OCTETS) {
        Quad halves = request.noise().halves(first_octet + places.octet[step], 0);
        float logits[8], lead = -0x1p126f;
        UNROLL(i, 8) {
            logits[i] = clamped_number(numbers.bits.octet[step][i]);
            float level =
                rough_level(float_scale(request.scale()), logits[i], Noise::half_of(halves, i));
            lead = float_max(lead, level);
        }
        u32 bound = ordered_bits(lead + level_doubt(has_zero_half(halves)));
        records.store(BOUNDS, places.octet[step], quad_max(bound));
        summary.lead = greater(summary.lead, ordered_bits(lead));
        if (!request.may_test_top_p()) continue;
        records.store(
            MASSES, places.octet[step], chunk_mass(request.filter_scale(), logits, best[step]));
    }
    return summary;
}
