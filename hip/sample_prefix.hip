// One workgroup finds where a row's kept prefix ends, and leaves that in scratch for the race.
//
// The bounds are those of `prefix.h`, `stretch.h` and `request.h`.

#include "lib/prefix.h"
#include "lib/summary.h"

template <bool RUNS> DEVICE void sample_prefix(const Arguments& given) {
    Workgroup group(SAMPLER_THREADS);
    Request request(given);
    if (request.route() < Route::PREFIX) return;
    Prefix prefix = Prefix::whole_row();
    if (request.route() == Route::PREFIX) {
        u32 own_top = own_summary<RUNS>(group, request).first;
        prefix = find_prefix<RUNS>(group, request.reopened(), own_top);
    }
    if (group.thread == 0) prefix_record(request.reopened().row) = prefix;
}
