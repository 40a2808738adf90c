// One workgroup a row ends its draw. A row with a small top-k is drawn here. Any other races here
// if it is short, and otherwise only merges its tiles' standings.
//
// The bounds are those of `shortlist.h` and `request.h`.

#include "lib/draw.h"
#include "lib/race.h"
#include "lib/settle.h"
#include "lib/summary.h"

template <bool RUNS> DEVICE void sample_select(const Arguments& given) {
    Workgroup group(SAMPLER_THREADS);
    Request request(given);
    Pair summary = given.constants.has_shortlist ? own_summary<RUNS>(group, request) : Pair{};
    Route route = request.route();
    if (route == Route::REFUSED) {
        Request refused = request.reopened();
        return refuse_row(refused, refused.refusal());
    }

    Standing standing = {};
    if (route == Route::SHORTLIST) {
        standing = draw_from_shortlist<RUNS>(group, request.reopened());
        standing.tally += summary.second * NAN_TALLY;
    } else if constexpr (RUNS) {
        standing = own_tile_standings(group, request.reopened());
    } else {
        Request racing = request.reopened();
        Prefix prefix = Prefix::whole_row();
        if (racing.given.constants.has_prefix) {
            prefix = prefix_record(racing.row);
        } else if (racing.given.constants.reports && group.thread == 0) {
            prefix_record(racing.row) = prefix;
        }
        KEEP_ROLLED
        for (u32 tile = 0; is_in_row<1>(group, tile, racing.row); tile++) {
            standing.merge(race_tile<1>(group, racing, tile, prefix));
        }
    }
    settle_row(group, request.reopened(), standing);
}
