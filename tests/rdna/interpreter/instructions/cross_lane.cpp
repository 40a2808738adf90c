// Instructions by which lanes reach each other. DPP, which any vector instruction may have, is in
// `formula.cpp`.

#include "../waits.h"
#include "formula.h"

namespace rdna {
namespace {

// Compilers switch all lanes on for a reduction, and read its result after that. So an idle lane
// may be read if the register's last write reached it.
u32 read_lane(Wave& wave, const Operand& from, u32 lane) {
    if (!((wave.exec() | wave.written[from.first]) >> lane & 1)) fail_for_idle_lane(lane);
    return wave.vector(from.first)[lane];
}

// Each active lane takes the value of an active one, unless `op_sel` says to fetch from idle ones.
void gather(Wave& wave, const Instruction& in, const Operand& from, auto source_of) {
    Lanes result;
    FOR_SET_BITS(lane, wave.exec()) {
        u32 source = source_of(lane);
        if (!(wave.exec() >> source & 1) && !(in.op_sel & 1)) fail_for_idle_lane(source);
        result.low[lane] = read_lane(wave, from, source);
    }
    write_result(wave, in, result);
}

// Four bits choose a lane, in this row of 16 or in the one that it is paired with.
template <bool CROSSES> void permute_rows(Wave& wave, const Instruction& in) {
    u64 choices = wave.scalar<u32>(in.operands[2]) | u64(wave.scalar<u32>(in.operands[3])) << 32;
    gather(wave, in, in.operands[1], [&](u32 lane) {
        return (lane / 16 ^ CROSSES) * 16 + field(choices, lane % 16 * 4, 4);
    });
}

// Before RDNA 4, an RDNA wave of 64 permutes each half by itself.
void permute_by_address(Wave& wave, const Instruction& in) {
    Family family = wave.grid->family;
    u32 reach = family == Family::CDNA3 || family == Family::RDNA4 ? wave.lanes : 32;
    const u32* addresses = wave.vector(in.operands[1].first);
    gather(wave, in, in.operands[2], [&](u32 lane) {
        return lane / reach * reach + (addresses[lane] + in.offset) / 4 % reach;
    });
    issue(wave, LDS, false);
}

void swizzle(Wave& wave, const Instruction& in) {
    gather(wave, in, in.operands[1], [&](u32 lane) { return in.dpp->source[lane]; });
    issue(wave, LDS, false);
}

template <u32 FIRST> void count_lanes_before(Wave& wave, const Instruction& in, Lanes& result) {
    Lanes spare[2];
    Source<u32> mask(wave, in, 1, true, spare[0]), sum(wave, in, 2, false, spare[1]);
    wave.each_lane([&](u32 lane) {
        result.low[lane] = std::popcount(mask[lane] & u32(low_bits(lane) >> FIRST)) + sum[lane];
    });
}

}  // namespace

void define_cross_lane(Definitions& all) {
    all["v_readlane_b32"] = {[](Wave& wave, const Instruction& in) {
        u32 lane = wave.scalar<u32>(in.operands[2]) % wave.lanes;
        wave.set_scalar(in.operands[0], read_lane(wave, in.operands[1], lane));
    }};
    // With no lane active it reads lane 0, in code that a compiler did not think worth a branch.
    all["v_readfirstlane_b32"] = {[](Wave& wave, const Instruction& in) {
        u32 lane = std::countr_zero(wave.exec()) % 64;
        wave.set_scalar(in.operands[0], wave.vector(in.operands[1].first)[lane]);
    }};
    all["v_writelane_b32"] = {[](Wave& wave, const Instruction& in) {
        u32 number = in.operands[0].first, lane = wave.scalar<u32>(in.operands[2]) % wave.lanes;
        wave.vector(number)[lane] = wave.scalar<u32>(in.operands[1]);
        // A register that starts so holds spilled scalars. As those do, its lanes give garbage
        // until they are set, and a loop's lane masks are loaded before that.
        wave.written[number] |= wave.written[number] == 0 ? ~LaneMask(0) : LaneMask(1) << lane;
    }};
    all["v_permlane16_b32"] = {.run = permute_rows<false>, .reads_op_sel = true};
    all["v_permlanex16_b32"] = {.run = permute_rows<true>, .reads_op_sel = true};
    all["v_permlane64_b32"] = {[](Wave& wave, const Instruction& in) {
        if (wave.lanes == 64) gather(wave, in, in.operands[1], [](u32 lane) { return lane ^ 32; });
    }};
    all["ds_bpermute_b32"] = {.run = permute_by_address, .loads = true};
    all["ds_swizzle_b32"] = {.run = swizzle, .loads = true};
    all["v_mbcnt_lo_u32_b32"] = {.run = run_vector, .compute = count_lanes_before<0>};
    all["v_mbcnt_hi_u32_b32"] = {.run = run_vector, .compute = count_lanes_before<32>};
}

}  // namespace rdna
