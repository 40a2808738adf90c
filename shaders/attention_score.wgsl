// The scores of TILE queries. A team takes four rows of the ring, and its members share the width.
// The grid is fixed, so workgroups stride over as many rows as the count has.
//
// A query or a row past the end is read as the last one. A query's scratch holds the largest count,
// rounded up to four.

#import team
#import kv

@group(0) @binding(1) var<storage, INPUT_ACCESS> queries: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> scratch: array<vec4<f32>>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let rows = read_ring();
    let quads = params.width / 4u;
    let team = thread / TEAM;
    for (var first = group.x * 4u * TEAMS; first < rows.count; first += STRIPES * 4u * TEAMS) {
        let starts = row_starts(rows, first + 4u * team);
        let own_quads = select(0u, quads, first + 4u * team < rows.count);
        sums = array<vec4<f32>, TILE>();
        for (var quad = thread % TEAM; quad < own_quads; quad += TEAM) {
            let keys = transpose(load_rows(starts + quad));
#unroll i TILE
            let query = min(group.y * TILE + i, params.part_rows - 1u);
            sums[i] = add_product(sums[i], keys, queries[params.vectors_at + query * quads + quad]);
#endunroll
        }
        let totals = team_totals(thread, team, thread % TEAM);
        let query = group.y * TILE + thread / TEAMS;
        let row = first + 4u * (thread % TEAMS);
        if (thread < TILE * TEAMS && query < params.part_rows && row < rows.count) {
            let at = params.scratch_at + query * params.scratch_stride + row;
            scratch[at / 4u] = totals * bitcast<f32>(params.score_scale);
        }
    }
}
