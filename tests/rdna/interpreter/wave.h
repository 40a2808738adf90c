// The state of a running launch: its waves, its workgroups, and what they share.
#pragma once

#include <deque>

#include "launch.h"

namespace rdna {

// Counts a launch's memory instructions, from 1.
using Clock = u32;

// For each wave of a workgroup, the time up to which its stores can be seen.
using Horizons = std::array<Clock, MOST_WAVES>;

struct Span {
    u64 first = 0, end = 0;

    bool overlaps(Span other) const { return first < other.end && other.first < end; }
};

struct InFlight {
    const Step* step;
    Clock issued;
    bool writes;
    LaneMask lanes;
    // What a load from global memory reads, if it leaves no gaps.
    Span read;
    std::shared_ptr<const Trip> trip;
};

// The last store to a word.
struct Store {
    Clock time = 0;
    u32 group = 0;
    u8 wave = 0;
    // A bit for each byte.
    u8 bytes = 0;
    bool is_atomic = false;
};

// A wave's, in global memory.
struct LastAtomic {
    u64 address = 0;
    Clock time = 0;
    // How far the wave's earlier ones had finished by then.
    Clock done = 0;
    bool returns_old = false;
};

struct LdsWord {
    Store store;
    // The waves that have read it, since the barrier of this number.
    u32 readers = 0, barrier = 0;
    // Two waves raced to store different values, which does no harm unless it is read.
    bool is_contested = false;
    bool is_flag = false;
};

struct Grid {
    const Launch& launch;
    const Memory& memory;
    Family family;
    // In WGP mode a workgroup's waves lie on two compute units, each with its own cache.
    bool spans_two_caches;
    bool follows_chains;
    Clock clock = 0;
    Counts counts;
    std::vector<Region> known_regions;

    static constexpr u32 PAGE_WORDS = 256;
    std::unordered_map<u64, std::array<Store, PAGE_WORDS>> stores;
    // By workgroup and wave.
    std::unordered_map<u32, std::array<LastAtomic, MOST_WAVES>> last_atomics;
};

struct Workgroup;

struct Wave {
    Workgroup* group;
    Grid* grid;
    u32 index, lanes;
    enum State { RUNNING, AT_BARRIER, ENDED } state;
    const Step *step, *next;
    u64 instructions;

    u32 scalars[SCALARS];
    bool scc;
    std::vector<Lanes> storage;
    // For each vector register, the lanes that its last write reached.
    LaneMask written[256];

    std::deque<InFlight> in_flight[COUNTERS];
    Registers awaited;
    std::shared_ptr<const Trip> chain;
    std::unordered_map<u64, std::shared_ptr<const Trip>> scalar_lines;

    // How far its stores had finished when it came to the barrier.
    Clock lds_done, global_done;
    // What its workgroup had released when it last dropped its compute unit's cache.
    Horizons acquired;
    Clock invalidated_l0, invalidated_l1;

    u32* vector(u32 number) { return reinterpret_cast<u32*>(storage.data()) + number * lanes; }

    LaneMask mask_at(u32 first) const {
        return lanes == 32 ? scalars[first] : scalars[first] | u64(scalars[first + 1]) << 32;
    }

    LaneMask exec() const { return mask_at(EXEC); }

    void set_exec(LaneMask mask) {
        scalars[EXEC] = mask;
        if (lanes == 64) scalars[EXEC + 1] = mask >> 32;
    }

    // Any operand but a vector register.
    template <class T> T scalar(const Operand& operand) const {
        if (operand.kind == Operand::SCALAR) {
            u64 high = operand.count > 1 ? scalars[operand.first + 1] : 0;
            return from_bits<T>(scalars[operand.first] | high << 32);
        }
        if (operand.kind == Operand::SCC) return from_bits<T>(scc);
        if (operand.kind == Operand::INTEGER) {
            return from_bits<T>(std::is_same_v<T, i64> ? i32(operand.constant) : operand.constant);
        }
        double value = from_bits<double>(operand.constant);
        u64 narrow = sizeof(T) == 2 ? to_bits(f16(value)) : to_bits(float(value));
        return from_bits<T>(sizeof(T) == 8 ? operand.constant : narrow);
    }

    void set_scalar(const Operand& operand, u64 bits) {
        if (operand.first == NOTHING) return;
        scalars[operand.first] = bits;
        if (operand.count > 1) scalars[operand.first + 1] = bits >> 32;
    }

    // The loops have fixed counts, so that the host's compiler makes vector code of them.
    __attribute__((always_inline)) void each_lane(auto work) const {
        for (u32 lane = 0; lane < 32; lane++) work(lane);
        if (lanes == 32) return;
        for (u32 lane = 32; lane < 64; lane++) work(lane);
    }

    __attribute__((always_inline)) LaneMask ballot(auto vote) const {
        u32 low = 0, high = 0;
        for (u32 lane = 0; lane < 32; lane++) low |= u32(vote(lane)) << lane;
        if (lanes == 32) return low;
        for (u32 lane = 0; lane < 32; lane++) high |= u32(vote(32 + lane)) << lane;
        return low | u64(high) << 32;
    }
};

struct Workgroup {
    // Its place in the order of starting.
    u32 serial;
    std::vector<Wave> waves;
    std::vector<u8> lds;
    std::vector<LdsWord> lds_words;
    u32 barriers_passed;
    Horizons lds_released, global_released;
};

}  // namespace rdna
