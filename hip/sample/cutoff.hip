// One workgroup finds a row's cutoff, and leaves it in scratch for Gumbel-max.
//
// The bounds are those of `softmax/cutoff`, `softmax/cutoff_refine` and `sample/request`.

#include "../lib/sample/partials.h"
#include "../lib/softmax/cutoff.h"

template <bool CHUNKED> DEVICE void sample_cutoff(const Arguments& args) {
    Workgroup group(SAMPLER_THREADS);
    Request request(args);
    if (request.route() < Route::CUTOFF) return;
    Cutoff cutoff = Cutoff::keep_all();
    if (request.route() == Route::CUTOFF) {
        u32 own_top = own_summary<CHUNKED>(group, request).first;
        auto reopen = [&] { return request.reopened(); };
        cutoff = find_cutoff<CHUNKED>(group, reopen(), own_top, reopen);
    }
    if (group.thread == 0) stored_cutoff(request.reopened().row) = cutoff;
}
