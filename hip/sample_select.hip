// One workgroup a row applies its filters. A row with a small top-k is drawn here. For any other,
// it finds the kept prefix: a short row then races here, and a long one leaves it in scratch.
//
// The bounds are those of `shortlist.h`, `prefix.h` and `request.h`.

#include "lib/draw.h"
#include "lib/prefix.h"
#include "lib/race.h"
#include "lib/settle.h"

// This thread's share of the row's best key, and of whether it holds a NaN.
template <bool RUNS> DEVICE Pair own_summary(const Workgroup& group, const Request& request) {
    const Row& row = request.row;
    Pair summary = {};
    u32 part_values = RUNS ? request.given.constants.tile_values : 8;
    KEEP_ROLLED
    for (u32 part = group.thread; part * part_values < row.length; part += group.threads) {
        Pair own;
        if constexpr (RUNS) {
            Quad record = load_quad(tile_record(row, part));
            own = {record.word[0], record.word[1]};
        } else {
            Keys<1> keys = row.load_octet(part);
            own = {keys.max(), keys.has_nan()};
        }
        summary = {greater(summary.first, own.first), summary.second | own.second};
    }
    return summary;
}

template <bool RUNS> DEVICE void sample_select(const Arguments& given) {
    Workgroup group(given.constants.threads);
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
    } else {
        Prefix prefix = Prefix::whole_row();
        if (route == Route::PREFIX)
            prefix = find_prefix<RUNS>(group, request.reopened(), summary.first);
        Request racing = request.reopened();
        if ((RUNS || racing.given.constants.reports) && group.thread == 0)
            prefix_record(racing.row) = prefix;
        if constexpr (RUNS) {
            return;
        } else {
            KEEP_ROLLED
            for (u32 tile = 0; is_in_row<1>(group, tile, racing.row); tile++) {
                standing.merge(race_tile<1>(group, racing, tile, prefix));
            }
        }
    }
    settle_row(group, request.reopened(), standing);
}
