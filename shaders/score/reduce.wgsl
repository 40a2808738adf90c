// Sums a tile's exponentials, and counts its tokens that rank ahead of each named one.
//
// An id is clamped to the row, and there are at most MAX_SCORED, which is at most THREADS. Scratch
// has room for every tile of the largest shape, and tiles past the row write nothing.

#import load/tile
#import softmax/log_sum_exp
#import softmax/scored

// As (key, column).
var<workgroup> named: array<vec2<u32>, MAX_SCORED>;
var<workgroup> ahead: array<atomic<u32>, MAX_SCORED>;

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    let tile = invocation.group.x;
    if (as_uniform(tile >= tile_count(row))) {
        return;
    }
    var keys = load_tile(row, tile);
    let transform = asked_transform();
    if (thread < params.k) {
        let column = min(named_id(row), row.length - 1u);
        named[thread] = vec2(scored_key(transform, load_key(row, column)), column);
        atomicStore(&ahead[thread], 0u);
    }
#if TRANSFORMS_HERE
    for (var place = 0u; place < 8u * OCTETS; place++) {
        let key = keys[place / 8u][place / 4u % 2u][place % 4u];
        keys[place / 8u][place / 4u % 2u][place % 4u] = scored_key(transform, key);
    }
#endif
    let total = tile_exp_sum(asked_scale(), keys, workgroup_max(thread_max(keys)));
    for (var entry = 0u; entry < params.k; entry++) {
        let own = named[entry];
        var count = 0u;
#unroll step OCTETS
#unroll i 8
        count +=
            u32(keys[step][i / 4u][i % 4u] + u32(8u * tile_octet(tile, step) + i < own.y) > own.x);
#endunroll
#endunroll
        atomicAdd(&ahead[entry], count);
    }
    workgroupBarrier();
    let at = row.scratch + tile * scored_tile_words();
    if (thread < 2u) {
        scratch[at + thread] = select(total.top, bitcast<u32>(total.sum), thread == 1u);
    }
    if (thread < params.k) {
        scratch[at + 2u + thread] = atomicLoad(&ahead[thread]);
    }
}
