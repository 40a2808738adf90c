// Stable compaction. Each thread flags up to 32 consecutive keys against a threshold, and one scan
// tells it where the selected ones go. They keep their order, so a tie goes to the lower index.
#pragma once

#include "../base/key.h"
#include "reduce_scan.h"

// Selects every key above `key`, and the first `ties` that equal it.
struct Threshold {
    u32 key, ties;
};

// How many keys lie above a threshold, and how many equal it.
struct alignas(8) Counts {
    u32 above, equal;

    // Both fit one word for a workgroup, which flags at most 32,768 keys at once.
    DEVICE u32 packed() const { return above | equal << 16; }
    DEVICE Counts plus(u32 packed) const {
        return {above + (packed & 0xFFFF), equal + (packed >> 16)};
    }
    DEVICE u32 selected(Threshold threshold) const { return above + lesser(equal, threshold.ties); }
};

// One bit a key.
struct Flags {
    u32 above, equal;

    DEVICE u32 packed_counts() const {
        return Counts{count_ones(above), count_ones(equal)}.packed();
    }

    // `before` counts the keys ahead of this thread's.
    DEVICE u32 selected(Threshold threshold, Counts before) const {
        u32 ties_left = threshold.ties - lesser(before.equal, threshold.ties);
        u32 ties = ties_left == 0 ? 0 : equal;
        while (count_ones(ties) > ties_left) ties ^= 1u << highest_bit(ties);
        return above | ties;
    }
};

// A wave loads its octets a lane at a time, so that the loads coalesce.
template <u32 OCTETS> DEVICE Octets<OCTETS> wave_octets(u32 first) {
    return strided<OCTETS>(first + lane_index(), WAVE);
}

// A bit for each key that passes a test, a byte for each octet.
template <u32 OCTETS, class Test> DEVICE u32 flag_each(const Keys<OCTETS>& keys, Test test) {
    u32 bits = 0;
    UNROLL(step, OCTETS)
        UNROLL(i, 8) bits = opaque_vector(2 * bits + test(keys.octet[OCTETS - 1 - step][7 - i]));
    return bits;
}

// Deals out the bits of `wave_octets`, so that each lane has consecutive octets.
template <u32 OCTETS> DEVICE u32 striped_to_blocked(u32 loaded) {
    if (OCTETS == 1) return loaded;
    u32 blocked = 0;
    UNROLL(step, OCTETS) {
        u32 octet = OCTETS * lane_index() + step;
        blocked |= (shuffle(loaded, octet % WAVE) >> octet / WAVE * 8 & 0xFF) << 8 * step;
    }
    return blocked;
}

// Only a threshold with no ties may go without order, and then the bits stay with their keys.
template <u32 OCTETS>
DEVICE Flags flag_keys(const Keys<OCTETS>& keys, Threshold threshold, bool in_order = true) {
    Flags flags = {flag_each(keys, [&](u32 key) { return key > threshold.key; })};
    if (in_order) flags.above = striped_to_blocked<OCTETS>(flags.above);
    if (threshold.ties != 0) {
        flags.equal = striped_to_blocked<OCTETS>(
            flag_each(keys, [&](u32 key) { return key == threshold.key; }));
    }
    return flags;
}
