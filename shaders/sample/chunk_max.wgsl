// The sampler's first pass over a long row. It writes a tile's run maxima, its best key and
// whether it held a NaN. For a prefix it also writes the runs' second best keys, and clears the
// row's survey. It may patch the tile first.
//
// The bounds are those of `chunk_max.wgsl` and `penalties.wgsl`.

#import select/chunk_max
#import softmax/mass_histogram
#import workgroup/reduce_scan
#if ADJUSTS_HERE
#import sample/penalties
#endif

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    let tile = invocation.group.x;
    if (tile >= tile_count() || is_padding(slot_of(batch_row()))) {
        return;
    }
    open_route();
#if ADJUSTS_HERE
    let keys = load_and_patch_tile(tile);
#endif
#if HAS_CUTOFF
    if (route == ROUTE_RACE || route == ROUTE_REFUSED) {
        return;
    }
    if (tile == 0u && needs_survey()) {
        for (var word = thread; word < 3u * BINS; word += THREADS) {
            scratch[survey_word(0u, word)] = 0u;
        }
    }
#endif
#if !ADJUSTS_HERE
    let keys = load_tile(tile);
#endif

    write_run_maxima(tile, keys);
    var saw_nan = false;
#unroll step OCTETS
    saw_nan |= octet_has_nan(keys[step]);
#endunroll
    let summary = workgroup_max_pair(vec2(thread_max(keys), u32(saw_nan)));
    if (thread < 2u) {
        scratch[4u * tile_record(tile) + thread] = select(summary.x, summary.y, thread == 1u);
    }
}
