// Top-n-sigma, from the moments that the survey left. If the row needs another grid, one workgroup
// takes them again, from the row's own columns.

#import samplers/moments
#import samplers/range_search

fn wrapping_multiply(value: Wide, factor: u32) -> Wide {
    return wide_multiply(value.x, factor) + Wide(0u, value.y * factor);
}

// Of a row with a finite logit.
fn deviation(row: Row) -> u32 {
    var own = Moments();
    for (var tile = thread; tile * TILE_VALUES < row.length; tile += THREADS) {
        let words = scratch_quad(moments_at(row, tile));
        own = add_moments(own, Moments(words.xy, words.zw, scratch_word(moments_at(row, tile) + 4u)));
    }
    var all = workgroup_moments(own);
    var grid = unpack(all.largest).exponent;
    if (as_uniform((grid >= LEAST_USUAL_EXPONENT) & (grid <= USUAL_GRID))) {
        grid = USUAL_GRID;
    } else {
        own = Moments();
        for (var octet = thread; 8u * octet < row.length; octet += THREADS) {
            own = add_moments(own, octet_moments(load_octet(row, octet), grid));
        }
        all = workgroup_moments(own);
    }
    let count = Wide(all.sum.y >> COUNT_SHIFT, 0u);
    let sum = Wide(all.sum.x, all.sum.y % (1u << COUNT_SHIFT));
    const HALF_STEP = (127u - 25u) << 23u;
    let mean =
        fixed(float_add(float_divide(scaled_float(sum, -24), scaled_float(count, 0)), HALF_STEP));
    let rest = wide_subtract(wide_add(sum, sum), wide_multiply(mean, count.x));
    let spread = wide_subtract(all.squares, wrapping_multiply(rest, mean));
    let distance = (64u * ONE + fixed_log2(count) - fixed_log2(spread)) / 2u - SLACK;
    return select(float_exp2(grid - 115, distance), 0u, (spread.x | spread.y) == 0u);
}

fn top_n_sigma_query(kept: Kept, slot: Slot) -> Query {
    let best = key_float(kept.range.top);
    let bar =
        float_subtract(best, float_multiply(extra(slot, EXTRA_TOP_N_SIGMA), deviation(opened.row)));
    let key = keys_of(vec4(select(best, bar, is_finite(best)))).x;
    return passing(Test(NONE, Cutoff(key, NONE)), 0u);
}
