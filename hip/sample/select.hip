// One workgroup a row ends its draw. A row with a small top-k is drawn here. Any other races here
// if it is short, and otherwise only merges its tiles' standings.
//
// The bounds are those of `workgroup_select.h` and `request.h`.

#include "../lib/sample/finalize.h"
#include "../lib/sample/gumbel_max.h"
#include "../lib/sample/small_k.h"
#include "../lib/sample/summary.h"

template <bool CHUNKED> DEVICE void sample_select(const Arguments& args) {
    Workgroup group(SAMPLER_THREADS);
    Request request(args);
    Pair summary = args.constants.has_filters ? own_summary<CHUNKED>(group, request) : Pair{};
    Route route = request.route();
    if (route == Route::REFUSED) {
        Request refused = request.reopened();
        return refuse_row(refused, refused.refusal());
    }

    Standing standing = {};
    if (route == Route::SHORTLIST) {
        standing = draw_from_shortlist<CHUNKED>(group, request.reopened());
        standing.tally += summary.second * NAN_TALLY;
    } else if constexpr (CHUNKED) {
        standing = own_tile_standings(group, request.reopened());
    } else {
        Request racing = request.reopened();
        Prefix prefix = Prefix::whole_row();
        if (racing.args.constants.has_cutoff) {
            prefix = prefix_record(racing.row);
        } else if (racing.args.constants.log_probs && group.thread == 0) {
            prefix_record(racing.row) = prefix;
        }
        KEEP_ROLLED
        for (u32 tile = 0; is_in_row<1>(group, tile, racing.row); tile++) {
            standing.merge(race_tile<1>(group, racing, tile, prefix));
        }
    }
    settle_row(group, request.reopened(), standing);
}
