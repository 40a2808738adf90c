// One workgroup a row merges its tiles' sums, ranks its best tokens, and writes the
// log-probabilities. It writes all of the row's report, and asks for no more best tokens than the
// row and the results hold.

#import select/ranked
#import sample/log_probs
#import base/scratch

// (logit − best) / T − ln(sum), in bits, so that it is right for floats of any size.
fn log_prob(key: u32, weights: Weights, temperature: u32) -> u32 {
    let log_sum = bitcast<u32>(log(weights.sum));
    let ends = vec2(key_float(key), key_float(weights.top));
    if (key == weights.top) {
        return float_subtract(0u, select(log_sum, 0u, weights.sum <= 1.0));
    }
    if (!is_finite(ends.y)) {
        return FLOAT_SIGN | FLOAT_INFINITY;
    }
    // Where the gap would saturate, it is taken by halves.
    let is_huge = max(ends.x << 1u, ends.y << 1u) >= 0xFD000000u;
    let down = FLOAT_ONE - (u32(is_huge) << 23u);
    let gap = float_subtract(float_multiply(ends.x, down), float_multiply(ends.y, down));
    let scaled = float_multiply(float_divide(gap, temperature), 2u * FLOAT_ONE - down);
    return float_subtract(scaled, log_sum);
}

@compute @workgroup_size(THREADS)
fn main(invocation: Invocation) {
    open_row(invocation);
    start_workgroup();
    let report = open_report();
    var own_best = vec3(NONE);
    if (!report.is_wanted) {
        write_report(batch_row(), NONE, own_best);
        return;
    }
    let drawn = load_key(report.token);
    let tiles = divide_up(row.length, TILE_VALUES);
    let weights = merge_weights(report.scale, 4u * tile_record(0u), 4u, tiles);

    let count = min(min(own_slot.header.best_count, params.most_best), row.length);
    if (count != 0u) {
        rank_best(count);
        let own = ranked(min(thread, count - 1u));
        if (thread < count && is_in_prefix(report.prefix, own.key, own.column)) {
            let own_log_prob = log_prob(own.key, weights, report.temperature);
            own_best = vec3(own.column, key_float(own.key), own_log_prob);
        }
    }
    write_report(batch_row(), log_prob(drawn, weights, report.temperature), own_best);
}
