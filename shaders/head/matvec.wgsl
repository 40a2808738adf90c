// The logits of 4 × WARPS rows of weights, for TOKEN_TILE tokens. The workgroups for one set of
// rows are neighbours in the grid, so that a batch of several tiles finds its weights in the cache.
//
// A token past the batch is read as the last one. Only the batch's tokens and the part's rows are
// written.

#import matvec/product

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let first_token = group.x * TOKEN_TILE;
    let first_row = group.y * 4u * WARPS;
    let logits = product(thread, first_token, first_row, params.part_rows);
    let token = first_token + thread / WARPS;
    if (token >= min(first_token + TOKEN_TILE, params.columns)) {
        return;
    }
#unroll i 4
    let row = first_row + 4u * (thread % WARPS) + i;
    if (row < params.part_rows) {
        output[params.output_at + token * params.stride + row] = logits[i];
    }
#endunroll
}
