#include "formula.h"

namespace rdna {
namespace {

void permute(Wave& wave, const Instruction& in, u32 number, u32* to) {
    const u32* from = wave.vector(number);
    LaneMask readable = wave.exec() | (in.dpp->reads_idle_lanes ? wave.written[number] : 0);
    if (readable != low_bits(wave.lanes)) {
        FOR_SET_BITS(lane, wave.exec() & in.writable) {
            int source = in.dpp->source[lane];
            if (source >= 0 && !(readable >> source & 1)) fail_for_idle_lane(source);
        }
    }
    const auto& source = in.dpp->source;
    wave.each_lane([&](u32 lane) { to[lane] = source[lane] < 0 ? 0 : from[source[lane]]; });
}

void write_register(Wave& wave, u32 number, const u32* __restrict values, LaneMask active) {
    u32* __restrict words = wave.vector(number);
    for (u32 first = 0, lanes = wave.lanes; first < lanes; first += 32) {
        u32 own = active >> first;
        if (own == ~0u) {
            std::memcpy(words + first, values + first, 4 * 32);
            continue;
        }
        for (u32 lane = 0; lane < 32; lane++) {
            u32 is_active = -(own >> lane & 1), &word = (words + first)[lane];
            word = ((values + first)[lane] & is_active) | (word & ~is_active);
        }
    }
}

}  // namespace

void fail_for_idle_lane(u32 lane) { FAIL("reads lane %u, which is idle", lane); }

Words read_words(
    Wave& wave, const Instruction& in, const Operand& operand, u64 scalar, u32 sign, bool is_first,
    Lanes& spare) {
    u32* __restrict own = spare.low;
    if (operand.kind != Operand::VECTOR) {
        wave.each_lane([&](u32 lane) { own[lane] = scalar, spare.high[lane] = scalar >> 32; });
    } else if (is_first && in.dpp) {
        permute(wave, in, operand.first, own);
    } else {
        std::memcpy(own, wave.vector(operand.first), 4 * wave.lanes);
    }
    if (operand.width < 32) {
        u32 above = 32 - operand.shift - operand.width, rest = 32 - operand.width;
        bool is_signed = operand.extends_sign;
        wave.each_lane([&](u32 lane) {
            u32 top = own[lane] << above;
            own[lane] = is_signed ? i32(top) >> rest : top >> rest;
        });
    }
    if (operand.is_absolute || operand.is_negated) {
        u32 kept = ~(u32(operand.is_absolute) << sign), flipped = u32(operand.is_negated) << sign;
        wave.each_lane([&](u32 lane) { own[lane] = (own[lane] & kept) ^ flipped; });
    }
    return {spare.low, spare.high};
}

void write_result(Wave& wave, const Instruction& in, Lanes& result) {
    const Operand& to = in.operands[0];
    if (in.scale != 1) {
        // This also makes +0 of -0.
        wave.each_lane([&](u32 lane) {
            result.low[lane] = to_bits(from_bits<float>(result.low[lane]) * in.scale + 0.f);
        });
    }
    if (to.width < 32) {
        u32 part = low_bits(to.width) << to.shift, kept = to.keeps_rest ? ~part : 0;
        const u32* old = wave.vector(to.first);
        wave.each_lane([&](u32 lane) {
            result.low[lane] = (result.low[lane] << to.shift & part) | (old[lane] & kept);
        });
    }
    LaneMask exec = wave.exec();
    for (u32 word = 0; word < to.count; word++) {
        write_register(wave, to.first + word, word ? result.high : result.low, exec & in.writable);
        wave.written[to.first + word] = exec;
    }
}

void run_vector(Wave& wave, const Instruction& in) {
    Lanes result, other;
    in.compute(wave, in, result);
    if (in.dual) {
        in.dual->compute(wave, *in.dual, other);
        write_result(wave, *in.dual, other);
    }
    write_result(wave, in, result);
}

}  // namespace rdna
