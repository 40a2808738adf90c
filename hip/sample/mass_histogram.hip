// Where every row needs its exact cutoff, a tile's tokens are added to the row's histogram here, as
// one workgroup is slow to weigh a long row: counts and masses by distance below the best logit.
//
// A distance is clamped to the last bin, and `sample/survey` has cleared them.

#include "../lib/sample/partials.h"
#include "../lib/softmax/mass_histogram.h"

DEVICE void sample_mass_histogram(const Arguments& args) {
    Workgroup group(STREAM_THREADS);
    Request request(args);
    if (request.refusal() != 0 || !request.may_search()) return;
    u32 octets = args.constants.octets, first = group_x() * octets * group.threads + group.thread;
    Fetched<1> fetched = request.row.fetch(Octets<1>{{first}});
    u32 top = own_tile_summaries(args, request.row).top;
    Bins::in_lds().clear(group.thread);
    MaxScore max_score = {request.filter_scale(), group.max(top)};
    KEEP_ROLLED
    for (u32 step = 1; step <= octets; step++) {
        Keys<1> keys = request.row.decode(fetched);
        if (step < octets) fetched = request.row.fetch(Octets<1>{{first + step * group.threads}});
        bin_keys(request, max_score, keys.octet[0]);
    }
    barrier();

    Bins histogram = Bins::in_scratch(request);
    Totals totals = Bins::in_lds().read(group.thread);
    if (totals.count != 0) global_add(histogram.counts + group.thread, totals.count);
    if (totals.mass != 0) global_add(histogram.masses + group.thread, totals.mass);
}
