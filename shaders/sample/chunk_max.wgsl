// The sampler's first pass over a long row. It writes a tile's chunk maxima, its best key and
// whether it held a NaN. For a cutoff it also writes the chunks' second best keys, and clears the
// row's histogram. It may apply bias and penalties to the tile first.
//
// The bounds are those of `select/chunk_max` and `sample/penalties` in the library.

#import select/chunk_max
#import softmax/mass_histogram
#import sample/partials
#import sample/request
#if ADJUSTS_HERE
#import sample/penalties
#endif

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    let tile = invocation.group.x;
    if (tile >= tile_count(row) || is_padding(slot_of(params.first_row + row.index))) {
        return;
    }
    let request = open_request(row);
    let route = route_of(request);
#if ADJUSTS_HERE
    let keys = load_and_adjust_tile(request, tile);
#endif
#if HAS_CUTOFF
    if (route == ROUTE_UNFILTERED || route == ROUTE_REFUSED) {
        return;
    }
    if (tile == 0u && (route == ROUTE_CUTOFF && needs_histogram(row, request.filters))) {
        for (var word = thread; word < 3u * BINS; word += THREADS) {
            scratch[histogram_at(row, 0u, word)] = 0u;
        }
    }
#endif
#if !ADJUSTS_HERE
    let keys = load_tile(row, tile);
#endif

    write_chunk_maxima(row, tile, keys);
    var saw_nan = false;
#unroll step OCTETS
    saw_nan |= octet_has_nan(keys[step]);
#endunroll
    let summary = workgroup_max_pair(vec2(thread_max(keys), u32(saw_nan)));
    if (thread < 2u) {
        scratch[4u * partial_at(row, tile) + thread] = select(summary.x, summary.y, thread == 1u);
    }
}
