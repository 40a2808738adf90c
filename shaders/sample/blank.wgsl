// Under a token map, fills a row in scratch with −inf, for `sample/transform` to write its columns
// into, and clears its note of a bad map. A thread writes a quad.
//
// Scratch has room for every token, in whole quads.

#import base/float
#import workgroup/subgroup
#import sample/notes

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = invocation.group.y;
    let quad = invocation.group.x * THREADS + thread;
    if (4u * quad < params.columns) {
        let first = params.scratch_at + row * params.scratch_stride + params.transformed_offset;
        scratch[first / 4u + quad] = vec4(FLOAT_SIGN | FLOAT_INFINITY);
    }
    if (quad == 0u) {
        scratch[notes_at(params.first_row + row) / 4u][NOTE_BAD_MAP] = 0u;
    }
}
