// One workgroup a row ends its draw. A row with a small top-k is drawn here. Any other gets its
// Gumbel-max here if it is short, and otherwise only merges its tiles' draws.
//
// The bounds are those of `select/workgroup_select` and `sample/request`.

#include "../lib/sample/finalize.h"
#include "../lib/sample/gumbel_max.h"
#include "../lib/sample/small_k.h"

template <bool CHUNKED> DEVICE void sample_select(const Arguments& args) {
    Workgroup group(SAMPLER_THREADS);
    Request request(args);
    Pair summary = args.constants.has_filters ? own_summary<CHUNKED>(group, request) : Pair{};
    Route route = request.route();
    if (route == Route::REFUSED) {
        Request refused = request.reopened();
        return refuse_row(refused, refused.refusal());
    }

    Draw draw = {};
    if (route == Route::SMALL_K) {
        draw = draw_from_small_k<CHUNKED>(group, request.reopened());
        draw.count += summary.second * SAW_NAN;
    } else if constexpr (CHUNKED) {
        draw = own_tile_draws(group, request.reopened());
    } else {
        Request reopened = request.reopened();
        Cutoff cutoff = Cutoff::keep_all();
        if (reopened.args.constants.has_cutoff) {
            cutoff = stored_cutoff(reopened.row);
        } else if (reopened.args.constants.log_probs && group.thread == 0) {
            stored_cutoff(reopened.row) = cutoff;
        }
        KEEP_ROLLED
        for (u32 tile = 0; is_in_row<1>(group, tile, reopened.row); tile++) {
            draw.merge(draw_from_tile<1>(group, reopened, tile, cutoff));
        }
    }
    finalize_row(group, request.reopened(), draw);
}
