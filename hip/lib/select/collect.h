// Compacts the keys of a source that pass a threshold into a list. Nothing is written past its
// capacity.
//
// Order costs a scan and a barrier a round. So with `any_order` it is kept only under a threshold
// with ties, which go to the lower columns. Otherwise each thread claims its slots as it comes.
#pragma once

#include "../workgroup/compact.h"
#include "source.h"

struct Collector {
    // Two sources, with three attempts each.
    static constexpr u32 MOST_TURNS = 6;

    Workgroup& group;
    u32 capacity;
    u32 any_order;
    u32 turn = 0;

    // A barrier must come between this and the first threshold with no ties.
    DEVICE Collector(Workgroup& group, u32 capacity, u32 any_order)
        : group(group), capacity(capacity), any_order(any_order) {
        if (group.thread < MOST_TURNS) claimed()[group.thread] = 0;
    }

    DEVICE static u32* claimed() {
        static LDS u32 by_turn[MOST_TURNS];
        return by_turn;
    }

    DEVICE bool keeps_order(Threshold threshold) const {
        return (opaque_scalar(any_order) == 0) | (threshold.ties != 0);
    }

    // Returns how many passed.
    template <class Source>
    DEVICE u32 collect(const Source& source, u32* listed, Threshold threshold) {
        constexpr u32 SPAN = Source::SPAN;
        u32* claims = claimed() + turn++;
        Counts counted = {};
        KEEP_ROLLED
        for (u32 round = 0; round < source.octets; round += SPAN * group.threads) {
            u32 wave_first = round + SPAN * WAVE * group.wave;
            Flags flags = {};
            if (wave_first < source.octets)
                flags = flag_keys(
                    source.load(wave_octets<SPAN>(wave_first)), threshold, keeps_order(threshold));
            u32 bits = flags.above, slot = 0, first = wave_first + lane_index(), gap = WAVE;
            if (keeps_order(threshold)) {
                Scan<u32> scan = group.scan(flags.packed_counts());
                Counts before = counted.plus(scan.before);
                counted = counted.plus(scan.total);
                bits = flags.selected(threshold, before);
                slot = before.selected(threshold);
                first = round + SPAN * group.thread;
                gap = 1;
            } else if (bits != 0) {
                slot = lds_add(claims, count_ones(bits));
            }
            for (; bits != 0 && slot < capacity; bits &= bits - 1) {
                u32 bit = lowest_bit(bits);
                listed[slot++] = 8 * source.place(first + bit / 8 * gap) + bit % 8;
            }
        }
        barrier();
        return keeps_order(threshold) ? counted.selected(threshold) : *claims;
    }
};
