// Races the kept tokens of a tile, and writes the standing to the tile's record. Only tokens
// inside the row can run: padding is never kept.

#include "lib/race.h"

template <u32 OCTETS> DEVICE void sample_race(const Arguments& given) {
    Workgroup group(STREAM_THREADS);
    Request request(given);
    Prefix prefix = Prefix::whole_row();
    // Without filters, even a refused row races, so that its loads need not wait for its slot.
    if (request.slot.is_padding()) return;
    if (given.constants.has_prefix) {
        prefix = prefix_record(request.row);
        if (request.route() < Route::PREFIX) return;
    }
    Standing standing = group.max(race_tile<OCTETS>(group, request, group_x(), prefix));
    if (group.thread == 0) tile_standing(request.row, group_x()) = standing;
}
