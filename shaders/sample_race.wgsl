// Races the kept tokens of a tile, and writes the standing to the tile's record. Only tokens
// inside the row can run: padding is never kept.

#import race

@group(0) @binding(3) var<storage, read_write> scratch: array<vec4<u32>>;

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    open_request();
    var prefix = WHOLE_ROW;
    // Without filters, even a refused row races, so that its loads need not wait for its slot.
#if HAS_PREFIX
    if (request.route < ROUTE_PREFIX) {
        return;
    }
    let record = scratch[prefix_record()];
    prefix = Prefix(record.x, record.y);
#endif
    let standing = workgroup_standing(race_tile(invocation.group.x, prefix));
    if (thread == 0u) {
        scratch[tile_record(invocation.group.x)] = standing;
    }
}
