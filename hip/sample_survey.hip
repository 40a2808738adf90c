// Adds a tile's tokens to the row's survey: counts and masses by distance below the best logit.
// A distance is clamped to the last bin, and `sample_maxima` has cleared them.

#include "lib/records.h"
#include "lib/survey.h"

DEVICE void sample_survey(const Arguments& given) {
    Workgroup group(STREAM_THREADS);
    Request request(given);
    if (request.route() != Route::PREFIX || !needs_survey(request)) return;
    u32 octets = given.constants.octets, bins = given.constants.bins;
    u32 top = KEY_PADDING;
    for (u32 tile = group.thread; tile * octets * group.threads < request.row.octets();
        tile += group.threads) {
        top = greater(top, *tile_record(request.row, tile));
    }
    for (u32 bin = group.thread; bin < bins; bin += group.threads) Bins::in_lds().clear(bin);
    Ruler ruler = {request.filter_scale(), group.max(top)};
    KEEP_ROLLED
    for (u32 step = 0; step < octets; step++) {
        survey_octet(request, ruler, (group_x() * octets + step) * group.threads + group.thread);
    }
    barrier();

    Bins survey = Bins::in_scratch(request);
    for (u32 bin = group.thread; bin < bins; bin += group.threads) {
        Weight weight = Bins::in_lds().read(bin);
        if (weight.count == 0) continue;
        global_add(survey.counts + bin, weight.count);
        global_add(survey.masses + bin, weight.mass);
    }
}
