// A model of clang's built-ins for AMD, on top of `lanes.h`. So the CPU runs the same branch of
// `platform.h` and `wave.h` that a card does.
#pragma once

#include <cmath>

#include "lanes.h"

#if LANES == 64
#define __GFX9__
#endif

#define JOIN(a, b) a##b
#define WITH_LANES(prefix, lanes) JOIN(prefix, lanes)
#define QUOTE(text) #text
#define QUOTED(text) QUOTE(text)

#define DEVICE inline
#define LDS __attribute__((section("lds_" QUOTED(LANES))))
#define ENTRY(name, most_threads, Args) \
    extern "C" __attribute__((visibility("default"))) void WITH_LANES(name##_at_, LANES)( \
        const Args& args)

#define __builtin_amdgcn_workitem_id_x() (running.wave * LANES + running.lane)
#define __builtin_amdgcn_workgroup_id_x() running.group[0]
#define __builtin_amdgcn_workgroup_id_y() running.group[1]
#define __builtin_amdgcn_fence(order, scope)
#define __builtin_amdgcn_s_barrier() meet(BARRIER, 0)
#define __builtin_amdgcn_wave_barrier() meet(WAVE_BARRIER, 0)
#define __builtin_amdgcn_ballot_w32(vote) uint32_t(meet(BALLOT, vote).nonzero)
#define __builtin_amdgcn_ballot_w64(vote) meet(BALLOT, vote).nonzero
#define __builtin_amdgcn_readlane(value, lane) meet(READ_LANE | (lane) << 8, value).values[lane]
#define __builtin_amdgcn_ds_bpermute(address, value) meet(PERMUTE, value).values[(address) / 4]
#define __builtin_amdgcn_mbcnt_lo(mask, sum) ((sum) + count_below(mask))
#define __builtin_amdgcn_mbcnt_hi(mask, sum) ((sum) + count_below(uint64_t(mask) << 32))
#define __builtin_amdgcn_update_dpp update_dpp
#define __builtin_amdgcn_exp2f std::exp2
#define __builtin_amdgcn_logf std::log2

// No other lane runs between a read and its write.
#define __hip_atomic_fetch_add(word, value, order, scope) std::exchange(*(word), *(word) + (value))
#define __hip_atomic_fetch_or(word, value, order, scope) std::exchange(*(word), *(word) | (value))

namespace {

uint32_t* launch_lds() { return reinterpret_cast<uint32_t*>(running.lds); }

uint32_t count_below(uint64_t mask) {
    return __builtin_popcountll(mask & ((uint64_t(1) << running.lane) - 1));
}

uint32_t update_dpp(
    uint32_t old, uint32_t value, uint32_t control, int rows, int banks, bool zeroes) {
    bool is_quad_perm = control <= 0xFF, is_row_shr = 0x111 <= control && control <= 0x11F;
    if (rows != 0xF || banks != 0xF || !(is_quad_perm || is_row_shr)) {
        fault(running.launch->name, "this DPP control is not modelled");
    }
    const uint32_t* values = meet(DPP | control << 8, value).values;
    uint32_t lane = running.lane;
    if (is_quad_perm) return values[lane / 4 * 4 + (control >> lane % 4 * 2 & 3)];
    if (lane % 16 >= control % 16) return values[lane - control % 16];
    return zeroes ? 0 : old;
}

}  // namespace
