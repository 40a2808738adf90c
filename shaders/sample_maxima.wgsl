// The sampler's first pass over a long row. It writes a tile's run maxima, its best key and
// whether it held a NaN, and clears the row's survey. With PATCH_SPAN it first patches the tile.
//
// The bounds are those of `runs.wgsl` and `patching.wgsl`.

#import runs
#import survey
#import workgroup
#if PATCH_SPAN
#import patching
#endif

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    let tile = invocation.group.x;
    if (tile >= tile_count() || slot_of(batch_row()) == NONE) {
        return;
    }
    open_route();
#if PATCH_SPAN
    patch_span(tile);
    storageBarrier();
#endif
#if HAS_PREFIX
    if (route == ROUTE_RACE || route == ROUTE_REFUSED) {
        return;
    }
    if (tile == 0u && needs_survey()) {
        for (var word = thread; word < 3u * BINS; word += THREADS) {
            scratch[survey_word(0u, word)] = 0u;
        }
    }
#endif

    let keys = load_tile(tile);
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
