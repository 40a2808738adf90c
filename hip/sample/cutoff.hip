// One workgroup finds where a row's kept prefix ends, and leaves that in scratch for the race.
//
// The bounds are those of `cutoff.h`, `cutoff_refine.h` and `request.h`.

#include "../lib/sample/summary.h"
#include "../lib/softmax/cutoff.h"

template <bool CHUNKED> DEVICE void sample_cutoff(const Arguments& args) {
    Workgroup group(SAMPLER_THREADS);
    Request request(args);
    if (request.route() < Route::PREFIX) return;
    Prefix prefix = Prefix::whole_row();
    if (request.route() == Route::PREFIX) {
        u32 own_top = own_summary<CHUNKED>(group, request).first;
        prefix = find_prefix<CHUNKED>(group, request.reopened(), own_top);
    }
    if (group.thread == 0) prefix_record(request.reopened().row) = prefix;
}
