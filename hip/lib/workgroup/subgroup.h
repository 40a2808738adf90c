// Operations across a wave, on words. All the lanes of a wave call them together.
//
// Workgroups are one-dimensional and hold whole waves, so a thread's lane follows from its index.
#pragma once

#include "../base/platform.h"

#if defined(__GFX9__)
constexpr u32 WAVE = 64;
using LaneMask = u64;
#else
constexpr u32 WAVE = 32;
using LaneMask = u32;
#endif

// Lanes reach each other cheaply within a row of this many.
constexpr u32 LANE_ROW = 16;

DEVICE u32 lane_index() { return opaque_vector(thread_index()) % WAVE; }

#if defined(__NVPTX__)

constexpr u32 ALL_LANES = 0xFFFFFFFF;

DEVICE LaneMask ballot(bool vote) { return __nvvm_vote_ballot_sync(ALL_LANES, vote); }
DEVICE u32 count_lanes(LaneMask mask) { return count_ones(mask); }
DEVICE u32 first_lane(LaneMask nonzero) { return lowest_bit(nonzero); }
DEVICE u32 lanes_before(LaneMask mask) { return count_ones(mask & ((1u << lane_index()) - 1)); }
DEVICE u32 broadcast(u32 value, u32 lane) {
    return __nvvm_shfl_sync_idx_i32(ALL_LANES, value, lane, WAVE - 1);
}
DEVICE u32 shuffle(u32 value, u32 lane) {
    return __nvvm_shfl_sync_idx_i32(ALL_LANES, value, lane, WAVE - 1);
}
DEVICE void wave_barrier() { __nvvm_bar_warp_sync(ALL_LANES); }

template <u32 GAP> DEVICE u32 swap_in_quad(u32 value) {
    return __nvvm_shfl_sync_bfly_i32(ALL_LANES, value, GAP, WAVE - 1);
}

template <u32 GAP> DEVICE u32 from_earlier_in_row(u32 value) {
    u32 earlier = __nvvm_shfl_sync_up_i32(ALL_LANES, value, GAP, 0);
    return lane_index() % LANE_ROW >= GAP ? earlier : 0;
}

DEVICE u32 wave_sum(u32 value) { return __nvvm_redux_sync_add(value, ALL_LANES); }
DEVICE u32 wave_max(u32 value) { return __nvvm_redux_sync_umax(value, ALL_LANES); }
DEVICE u32 wave_or(u32 value) { return __nvvm_redux_sync_or(value, ALL_LANES); }

#else

#if defined(__GFX9__)
DEVICE LaneMask ballot(bool vote) { return __builtin_amdgcn_ballot_w64(vote); }
#else
DEVICE LaneMask ballot(bool vote) { return __builtin_amdgcn_ballot_w32(vote); }
#endif

DEVICE u32 count_lanes(LaneMask mask) { return __builtin_popcountll(mask); }
DEVICE u32 first_lane(LaneMask nonzero) { return __builtin_ctzll(nonzero); }

// How many of the mask's lanes come before this one.
DEVICE u32 lanes_before(LaneMask mask) {
    u32 low = __builtin_amdgcn_mbcnt_lo(u32(mask), 0);
    return WAVE == 32 ? low : __builtin_amdgcn_mbcnt_hi(u32(u64(mask) >> 32), low);
}

// The value of a lane that all agree on.
DEVICE u32 broadcast(u32 value, u32 lane) { return __builtin_amdgcn_readlane(value, lane); }

// The value of a lane of this one's own choice.
DEVICE u32 shuffle(u32 value, u32 lane) { return __builtin_amdgcn_ds_bpermute(4 * lane, value); }

// Makes what the wave's lanes wrote to LDS visible to each other.
DEVICE void wave_barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// Only DPP's `quad_perm` and `row_shr` are used, as CDNA and every RDNA agree on them.
template <u32 CONTROL> DEVICE u32 permute(u32 value) {
    return __builtin_amdgcn_update_dpp(0u, value, CONTROL, 0xF, 0xF, true);
}

template <u32 GAP> DEVICE u32 swap_in_quad(u32 value) {
    return permute<GAP | (1 ^ GAP) << 2 | (2 ^ GAP) << 4 | (3 ^ GAP) << 6>(value);
}

// A lane with none so far before it in its row gets 0.
template <u32 GAP> DEVICE u32 from_earlier_in_row(u32 value) { return permute<0x110 + GAP>(value); }

#endif

// Joins each lane's value with those before it in its row. Joining with 0 must change nothing.
template <class Join> DEVICE u32 scan_row(u32 value, Join join) {
    value = join(value, from_earlier_in_row<1>(value));
    value = join(value, from_earlier_in_row<2>(value));
    value = join(value, from_earlier_in_row<4>(value));
    return join(value, from_earlier_in_row<8>(value));
}

template <class Join> DEVICE u32 reduce_wave(u32 value, Join join) {
    u32 through = scan_row(value, join);
    u32 all = 0;
    UNROLL(row, WAVE / LANE_ROW) all = join(all, broadcast(through, LANE_ROW * (row + 1) - 1));
    return all;
}

#if !defined(__NVPTX__)

DEVICE u32 wave_sum(u32 value) {
    return reduce_wave(value, [](u32 a, u32 b) { return a + b; });
}
DEVICE u32 wave_or(u32 value) {
    return reduce_wave(value, [](u32 a, u32 b) { return a | b; });
}

DEVICE u32 wave_max(u32 value) {
    return reduce_wave(value, [](u32 a, u32 b) { return greater(a, b); });
}

#endif

// In a fixed order, so every wave gets the same bits from the same values.
DEVICE float wave_sum(float value) {
    auto add = [](u32 a, u32 b) { return bits_of(float_of(a) + float_of(b)); };
    return float_of(reduce_wave(bits_of(value), add));
}

// The sum of this lane's value and those before it.
DEVICE u32 wave_inclusive_sum(u32 value) {
    u32 in_row = scan_row(value, [](u32 a, u32 b) { return a + b; });
    u32 sum = in_row, own_row = lane_index() / LANE_ROW;
    UNROLL(row, WAVE / LANE_ROW - 1) {
        u32 keep_all = broadcast(in_row, LANE_ROW * (row + 1) - 1);
        sum += own_row > row ? keep_all : 0;
    }
    return sum;
}

// A quad is four lanes from a multiple of four.
DEVICE u32 quad_max(u32 value) {
    u32 pair = greater(value, swap_in_quad<1>(value));
    return greater(pair, swap_in_quad<2>(pair));
}

DEVICE u32 quad_sum(u32 value) {
    u32 pair = value + swap_in_quad<1>(value);
    return pair + swap_in_quad<2>(pair);
}
