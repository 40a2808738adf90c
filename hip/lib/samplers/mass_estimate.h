// A row's mass as floats give it, from a record of each chunk that the survey left. One workgroup
// would take far longer to weigh the row exactly. The bounds are those of `select/records`.
#pragma once

#include "../sample/survey.h"

// In units of distance: twice the error of a float sum and an exact one, as `softmax/nucleus` has
// them.
constexpr u32 ESTIMATE_ERROR = 1024;

DEVICE bool estimates_mass(const Request& request) {
    return request.asks_for(FLAG_RANGED) & !request.is_greedy()
        & (request.slot.extra(EXTRA_MIROSTAT) == 2);
}

DEVICE void record_mass(
    const Request& request, const Records<true>& records, const Numbers<1>& numbers) {
    float logits[8];
    UNROLL(i, 8) logits[i] = clamped_number(numbers.bits.octet[0][i]);
    records.store(
        MASSES, numbers.places.octet[0],
        chunk_mass(request.scale(), logits, quad_max(numbers.best_key(0))));
}

// For a row that floats serve.
DEVICE u64 estimate_mass(Workgroup& group, const Records<true>& records, Scales scales) {
    float sum = 0.0f;
    records.for_rounds([&](u32 first) {
        auto maxima = records.load_round(MAXIMA, first);
        auto masses = records.load_round(MASSES, first);
        float round = 0.0f;
        UNROLL(record, sizeof maxima / 4)
            round += scales.weigh(maxima[record]) * float_of(masses[record]);
        sum += round;
    });
    return mass_of_float(group.sum(sum));
}
