// Streams a tile and writes the best key of each run of 32 values. For the sampler it also notes
// the tile's best key and whether it held a NaN, and clears the row's survey.
//
// A tile that holds any of the row writes all its runs, and scratch has room for whole tiles.

#import tile
#if SAMPLING
#import survey
#import workgroup
#endif

@group(0) @binding(3) var<storage, read_write> scratch: array<u32>;

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
#if SAMPLING
    start_workgroup();
#endif
    let tile = invocation.group.x;
    if (tile >= tile_count()) {
        return;
    }
#if HAS_PREFIX
    open_request();
    if (request.route == ROUTE_RACE) {
        return;
    }
    if (tile == 0u && needs_survey()) {
        for (var word = thread; word < 3u * BINS; word += THREADS) {
            scratch[survey_word(0u, word)] = 0u;
        }
    }
#endif

    let keys = load_tile(tile);
#unroll step OCTETS
    let best = quad_max(octet_max(keys[step]));
    if (thread % RUN_OCTETS == 0u) {
        scratch[row.scratch + params.list_offset + tile_octet(tile, step) / RUN_OCTETS] = best;
    }
#endunroll

#if SAMPLING
    var saw_nan = false;
#unroll step OCTETS
    saw_nan |= octet_has_nan(keys[step]);
#endunroll
    let summary = workgroup_max_pair(vec2(thread_max(keys), u32(saw_nan)));
    if (thread < 2u) {
        scratch[4u * tile_record(tile) + thread] = select(summary.x, summary.y, thread == 1u);
    }
#endif
}
