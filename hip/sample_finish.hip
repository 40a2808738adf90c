// One workgroup a row merges its tiles' standings into the result. It reads only the tiles of the
// row's length.

#include "lib/settle.h"

DEVICE void sample_finish(const Arguments& given) {
    Workgroup group(given.constants.threads);
    Request request(given);
    // Merged before the route is known, so that these loads are in flight with the slot's.
    Standing standing = {};
    u32 tile_values = given.constants.tile_values;
    KEEP_ROLLED
    for (u32 tile = group.thread; tile * tile_values < request.row.length; tile += group.threads) {
        standing.merge(tile_standing(request.row, tile));
    }
    if (request.route() >= Route::PREFIX) {
        settle_row(group, request, standing);
    } else if (!given.constants.has_shortlist) {
        // Otherwise `sample_select` has settled the row, and may have stopped its slot since.
        refuse_row(request, request.refusal());
    }
}
