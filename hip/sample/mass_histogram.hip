// Adds a tile's tokens to the row's survey: counts and masses by distance below the best logit.
// A distance is clamped to the last bin, and `sample/chunk_max` has cleared them.

#include "../lib/sample/partials.h"
#include "../lib/softmax/mass_histogram.h"

DEVICE void sample_mass_histogram(const Arguments& args) {
    Workgroup group(STREAM_THREADS);
    Request request(args);
    if (request.route() != Route::PREFIX || !needs_survey(request)) return;
    u32 octets = args.constants.octets, first = group_x() * octets * group.threads + group.thread;
    Fetched<1> fetched = request.row.fetch(Places<1>{{first}});
    u32 top = KEY_PADDING;
    for (u32 tile = group.thread; tile * octets * group.threads < request.row.octets();
        tile += group.threads) {
        top = greater(top, *tile_record(request.row, tile));
    }
    Bins::in_lds().clear(group.thread);
    Ruler ruler = {request.filter_scale(), group.max(top)};
    KEEP_ROLLED
    for (u32 step = 1; step <= octets; step++) {
        Keys<1> keys = request.row.decode(fetched);
        if (step < octets) fetched = request.row.fetch(Places<1>{{first + step * group.threads}});
        survey_octet(request, ruler, keys);
    }
    barrier();

    Bins survey = Bins::in_scratch(request);
    Weight weight = Bins::in_lds().read(group.thread);
    if (weight.count != 0) global_add(survey.counts + group.thread, weight.count);
    if (weight.mass != 0) global_add(survey.masses + group.thread, weight.mass);
}
