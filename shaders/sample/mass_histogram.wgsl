// Where every row needs its exact cutoff, a tile's tokens are added to the row's histogram here, as
// one workgroup is slow to weigh a long row: counts and masses by distance below the best logit.
//
// Bins are clamped to BINS, which is THREADS, and `sample/survey` has cleared them.

#import load/tile
#import softmax/mass_histogram
#import sample/partials

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    read_builtins(invocation);
    let row = open_row(invocation.group.y);
    start_workgroup();
    let request = open_request(row);
    if (as_uniform(!((refusal_of(request) == 0u) & may_search(request)))) {
        return;
    }
    let tile = invocation.group.x;
    var raw = fetch_octet(row, tile_octet(tile, 0u));
    var top = KEY_PADDING;
    for (var other = thread; other < tile_count(row); other += THREADS) {
        top = max(top, scratch_word(summary_at(row, other)));
    }
    clear_bin(thread);
    top = workgroup_max(top);
    if (as_uniform(top <= KEY_WORST_INFINITY)) {
        return;
    }
    let best = max_score(request.filters.scale, top);
    for (var step = 0u; step < OCTETS; step++) {
        let keys = decode_octet(row, raw, tile_octet(tile, step));
        if (step + 1u < OCTETS) {
            raw = fetch_octet(row, tile_octet(tile, step + 1u));
        }
        bin_octet(row, request.filters, best, keys);
    }
    workgroupBarrier();

    // A row's 512 tiles cannot overflow a piece.
    let totals = read_bin(thread);
    let parts = vec3(totals.count, mass_pieces(totals.mass).xy);
#unroll part 3
    if (parts[part] != 0u) {
        atomicAdd(&scratch[histogram_at(row, part, thread)], parts[part]);
    }
#endunroll
}
