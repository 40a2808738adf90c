// The sampler's first pass over a long row. It writes a tile's run maxima, its best key and
// whether it held a NaN. For a prefix it also writes the runs' second best keys, and clears the
// row's survey. It may patch the tile first.
//
// The bounds are those of `tile.h` and `penalties.h`.

#include "../lib/load/tile.h"
#include "../lib/sample/partials.h"
#include "../lib/sample/penalties.h"
#include "../lib/softmax/mass_histogram.h"

template <u32 OCTETS, bool ADJUSTS_HERE, bool HAS_CUTOFF>
DEVICE void sample_chunk_max(const Arguments& args) {
    Workgroup group(STREAM_THREADS);
    Request request(args);
    const Row& row = request.row;
    u32 tile = group_x();
    if (!is_in_row<OCTETS>(group, tile, row) || request.slot.is_padding()) return;
    Places<OCTETS> places = tile_places<OCTETS>(group, tile);
    Keys<OCTETS> keys;
    if constexpr (ADJUSTS_HERE) keys = load_and_patch_tile(request, tile);
    // Under a promise of a small top-k every row needs this pass, so no load waits for the slot.
    if constexpr (HAS_CUTOFF) {
        Route route = ADJUSTS_HERE ? request.reopened().route() : request.route();
        if (route == Route::RACE || route == Route::REFUSED) return;
        if (tile == 0 && route == Route::PREFIX) Bins::in_scratch(request).clear(group.thread);
    }
    if constexpr (!ADJUSTS_HERE) keys = row.load(places);

    write_run_maxima(row.scratch + args.params.list_offset, places, keys);
    if constexpr (HAS_CUTOFF) write_run_seconds(run_seconds(args, row), places, keys);
    Pair summary = group.max(Pair{keys.max(), keys.has_nan()});
    if (group.thread == 0) store_quad(tile_record(row, tile), {{summary.first, summary.second}});
}
