// Stable compaction. Each thread marks up to 32 consecutive keys against a cut, and one scan tells
// it where the chosen ones go. They keep their order, so a tie goes to the lower index.
#pragma once

#include "../select/radix_select.h"

// How many keys lie above a cut, and how many equal it.
struct alignas(8) Counts {
    u32 above, equal;

    // Both fit one word for a workgroup, which marks at most 32,768 keys at once.
    DEVICE u32 packed() const { return above | equal << 16; }
    DEVICE Counts plus(u32 packed) const {
        return {above + (packed & 0xFFFF), equal + (packed >> 16)};
    }
    DEVICE u32 chosen(Cut cut) const { return above + lesser(equal, cut.ties); }
};

// One bit a key.
struct Marks {
    u32 above, equal;

    DEVICE u32 packed_counts() const {
        return Counts{count_ones(above), count_ones(equal)}.packed();
    }

    // `before` counts the keys ahead of this thread's.
    DEVICE u32 chosen(Cut cut, Counts before) const {
        u32 ties_left = cut.ties - lesser(before.equal, cut.ties);
        u32 ties = ties_left == 0 ? 0 : equal;
        while (count_ones(ties) > ties_left) ties ^= 1u << highest_bit(ties);
        return above | ties;
    }
};

// A wave loads its octets a lane at a time, so that the loads coalesce.
template <u32 OCTETS> DEVICE Places<OCTETS> wave_places(u32 first) {
    return spaced<OCTETS>(first + lane_index(), WAVE);
}

// A bit for each key that passes a test, a byte for each octet.
template <u32 OCTETS, class Test> DEVICE u32 mark_each(const Keys<OCTETS>& keys, Test test) {
    u32 bits = 0;
    UNROLL(step, OCTETS)
        UNROLL(i, 8) bits = own_afresh(2 * bits + test(keys.octet[OCTETS - 1 - step][7 - i]));
    return bits;
}

// Deals out the bits of `wave_places`, so that each lane has consecutive octets.
template <u32 OCTETS> DEVICE u32 deal_in_order(u32 loaded) {
    if (OCTETS == 1) return loaded;
    u32 dealt = 0;
    UNROLL(step, OCTETS) {
        u32 octet = OCTETS * lane_index() + step;
        dealt |= (shuffle(loaded, octet % WAVE) >> octet / WAVE * 8 & 0xFF) << 8 * step;
    }
    return dealt;
}

// Only a cut with no ties may go without order, and then the bits stay with their keys.
template <u32 OCTETS> DEVICE Marks mark(const Keys<OCTETS>& keys, Cut cut, bool in_order = true) {
    Marks marks = {mark_each(keys, [&](u32 key) { return key > cut.key; })};
    if (in_order) marks.above = deal_in_order<OCTETS>(marks.above);
    if (cut.ties != 0) {
        marks.equal =
            deal_in_order<OCTETS>(mark_each(keys, [&](u32 key) { return key == cut.key; }));
    }
    return marks;
}
