// Sums of exponentials. Distances are the sampler's integers, so no temperature or logit
// overflows. Only the sum is a float, and it decides no token.
#pragma once

#include "../workgroup/reduce_scan.h"
#include "score.h"

DEVICE float relative_weight(const Ruler& ruler, u32 key) {
    u32 distance = lesser(ruler.distance(key), 100u << 24);
    return key > KEY_WORST_INFINITY ? rough_exp2(float(distance) * -0x1p-24f) : 0.0f;
}

// Threads' sums are added as integers, so their order does not matter. Each is at most 2²⁸.
DEVICE float sum_weights(Workgroup& group, float own) {
    return float(group.sum(u64(own * 0x1p24f + 0.5f))) * 0x1p-24f;
}

// A sum of weights, relative to that of its best key.
struct Weights {
    u32 top;
    float sum;

    // The bits of the sum's natural logarithm.
    DEVICE u32 log_sum() const { return sum <= 1.0f ? 0 : bits_of(rough_log2(sum) * 0.69314718f); }
};

// Sums the weights of the keys for which `counts(step, i)` holds.
template <u32 OCTETS, class Counts>
DEVICE Weights weigh_tile(Workgroup& group, Scale scale, const Keys<OCTETS>& keys, Counts counts) {
    Ruler ruler = {scale, group.max(keys.max())};
    float sum = 0.0f;
    UNROLL(step, OCTETS)
        UNROLL(i, 8) {
            sum += counts(step, i) ? relative_weight(ruler, keys.octet[step][i]) : 0.0f;
        }
    return {ruler.top, sum_weights(group, sum)};
}

DEVICE void store_weights(u32* words, Weights weights) {
    words[0] = weights.top;
    words[1] = bits_of(weights.sum);
}

// Merges `count` stored weights, which lie `spacing` words apart.
DEVICE Weights merge_weights(
    Workgroup& group, Scale scale, const u32* words, u32 spacing, u32 count) {
    u32 top = KEY_PADDING;
    for (u32 part = group.thread; part < count; part += group.threads) {
        top = greater(top, words[part * spacing]);
    }
    Ruler ruler = {scale, group.max(top)};
    float sum = 0.0f;
    for (u32 part = group.thread; part < count; part += group.threads) {
        sum += float_of(words[part * spacing + 1]) * relative_weight(ruler, words[part * spacing]);
    }
    return {ruler.top, sum_weights(group, sum)};
}
