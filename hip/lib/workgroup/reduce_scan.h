// Reductions and scans over the workgroup. Each holds one barrier, and gives its result to every
// thread. All threads call them together.
//
// A wave leaves its part in a cell, and then every wave joins all the cells by itself. There are at
// most 32 waves, so each cell has a lane. Calls take turns between two sets of cells, as a slow
// wave may still be reading the last call's.
#pragma once

#include "subgroup.h"

// Sums of wide values go by three pieces of 21 bits or more, which leave room for a wave's carries.
template <class Sum> DEVICE u64 sum_by_pieces(u64 value, Sum sum) {
    u32 low = sum(u32(value) & 0x1FFFFF);
    u32 middle = sum(u32(value >> 21) & 0x1FFFFF);
    return low + (u64(middle) << 21) + (u64(sum(u32(value >> 42))) << 42);
}

DEVICE u64 wave_sum(u64 value) {
    return sum_by_pieces(value, [](u32 piece) { return wave_sum(piece); });
}

DEVICE u64 wave_inclusive_sum(u64 value) {
    return sum_by_pieces(value, [](u32 piece) { return wave_inclusive_sum(piece); });
}

// Two words that are reduced apart, behind one barrier.
struct alignas(8) Pair {
    u32 first, second;
};

DEVICE Pair wave_max(Pair own) { return {wave_max(own.first), wave_max(own.second)}; }

// The same, with a word that is summed.
struct alignas(16) CountedPair {
    Pair pair;
    u32 count;
};

DEVICE CountedPair wave_max(CountedPair own) { return {wave_max(own.pair), wave_sum(own.count)}; }

DEVICE u64 wave_max(u64 own) {
    u32 high = wave_max(u32(own >> 32));
    return u64(high) << 32 | wave_max(own >> 32 == high ? u32(own) : 0u);
}

// The sum of the values of earlier threads, and of all.
template <class T> struct Scan {
    T before, total;
};

// A value of all zeros must change no reduction.
struct Workgroup {
    u32 threads;
    u32 thread = thread_index();
    u32 wave = thread_index() / WAVE;
    u32 turn = 0;

    DEVICE explicit Workgroup(u32 threads) : threads(threads) {}

    static DEVICE Quad* cell_set(u32 turn) {
        static LDS Quad sets[2][32];
        return sets[turn];
    }

    // Takes the last lane's part from each wave, and gives each lane that of the wave of its
    // number.
    template <class T> DEVICE T exchange(T part) {
        static_assert(sizeof(T) <= sizeof(Quad));
        u32 lane = lane_index();
        T* cells = reinterpret_cast<T*>(cell_set(turn ^= 1));
        if (lane == WAVE - 1) cells[wave] = part;
        barrier();
        return lane < threads / WAVE ? cells[lane] : T{};
    }

    template <class T> DEVICE T max(T own) { return wave_max(exchange(wave_max(own))); }
    template <class T> DEVICE T sum(T own) { return wave_sum(exchange(wave_sum(own))); }
    DEVICE u32 bitwise_or(u32 own) { return wave_or(exchange(wave_or(own))); }

    // A scan over whole waves, of their last lanes' parts.
    template <class T> DEVICE Scan<T> scan_waves(T part) {
        T other = exchange(part);
        return {wave_sum(lane_index() < wave ? other : T{}), wave_sum(other)};
    }

    template <class T> DEVICE Scan<T> scan(T own) {
        T through = wave_inclusive_sum(own);
        Scan<T> waves = scan_waves(through);
        return {waves.before + through - own, waves.total};
    }
};

// A workgroup that can also hand out numbers with no barrier. Counters take turns
// among three: one is in use, one may still be read, one is cleared.
struct Claimant : Workgroup {
    u32 counter = 0;

    // A barrier must come between this and the first claim.
    DEVICE explicit Claimant(u32 threads) : Workgroup(threads) {
        if (thread == 0) counters()[0] = 0;
    }

    static DEVICE u32* counters() {
        static LDS u32 by_turn[3];
        return by_turn;
    }

    // The first of `count` numbers that no other thread has.
    DEVICE u32 claim(u32 count) const { return lds_add(counters() + counter, count); }

    // How many were claimed.
    DEVICE u32 finish_claims() {
        u32 finished = counter;
        counter = counter == 2 ? 0 : counter + 1;
        if (thread == 0) counters()[counter] = 0;
        barrier();
        return uniform(counters()[finished]);
    }
};
