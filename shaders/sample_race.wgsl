// Races the kept tokens of a tile, and writes the standing to the tile's record. Only tokens
// inside the row can run: padding is never kept.

#import race
#import route
#import scratch_quads

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    open_route();
    var prefix = WHOLE_ROW;
    // Without filters, even a refused row races, so that its loads need not wait for its slot.
#if HAS_PREFIX
    if (route < ROUTE_PREFIX) {
        return;
    }
    prefix = load_prefix();
#else
    if (is_padding(own_slot.index)) {
        return;
    }
#endif
    let standing = workgroup_standing(race_tile(invocation.group.x, prefix));
    if (thread == 0u) {
        scratch[tile_record(invocation.group.x)] = standing;
    }
}
