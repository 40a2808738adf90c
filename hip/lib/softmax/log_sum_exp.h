// Sums of exponentials, in parts that are rescaled as they merge. Distances are the sampler's
// integers, so no temperature or logit overflows. Only the sum is a float, and it decides no token.
#pragma once

#include "../load/row.h"
#include "../workgroup/reduce_scan.h"
#include "score.h"

DEVICE float relative_exp(const MaxScore& max_score, u32 key) {
    u32 distance = lesser(max_score.distance(key), 100u << 24);
    return key > KEY_WORST_INFINITY ? rough_exp2(float(distance) * -0x1p-24f) : 0.0f;
}

// Threads' sums are added as integers, so their order does not matter. Each is at most 2²⁸.
DEVICE float sum_exps(Workgroup& group, float own) {
    return float(group.sum(u64(own * 0x1p24f + 0.5f))) * 0x1p-24f;
}

// A sum of exponentials, relative to that of its best key.
struct ExpSum {
    u32 top;
    float sum;

    // The bits of the sum's natural logarithm.
    DEVICE u32 log_sum() const { return sum <= 1.0f ? 0 : bits_of(rough_log2(sum) * 0.69314718f); }
};

template <u32 OCTETS>
DEVICE ExpSum tile_exp_sum(Workgroup& group, Scale scale, const Keys<OCTETS>& keys) {
    MaxScore max_score = {scale, group.max(keys.max())};
    float sum = 0.0f;
    UNROLL(step, OCTETS)
        UNROLL(i, 8) sum += relative_exp(max_score, keys.octet[step][i]);
    return {max_score.top, sum_exps(group, sum)};
}

DEVICE void store_exp_sum(u32* words, ExpSum total) {
    words[0] = total.top;
    words[1] = bits_of(total.sum);
}

// Merges `count` stored sums, which lie `spacing` words apart.
DEVICE ExpSum merge_exp_sums(
    Workgroup& group, Scale scale, const u32* words, u32 spacing, u32 count) {
    u32 top = KEY_PADDING;
    for (u32 part = group.thread; part < count; part += group.threads) {
        top = greater(top, words[part * spacing]);
    }
    MaxScore max_score = {scale, group.max(top)};
    float sum = 0.0f;
    for (u32 part = group.thread; part < count; part += group.threads) {
        sum += float_of(words[part * spacing + 1]) * relative_exp(max_score, words[part * spacing]);
    }
    return {max_score.top, sum_exps(group, sum)};
}

// (logit − best) / T − ln(sum), in bits, so that it is right for floats of any size.
DEVICE u32 log_prob(u32 key, ExpSum total, u32 temperature) {
    u32 logit = key_float(key), best = key_float(total.top);
    if (key == total.top) return float_subtract(0, total.log_sum());
    if (!is_finite(best)) return FLOAT_MINUS_INFINITY;
    // Where the gap would saturate, it is taken by halves.
    bool is_huge = greater(logit << 1, best << 1) >= 0xFD000000;
    u32 down = FLOAT_ONE - (u32(is_huge) << 23), gap = float_subtract(logit, best);
    if (is_huge | (temperature != FLOAT_ONE)) {
        gap = float_subtract(float_multiply(logit, down), float_multiply(best, down));
        gap = float_multiply(float_divide(gap, temperature), 2 * FLOAT_ONE - down);
    }
    return float_subtract(gap, total.log_sum());
}

DEVICE Scale asked_scale(const Arguments& args) {
    return {args.params.scale_mantissa, args.params.scale_shift};
}

DEVICE void write_log_sum_exp(const Arguments& args, const Row& row, ExpSum total) {
    bool is_empty = total.top <= KEY_WORST_INFINITY;
    args.log_sum_exp[2 * row.index] = is_empty ? FLOAT_MINUS_INFINITY : key_float(total.top);
    args.log_sum_exp[2 * row.index + 1] = is_empty ? FLOAT_MINUS_INFINITY : total.log_sum();
}
