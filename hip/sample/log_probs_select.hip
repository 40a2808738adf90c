// One workgroup a row merges its tiles' sums, ranks its best tokens, and writes all of the row's
// log-probabilities. It asks for no more best tokens than the row and the results hold.

#include "../lib/sample/log_probs.h"
#include "../lib/select/rank.h"

// (logit − best) / T − ln(sum), in bits, so that it is right for floats of any size.
DEVICE u32 log_prob(u32 key, ExpSum total, u32 temperature) {
    u32 logit = key_float(key), best = key_float(total.top);
    if (key == total.top) return float_subtract(0, total.log_sum());
    if (!is_finite(best)) return FLOAT_MINUS_INFINITY;
    // Where the gap would saturate, it is taken by halves.
    bool is_huge = greater(logit << 1, best << 1) >= 0xFD000000;
    u32 down = FLOAT_ONE - (u32(is_huge) << 23);
    u32 gap = float_subtract(float_multiply(logit, down), float_multiply(best, down));
    u32 scaled = float_multiply(float_divide(gap, temperature), 2 * FLOAT_ONE - down);
    return float_subtract(scaled, total.log_sum());
}

DEVICE void sample_log_probs_select(const Arguments& args) {
    Workgroup group(args.constants.threads);
    Request request(args);
    Distribution distribution(request);
    const Row& row = distribution.row;
    if (!distribution.is_wanted) return write_log_probs(args, request.batch_row, NONE, {});
    u32 drawn = row.key(distribution.token);
    u32 tiles = divide_up(row.length, args.constants.tile_values);
    ExpSum total = merge_exp_sums(group, distribution.scale, tile_partial(row, 0), 4, tiles);

    Candidate candidate;
    u32 count = lesser(lesser(request.header[SLOT_BEST_COUNT], args.params.most_best), row.length);
    if (count != 0) {
        Ranked own = rank_best<true>(args, group, row, count)[lesser(group.thread, count - 1)];
        if (group.thread < count && distribution.cutoff.keeps(own.key, own.column)) {
            candidate = {
                own.column, key_float(own.key), log_prob(own.key, total, distribution.temperature)};
        }
    }
    write_log_probs(
        args, request.batch_row, log_prob(drawn, total, distribution.temperature), candidate);
}
