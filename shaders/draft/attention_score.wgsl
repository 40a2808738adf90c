// The scores of TOKEN_TILE queries. A logical warp takes four rows of the ring, and its lanes share
// the width. The grid is fixed, so workgroups stride over as many rows as the count has.
//
// A query or a row past the end is read as the last one. A query's scratch holds the largest count,
// rounded up to four.

#import matvec/logical_warp
#import matvec/kv_ring

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let rows = read_ring(thread);
    let quads = params.width / 4u;
    let warp = thread / WARP_LANES;
    for (var first = group.x * 4u * WARPS; first < rows.count; first += STRIPES * 4u * WARPS) {
        let starts = row_starts(rows, first + 4u * warp);
        let own_quads = select(0u, quads, first + 4u * warp < rows.count);
        var sums = Sums();
        for (var quad = thread % WARP_LANES; quad < own_quads; quad += WARP_LANES) {
            let keys = transpose(load_rows(starts + quad));
#unroll i TOKEN_TILE
            let query = min(group.y * TOKEN_TILE + i, params.part_rows - 1u);
            sums[i] = add_product(sums[i], keys, queries[params.vectors_at + query * quads + quad]);
#endunroll
        }
        let totals = warp_sums(sums, thread, warp, thread % WARP_LANES);
        let query = group.y * TOKEN_TILE + thread / WARPS;
        let row = first + 4u * (thread % WARPS);
        if (thread < TOKEN_TILE * WARPS && query < params.part_rows && row < rows.count) {
            let at = params.scratch_at + query * params.scratch_stride + row;
            scratch[at / 4u] = totals * bitcast<f32>(params.score_scale);
        }
    }
}
