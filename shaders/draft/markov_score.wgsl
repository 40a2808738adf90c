// One draft step on a tile of the vocabulary: each token's logit plus its row of weights times the
// last token's embedding. Only the tile's best rank and its column go to scratch, after the
// embedding. Odd steps take the tiles backwards, to start with the weights that are in the cache.
//
// A column past the row is read as the last one and ranks as padding. Scratch has room for every
// tile of the largest vocabulary.

#import base/fixed
#import base/key
#import sample/draft_noise
#import matvec/product

var<workgroup> warp_winners: array<Drafted, WARPS>;

// The f32 bits of this step's logits.
fn load_logits(columns: vec4<u32>) -> vec4<u32> {
    const IN_WORD = 4u / ELEMENT_BYTES;
    let first = params.logits_at + params.round * params.stride;
    let at = first + min(columns, vec4(params.columns - 1u));
    var words: vec4<u32>;
#unroll i 4
    words[i] = logits[at[i] / IN_WORD];
#endunroll
    return key_bits((words >> (at % IN_WORD * 16u)) & vec4(NONE >> (32u - 8u * ELEMENT_BYTES)));
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tiles = divide_up(params.columns, 4u * WARPS);
    let tile = select(group.x, tiles - 1u - group.x, params.round % 2u == 1u);
    let columns = 4u * (tile * WARPS + thread % WARPS) + vec4(0u, 1u, 2u, 3u);
    var bits = vec4(0u);
    if (thread < WARPS) {
        bits = load_logits(columns);
    }
    let products = product(thread, 0u, tile * 4u * WARPS, params.columns);
    if (thread < WARPS) {
        // WGSL's floats need not carry an infinity or a NaN, so those keep their bits.
        let is_finite = (bits & vec4(INFINITY_BITS)) != vec4(INFINITY_BITS);
        let scores = bitcast<vec4<f32>>(select(vec4(0u), bits, is_finite)) + products;
        let keys = keys_of(select(bits, bitcast<vec4<u32>>(scores), is_finite));
        let is_in_row = columns < vec4(params.columns);
        warp_winners[thread] = best_draft(select(vec4(KEY_PADDING), keys, is_in_row), columns);
    }
    workgroupBarrier();
    if (thread == 0u) {
        var best = warp_winners[0];
        for (var warp = 1u; warp < WARPS; warp++) {
            best = better_draft(best, warp_winners[warp]);
        }
        scratch[(params.scratch_at + params.candidates_offset) / 4u + tile] = vec4(best, 0u);
    }
}
