// Adds a tile's tokens to the row's survey: counts and masses by distance below the best logit.
// Bins are clamped to BINS, and `sample_maxima` has cleared them.

#import tile
#import survey
#import workgroup
#import scratch_atomics

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    open_route();
    if (!needs_survey()) {
        return;
    }
    var top = KEY_PADDING;
    for (var other = thread; other < tile_count(); other += THREADS) {
        top = max(top, scratch_word(4u * tile_record(other)));
    }
    for (var bin = thread; bin < BINS; bin += THREADS) {
        take_bin(bin);
    }
    let top_score = score_of(request.filter_scale, workgroup_max(top));
    for (var step = 0u; step < OCTETS; step++) {
        survey_octet(load_octet(tile_octet(invocation.group.x, step)), top_score);
    }
    workgroupBarrier();

    for (var bin = thread; bin < BINS; bin += THREADS) {
        let weight = take_bin(bin);
        if (weight.count != 0u) {
            atomicAdd(&scratch[survey_word(0u, bin)], weight.count);
            let low = atomicAdd(&scratch[survey_word(1u, bin)], weight.mass.x) + weight.mass.x;
            atomicAdd(&scratch[survey_word(2u, bin)], weight.mass.y + u32(low < weight.mass.x));
        }
    }
}
