// Scalar integer arithmetic: SOP1, SOP2 and SOPK.

#include "formula.h"

namespace rdna {
namespace {

// These set SCC if their result is not 0.
template <class Formula> Definition logic(Formula formula) { return scalar<Scc::NONZERO>(formula); }

// EXEC becomes the formula of the source and EXEC. The result is its old value, or its new one.
template <bool SAVES, class Formula> Definition masking(Formula) {
    return {[](Wave& wave, const Instruction& in) {
        LaneMask old = wave.exec();
        wave.set_exec(Formula{}(wave.scalar<u64>(in.operands[1]), old));
        wave.set_scalar(in.operands[0], SAVES ? old : wave.exec());
        wave.scc = wave.exec() != 0;
    }};
}

template <class T> void define_bitwise(Definitions& all, const std::string& size) {
    constexpr u32 BITS = 8 * sizeof(T);
    auto define = [&](const std::string& name, auto formula) {
        all["s_" + name + "_b" + size] = logic(formula);
        all["s_" + name + "_saveexec_b" + size] = masking<true>(formula);
    };
    define("and", [](T a, T b) { return a & b; });
    define("or", [](T a, T b) { return a | b; });
    define("xor", [](T a, T b) { return a ^ b; });
    define("nand", [](T a, T b) { return ~(a & b); });
    define("nor", [](T a, T b) { return ~(a | b); });
    define("xnor", [](T a, T b) { return ~(a ^ b); });
    define("and_not1", [](T a, T b) { return a & ~b; });
    define("or_not1", [](T a, T b) { return a | ~b; });
    all["s_and_not1_wrexec_b" + size] = masking<false>([](T a, T b) { return a & ~b; });

    all["s_mov_b" + size] = scalar([](T a) { return a; });
    all["s_cselect_b" + size] = scalar([](bool& scc, T a, T b) { return scc ? a : b; });
    all["s_cmov_b" + size] =
        accumulating(scalar([](bool& scc, T a, T old) { return scc ? a : old; }));
    all["s_not_b" + size] = logic([](T a) { return ~a; });
    all["s_lshl_b" + size] = logic([](T a, u32 by) { return a << by % BITS; });
    all["s_lshr_b" + size] = logic([](T a, u32 by) { return a >> by % BITS; });
    all["s_ashr_i" + size] = logic([](std::make_signed_t<T> a, u32 by) { return a >> by % BITS; });
    all["s_bfe_u" + size] =
        logic([](T a, u32 b) -> T { return a >> b % BITS & low_bits(field(b, 16, 7)); });
    all["s_bfm_b" + size] =
        scalar([](u32 count, u32 first) -> T { return low_bits(count % BITS) << first % BITS; });
    all["s_bcnt1_i32_b" + size] = logic([](T a) { return std::popcount(a); });
    all["s_ctz_i32_b" + size] = scalar([](T a) { return first_set_bit(a); });
    all["s_clz_i32_u" + size] = scalar([](T a) { return first_set_bit_from_top(a); });
    all["s_bitset0_b" + size] =
        accumulating(scalar([](u32 bit, T old) { return old & ~(T(1) << bit % BITS); }));
    all["s_bitset1_b" + size] =
        accumulating(scalar([](u32 bit, T old) { return old | T(1) << bit % BITS; }));
}

// SCC is the carry, or the borrow.
u32 carrying(bool& scc, u64 sum) { return scc = sum >> 32 != 0, sum; }

// SCC is the signed overflow.
i32 overflowing(bool& scc, i64 sum) { return scc = sum != i32(sum), sum; }

template <u32 BY> Definition shifted_sum() {
    return scalar([](bool& scc, u32 a, u32 b) { return carrying(scc, (u64(a) << BY) + b); });
}

// SCC says whether the first was chosen.
template <class T> void define_extremes(Definitions& all, const std::string& type) {
    all["s_min_" + type] = scalar([](bool& scc, T a, T b) { return (scc = a < b) ? a : b; });
    all["s_max_" + type] = scalar([](bool& scc, T a, T b) { return (scc = a >= b) ? a : b; });
}

}  // namespace

void define_scalar(Definitions& all) {
    define_bitwise<u32>(all, "32");
    define_bitwise<u64>(all, "64");
    define_extremes<u32>(all, "u32");
    define_extremes<i32>(all, "i32");

    all["s_add_u32"] = shifted_sum<0>();
    all["s_lshl1_add_u32"] = shifted_sum<1>();
    all["s_lshl2_add_u32"] = shifted_sum<2>();
    all["s_lshl3_add_u32"] = shifted_sum<3>();
    all["s_lshl4_add_u32"] = shifted_sum<4>();
    all["s_addc_u32"] = scalar([](bool& c, u32 a, u32 b) { return carrying(c, u64(a) + b + c); });
    all["s_sub_u32"] = scalar([](bool& c, u32 a, u32 b) { return carrying(c, u64(a) - b); });
    all["s_subb_u32"] = scalar([](bool& c, u32 a, u32 b) { return carrying(c, u64(a) - b - c); });
    all["s_add_i32"] = scalar([](bool& c, i32 a, i32 b) { return overflowing(c, i64(a) + b); });
    all["s_sub_i32"] = scalar([](bool& c, i32 a, i32 b) { return overflowing(c, i64(a) - b); });
    all["s_add_nc_u64"] = scalar([](u64 a, u64 b) { return a + b; });
    all["s_sub_nc_u64"] = scalar([](u64 a, u64 b) { return a - b; });
    all["s_mul_i32"] = scalar([](u32 a, u32 b) { return a * b; });
    all["s_mul_u64"] = scalar([](u64 a, u64 b) { return a * b; });
    all["s_mul_hi_u32"] = scalar([](u32 a, u32 b) { return u32(u64(a) * b >> 32); });
    all["s_mul_hi_i32"] = scalar([](i32 a, i32 b) { return i32(i64(a) * b >> 32); });
    all["s_abs_i32"] = logic([](u32 a) { return i32(a) < 0 ? -a : a; });
    all["s_absdiff_i32"] = logic([](u32 a, u32 b) { return i32(a - b) < 0 ? b - a : a - b; });

    all["s_movk_i32"] = scalar([](i16 a) { return i32(a); });
    all["s_cmovk_i32"] =
        accumulating(scalar([](bool& scc, i16 a, i32 old) { return scc ? a : old; }));
    all["s_addk_i32"] =
        accumulating(scalar([](bool& c, i16 a, i32 old) { return overflowing(c, i64(old) + a); }));
    all["s_mulk_i32"] = accumulating(scalar([](i16 a, u32 old) { return old * a; }));

    all["s_bfe_i32"] = logic([](i32 a, u32 b) { return signed_field(a, b % 32, field(b, 16, 7)); });
    all["s_brev_b32"] = scalar([](u32 a) { return __builtin_bitreverse32(a); });
    all["s_brev_b64"] = scalar([](u64 a) { return __builtin_bitreverse64(a); });
    all["s_bitreplicate_b64_b32"] = scalar([](u32 a) {
        u64 doubled = 0;
        FOR_SET_BITS(bit, a) doubled |= u64(3) << 2 * bit;
        return doubled;
    });
    all["s_sext_i32_i8"] = scalar([](i32 a) { return signed_field(a, 0, 8); });
    all["s_sext_i32_i16"] = scalar([](i32 a) { return signed_field(a, 0, 16); });
    all["s_pack_ll_b32_b16"] = scalar([](u32 a, u32 b) { return (a & 0xFFFF) | b << 16; });
    all["s_pack_lh_b32_b16"] = scalar([](u32 a, u32 b) { return (a & 0xFFFF) | b >> 16 << 16; });
    all["s_pack_hl_b32_b16"] = scalar([](u32 a, u32 b) { return a >> 16 | b << 16; });
    all["s_pack_hh_b32_b16"] = scalar([](u32 a, u32 b) { return a >> 16 | b >> 16 << 16; });
}

}  // namespace rdna
