// The sampler's first pass over a long row. It writes a tile's run maxima, its best key and
// whether it held a NaN. For a prefix it also writes the runs' second best keys, and clears the
// row's survey. It may patch the tile first.
//
// The bounds are those of `tile.h` and `patching.h`.

#include "lib/patching.h"
#include "lib/records.h"
#include "lib/survey.h"
#include "lib/tile.h"

template <u32 OCTETS, bool PATCHES_HERE, bool HAS_PREFIX>
DEVICE void sample_maxima(const Arguments& given) {
    Workgroup group(STREAM_THREADS);
    Request request(given);
    const Row& row = request.row;
    u32 tile = group_x();
    if (!is_in_row<OCTETS>(group, tile, row) || request.slot.is_padding()) return;
    Places<OCTETS> places = tile_places<OCTETS>(group, tile);
    Keys<OCTETS> keys;
    if constexpr (PATCHES_HERE) keys = load_and_patch_tile(request, tile);
    // Under a promise of a small top-k every row needs this pass, so no load waits for the slot.
    if constexpr (HAS_PREFIX) {
        Route route = PATCHES_HERE ? request.reopened().route() : request.route();
        if (route == Route::RACE || route == Route::REFUSED) return;
        if (tile == 0 && route == Route::PREFIX) Bins::in_scratch(request).clear(group.thread);
    }
    if constexpr (!PATCHES_HERE) keys = row.load(places);

    write_run_maxima(row.scratch + given.params.list_offset, places, keys);
    if constexpr (HAS_PREFIX) write_run_seconds(run_seconds(given, row), places, keys);
    Pair summary = group.max(Pair{keys.max(), keys.has_nan()});
    if (group.thread == 0) store_quad(tile_record(row, tile), {{summary.first, summary.second}});
}
