// The softmax of TOKEN_TILE queries' scores, and its mix of the ring's rows in 4 × WARPS columns.
// READERS threads find each query's largest score, and then stage its weights, four each at a time.
// A logical warp takes four columns, and its lanes share the rows.
//
// It reads only the scores that `draft/attention_score` wrote. A query or a column past the end is
// read as the last one and not written, and a row past the count has no weight.

#import matvec/logical_warp
#import matvec/kv_ring

var<workgroup> parts: array<f32, THREADS>;

// WGSL's floats need not carry an infinity, so the largest float stands in for one.
fn load_sink(query: u32) -> f32 {
    let bits = sinks[params.sinks_at + (params.first_row + query) % params.heads];
    return bitcast<f32>(bits - u32((bits & 0x7FFFFFFFu) == 0x7F800000u));
}

// Halves keep the difference finite. 2^−160 is 0 as an f32. `max` may drop a NaN, and a compiler
// may assume that no float is one, so it is found by its bits.
fn weights_of(scores: vec4<f32>, top: f32) -> vec4<f32> {
    let gaps = 0.5 * scores - 0.5 * top;
    let is_nan = (bitcast<vec4<u32>>(gaps) & vec4(0x7FFFFFFFu)) > vec4(0x7F800000u);
    return select(exp2(max(gaps, vec4(-56.0)) * 2.885390082), gaps, is_nan);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let rows = read_ring(thread);
    let reader = thread % READERS;
    let read_query = min(group.y * TOKEN_TILE + thread / READERS, params.part_rows - 1u);
    let scores = (params.scratch_at + read_query * params.scratch_stride) / 4u;
    let sink = load_sink(read_query);
    var top = sink;
    for (var quad = reader; 4u * quad < rows.count; quad += READERS) {
        let four = scratch[scores + quad];
        top = max(top, max(max(four.x, four.y), max(four.z, four.w)));
    }
    parts[thread] = top;
    workgroupBarrier();
#unroll i READERS
    top = max(top, parts[thread - reader + i]);
#endunroll

    let lane = thread / WARPS;
    let column = group.x * WARPS + thread % WARPS;
    var total = select(0.0, weights_of(vec4(sink), top).x, reader == 0u);
    var sums = Sums();
    for (var first = 0u; first < rows.count; first += 4u * READERS) {
        let own_rows = first + 4u * reader + vec4(0u, 1u, 2u, 3u);
        let weights = weights_of(scratch[scores + min(own_rows.x, rows.count - 1u) / 4u], top);
        let kept = select(vec4(0.0), weights, own_rows < vec4(rows.count));
        total += (kept.x + kept.y) + (kept.z + kept.w);
        workgroupBarrier();
        staged[thread] = kept;
        workgroupBarrier();
        for (var quad = lane; quad < READERS && first + 4u * quad < rows.count;
            quad += WARP_LANES) {
            let starts = row_starts(rows, first + 4u * quad);
            let values = load_rows(starts + min(column, params.width / 4u - 1u));
#unroll i TOKEN_TILE
            sums[i] = add_product(sums[i], values, staged[i * READERS + quad]);
#endunroll
        }
    }
    workgroupBarrier();
    parts[thread] = total;
    let mixed = warp_sums(sums, thread, thread % WARPS, lane);

    let query = group.y * TOKEN_TILE + lane;
    if (lane < TOKEN_TILE && query < params.part_rows && 4u * column < params.width) {
        total = 0.0;
#unroll i READERS
        total += parts[lane * READERS + i];
#endunroll
        output[params.output_at + query * (params.width / 4u) + column] = mixed / total;
    }
    if (thread == 0u && group.x == 0u && group.y == 0u) {
        status[params.statuses_at] = select(0u, STATUS_BAD_RING, rows.count == 0u);
    }
}
