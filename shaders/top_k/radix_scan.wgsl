// One workgroup a row replaces each tile's counts by those of all earlier tiles. They add up to
// at most the row's length.

#import select/device_select

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    let tiles = tile_count(row);
    var earlier = vec2(0u);
    for (var first = 0u; as_uniform(first < tiles); first += THREADS) {
        let tile = first + thread;
        var counts = vec2(0u);
        if (tile < tiles) {
            counts = load_tile_counts(row, tile);
        }
        let above = workgroup_scan(counts.x);
        let equal = workgroup_scan(counts.y);
        if (tile < tiles) {
            store_tile_counts(row, tile, earlier + vec2(above.before, equal.before));
        }
        earlier += vec2(above.total, equal.total);
    }
}
