// Adds a tile's tokens to the row's survey: counts and masses by distance below the best logit.
// Bins are clamped to BINS, which is THREADS, and `sample/chunk_max` has cleared them.

#import load/tile
#import softmax/mass_histogram
#import workgroup/reduce_scan
#import base/scratch

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    open_route();
    if (!needs_survey()) {
        return;
    }
    let tile = invocation.group.x;
    var raw = fetch_octet(tile_octet(tile, 0u));
    var top = KEY_PADDING;
    for (var other = thread; other < tile_count(); other += THREADS) {
        top = max(top, scratch_word(4u * tile_record(other)));
    }
    clear_bin(thread);
    top = workgroup_max(top);
    if (top <= KEY_WORST_INFINITY) {
        return;
    }
    let ruler = open_ruler(request.filter_scale, top);
    for (var step = 0u; step < OCTETS; step++) {
        let keys = decode_octet(raw, tile_octet(tile, step));
        if (step + 1u < OCTETS) {
            raw = fetch_octet(tile_octet(tile, step + 1u));
        }
        survey_octet(keys, ruler);
    }
    workgroupBarrier();

    // A row's 512 tiles cannot overflow a piece.
    let weight = read_bin(thread);
    let parts = vec3(weight.count, mass_pieces(weight.mass).xy);
#unroll part 3
    if (parts[part] != 0u) {
        atomicAdd(&scratch[survey_word(part, thread)], parts[part]);
    }
#endunroll
}
