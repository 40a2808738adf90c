// Some of a row's columns and their keys, in LDS, and sorting them.
#pragma once

#include "../base/key.h"
#include "../workgroup/reduce_scan.h"

struct Candidates {
    u32* columns;
    u32* keys;
    // A multiple of four. The launch gives 8 bytes of LDS for each entry.
    u32 capacity;

    DEVICE explicit Candidates(u32 capacity)
        : columns(launch_lds()), keys(launch_lds() + capacity), capacity(capacity) {}

    // Sorts the chunks that borrow the keys' room by counting, and overwrites the columns.
    DEVICE void sort_chunks(const Workgroup& group, u32 count) const {
        KEEP_ROLLED
        for (u32 entry = group.thread; entry < count; entry += group.threads) {
            u32 chunk = keys[entry], place = 0;
            for (u32 other = 0; other < count; other++) place += keys[other] < chunk;
            columns[place] = chunk;
        }
        barrier();
        KEEP_ROLLED
        for (u32 entry = group.thread; entry < count; entry += group.threads) {
            keys[entry] = columns[entry];
        }
        barrier();
    }

    // Bitonic sort into rank order. The planner leaves room to pad the list to a power of two.
    DEVICE void sort(const Workgroup& group, u32 count) const {
        u32 size = 2u << highest_bit(greater(count, 2u) - 1);
        for (u32 entry = count + group.thread; entry < size; entry += group.threads) {
            keys[entry] = KEY_PADDING;
            columns[entry] = NONE;
        }
        barrier();
        for (u32 block = 2; block <= size; block *= 2) {
            for (u32 gap = block / 2; gap > 0; gap /= 2) {
                for (u32 pair = group.thread; pair < size / 2; pair += group.threads) {
                    u32 a = 2 * pair - (pair & (gap - 1));
                    order(a, a + gap, (a & block) == 0);
                }
                // Up to this gap, a wave's pairs lie in entries that no other wave touches.
                u32 next_gap = gap == 1 ? block : gap / 2;
                greater(gap, next_gap) > WAVE ? barrier() : wave_barrier();
            }
        }
        barrier();
    }

    DEVICE void order(u32 a, u32 b, bool best_first) const {
        u32 key_a = keys[a], column_a = columns[a], key_b = keys[b], column_b = columns[b];
        if ((key_b + (column_b < column_a) > key_a) == best_first) {
            keys[a] = key_b;
            keys[b] = key_a;
            columns[a] = column_b;
            columns[b] = column_a;
        }
    }
};
