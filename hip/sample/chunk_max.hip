// The sampler's first pass over a long row. It writes a tile's chunk maxima, its best key and
// whether it held a NaN. For a cutoff it also writes the chunks' second best keys, and clears the
// row's histogram. It may apply bias and penalties to the tile first.
//
// The bounds are those of `select/chunk_max` and `sample/penalties` in the library.

#include "../lib/sample/partials.h"
#include "../lib/sample/penalties.h"
#include "../lib/select/chunk_max.h"
#include "../lib/softmax/mass_histogram.h"

template <u32 OCTETS, bool ADJUSTS_HERE, bool HAS_CUTOFF>
DEVICE void sample_chunk_max(const Arguments& args) {
    Workgroup group(STREAM_THREADS);
    Request request(args);
    const Row& row = request.row;
    u32 tile = group_x();
    if (!is_in_row<OCTETS>(group, tile, row) || request.slot.is_padding()) return;
    Octets<OCTETS> places = tile_octets<OCTETS>(group, tile);
    Keys<OCTETS> keys;
    if constexpr (ADJUSTS_HERE) keys = load_and_adjust_tile(request, tile);
    // Under a promise of a small top-k every row needs this pass, so no load waits for the slot.
    if constexpr (HAS_CUTOFF) {
        Route route = ADJUSTS_HERE ? request.reopened().route() : request.route();
        if (route == Route::UNFILTERED || route == Route::REFUSED) return;
        if (tile == 0 && route == Route::CUTOFF) Bins::in_scratch(request).clear(group.thread);
    }
    if constexpr (!ADJUSTS_HERE) keys = row.load(places);

    write_chunk_maxima(chunk_maxima(args, row), places, keys);
    if constexpr (HAS_CUTOFF) write_chunk_seconds(chunk_seconds(args, row), places, keys);
    Pair summary = group.max(Pair{keys.max(), keys.has_nan()});
    if (group.thread == 0) store_quad(tile_partial(row, tile), {{summary.first, summary.second}});
}
