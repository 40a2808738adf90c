// One workgroup a row merges its tiles' sums, ranks its best tokens, and writes all of the row's
// log-probabilities. It asks for no more best tokens than the row and the results hold.

#import select/rank
#import sample/log_probs

// (logit − best) / T − ln(sum), in bits, so that it is right for floats of any size.
fn log_prob(key: u32, total: ExpSum, temperature: u32) -> u32 {
    let log_sum = bitcast<u32>(log(total.sum));
    let ends = vec2(key_float(key), key_float(total.top));
    if (key == total.top) {
        return float_subtract(0u, select(log_sum, 0u, total.sum <= 1.0));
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
    read_builtins(invocation);
    let adjusted_row = open_row(invocation.group.y);
    start_workgroup();
    let request = open_request(adjusted_row);
    let distribution = open_distribution(request);
    let row = distribution.row;
    var own_best = vec3(NONE);
    if (!distribution.is_wanted) {
        write_log_probs(request.batch_row, NONE, own_best);
        return;
    }
    let drawn = load_key(row, distribution.token);
    let tiles = divide_up(row.length, TILE_VALUES);
    let total = merge_exp_sums(distribution.scale, 4u * partial_at(row, 0u), 4u, tiles);

    let count = min(min(request.slot.header.best_count, params.most_best), row.length);
    if (count != 0u) {
        start_ranking();
        rank_best(open_input(row), count);
        let own = by_rank[min(thread, count - 1u)];
        if (thread < count && keeps(distribution.cutoff, own.key, own.column)) {
            let own_log_prob = log_prob(own.key, total, distribution.temperature);
            own_best = vec3(own.column, key_float(own.key), own_log_prob);
        }
    }
    write_log_probs(request.batch_row, log_prob(drawn, total, distribution.temperature), own_best);
}
