// Vector moves and integer arithmetic.

#include <algorithm>

#include "formula.h"

namespace rdna {
namespace {

i32 signed_24(u32 word) { return signed_field(word, 0, 24); }
u32 unsigned_24(u32 word) { return word & 0xFFFFFF; }

u32 permuted_bytes(u32 high, u32 low, u32 selectors) {
    u64 both = u64(high) << 32 | low;
    u32 result = 0;
    for (u32 place = 0; place < 4; place++) {
        u32 selector = field(selectors, 8 * place, 8), byte = selector == 12 ? 0 : 0xFF;
        if (selector < 8) byte = field(both, 8 * selector, 8);
        // The sign of one of the four halves.
        if (selector / 4 == 2) byte = field(both, 16 * (selector - 8) + 15, 1) * 0xFF;
        result |= byte << 8 * place;
    }
    return result;
}

// The operands are the result, the carries out, two sources, and perhaps the carries in.
template <class Formula> Definition carrying(Formula) {
    return {[](Wave& wave, const Instruction& in) {
        Lanes spare[2], result;
        Source<u32> a(wave, in, 2, true, spare[0]), b(wave, in, 3, false, spare[1]);
        LaneMask carries = in.operands.size() > 4 ? wave.scalar<u64>(in.operands[4]) : 0;
        wave.each_lane([&](u32 lane) {
            u64 sum = Formula{}(u64(a[lane]), u64(b[lane]), carries >> lane & 1);
            result.low[lane] = sum, result.high[lane] = sum >> 32;
        });
        carries = wave.ballot([&](u32 lane) { return result.high[lane] != 0; }) & wave.exec();
        write_result(wave, in, result);
        wave.set_scalar(in.operands[1], carries);
    }};
}

// Its carry is the sum's bit 64.
template <class Factor, class Addend> void multiply_add_wide(Wave& wave, const Instruction& in) {
    Lanes spare[3], result;
    Source<u32> a(wave, in, 2, true, spare[0]), b(wave, in, 3, false, spare[1]);
    Source<u64> c(wave, in, 4, false, spare[2]);
    auto sum = [&](u32 lane) {
        return __int128(Factor(a[lane])) * Factor(b[lane]) + Addend(c[lane]);
    };
    wave.each_lane(
        [&](u32 lane) { result.low[lane] = sum(lane), result.high[lane] = sum(lane) >> 32; });
    LaneMask carries =
        wave.ballot([&](u32 lane) { return (sum(lane) >> 64 & 1) != 0; }) & wave.exec();
    write_result(wave, in, result);
    wave.set_scalar(in.operands[1], carries);
}

template <class T> Definition choice() {
    auto compute = [](Wave& wave, const Instruction& in, Lanes& result) {
        Lanes spare[2];
        Source<T> a(wave, in, 1, true, spare[0]), b(wave, in, 2, false, spare[1]);
        LaneMask mask = wave.scalar<u64>(in.operands[3]);
        u32 halves[] = {u32(mask), u32(mask >> 32)}, own[MOST_LANES];
        wave.each_lane([&](u32 lane) {
            T first = a[lane], second = b[lane];
            own[lane] = halves[lane / 32] >> lane % 32 & 1 ? second : first;
        });
        std::memcpy(result.low, own, sizeof own);
    };
    return {.run = run_vector, .compute = compute, .has_half_result = sizeof(T) == 2};
}

// The table has a bit for each value of three bits, of which the first source gives the highest.
void look_up_bits(Wave& wave, const Instruction& in, Lanes& result) {
    Lanes spare[3];
    Source<u32> a(wave, in, 1, true, spare[0]), b(wave, in, 2, false, spare[1]);
    Source<u32> c(wave, in, 3, false, spare[2]);
    std::fill_n(result.low, MOST_LANES, 0);
    FOR_SET_BITS(row, in.truth_table) {
        u32 not_a = row & 4 ? 0 : ~0u, not_b = row & 2 ? 0 : ~0u, not_c = row & 1 ? 0 : ~0u;
        wave.each_lane([&](u32 lane) {
            result.low[lane] |= (a[lane] ^ not_a) & (b[lane] ^ not_b) & (c[lane] ^ not_c);
        });
    }
}

template <class T> void define_extremes(Definitions& all, const std::string& type) {
    using std::max, std::min;
    all["v_min_" + type] = vector([](T a, T b) -> T { return min(a, b); });
    all["v_max_" + type] = vector([](T a, T b) -> T { return max(a, b); });
    all["v_min3_" + type] = vector([](T a, T b, T c) -> T { return min(min(a, b), c); });
    all["v_max3_" + type] = vector([](T a, T b, T c) -> T { return max(max(a, b), c); });
    all["v_minmax_" + type] = vector([](T a, T b, T c) -> T { return max(min(a, b), c); });
    all["v_maxmin_" + type] = vector([](T a, T b, T c) -> T { return min(max(a, b), c); });
    all["v_med3_" + type] =
        vector([](T a, T b, T c) -> T { return max(min(a, b), min(max(a, b), c)); });
}

void define_moves(Definitions& all) {
    all["v_mov_b16"] = vector([](u16 a) { return a; });
    all["v_and_b16"] = vector([](u16 a, u16 b) { return u16(a & b); });
    all["v_mov_b32"] = vector([](u32 a) { return a; });
    all["v_mov_b64"] = vector([](u64 a) { return a; });
    all["v_cvt_u32_u16"] = vector([](u16 a) { return u32(a); });
    all["v_cvt_i32_i16"] = vector([](i16 a) { return i32(a); });
    all["v_cndmask_b16"] = choice<u16>();
    all["v_cndmask_b32"] = choice<u32>();
    all["v_swap_b32"] = {[](Wave& wave, const Instruction& in) {
        u32 a = in.operands[0].first, b = in.operands[1].first;
        FOR_SET_BITS(lane, wave.exec()) std::swap(wave.vector(a)[lane], wave.vector(b)[lane]);
        wave.written[a] = wave.written[b] = wave.exec();
    }};
}

void define_bitwise(Definitions& all) {
    all["v_not_b32"] = vector([](u32 a) { return ~a; });
    all["v_and_b32"] = vector([](u32 a, u32 b) { return a & b; });
    all["v_or_b32"] = vector([](u32 a, u32 b) { return a | b; });
    all["v_xor_b32"] = vector([](u32 a, u32 b) { return a ^ b; });
    all["v_xnor_b32"] = vector([](u32 a, u32 b) { return ~(a ^ b); });
    all["v_or3_b32"] = vector([](u32 a, u32 b, u32 c) { return a | b | c; });
    all["v_xor3_b32"] = vector([](u32 a, u32 b, u32 c) { return a ^ b ^ c; });
    all["v_and_or_b32"] = vector([](u32 a, u32 b, u32 c) { return (a & b) | c; });
    all["v_bfi_b32"] = vector([](u32 mask, u32 a, u32 b) { return (mask & a) | (~mask & b); });
    all["v_bitop3_b32"] = {.run = run_vector, .compute = look_up_bits};

    all["v_lshlrev_b32"] = vector([](u32 by, u32 a) { return a << by % 32; });
    all["v_lshrrev_b16"] = vector([](u16 shift, u16 a) { return u16(a >> shift % 16); });
    all["v_lshrrev_b32"] = vector([](u32 by, u32 a) { return a >> by % 32; });
    all["v_ashrrev_i32"] = vector([](u32 by, i32 a) { return a >> by % 32; });
    all["v_lshlrev_b64"] = vector([](u32 by, u64 a) { return a << by % 64; });
    all["v_lshrrev_b64"] = vector([](u32 by, u64 a) { return a >> by % 64; });
    all["v_ashrrev_i64"] = vector([](u32 by, i64 a) { return a >> by % 64; });
    all["v_lshl_or_b32"] = vector([](u32 a, u32 by, u32 c) { return a << by % 32 | c; });
    all["v_alignbit_b32"] =
        vector([](u32 high, u32 low, u32 by) { return u32((u64(high) << 32 | low) >> by % 32); });
    all["v_alignbyte_b32"] = vector(
        [](u32 high, u32 low, u32 by) { return u32((u64(high) << 32 | low) >> by % 4 * 8); });
    all["v_perm_b32"] = vector([](u32 a, u32 b, u32 c) { return permuted_bytes(a, b, c); });

    all["v_bfe_u32"] =
        vector([](u32 a, u32 first, u32 n) { return a >> first % 32 & ((1u << n % 32) - 1); });
    all["v_bfe_i32"] =
        vector([](i32 a, u32 first, u32 n) { return signed_field(a, first % 32, n % 32); });
    all["v_bfm_b32"] = vector([](u32 n, u32 first) { return ((1u << n % 32) - 1) << first % 32; });
    all["v_bfrev_b32"] = vector([](u32 a) { return __builtin_bitreverse32(a); });
    all["v_bcnt_u32_b32"] = vector([](u32 a, u32 b) { return std::popcount(a) + b; });
    all["v_clz_i32_u32"] = vector([](u32 a) { return first_set_bit_from_top(a); });
    all["v_ctz_i32_b32"] = vector([](u32 a) { return first_set_bit(a); });
}

void define_sums(Definitions& all) {
    all["v_add_nc_u32"] = vector([](u32 a, u32 b) { return a + b; });
    all["v_sub_nc_u16"] = vector([](u16 a, u16 b) { return u16(a - b); });
    all["v_add_nc_u16"] = vector([](u16 a, u16 b) { return u16(a + b); });
    all["v_sub_nc_u32"] = vector([](u32 a, u32 b) { return a - b; });
    all["v_subrev_nc_u32"] = vector([](u32 a, u32 b) { return b - a; });
    all["v_add_nc_u32 clamp"] = vector([](u32 a, u32 b) { return a + b < a ? ~0u : a + b; });
    all["v_sub_nc_u32 clamp"] = vector([](u32 a, u32 b) { return a < b ? 0 : a - b; });
    all["v_subrev_nc_u32 clamp"] = vector([](u32 a, u32 b) { return b < a ? 0 : b - a; });
    all["v_add3_u32"] = vector([](u32 a, u32 b, u32 c) { return a + b + c; });
    all["v_xad_u32"] = vector([](u32 a, u32 b, u32 c) { return (a ^ b) + c; });
    all["v_add_lshl_u32"] = vector([](u32 a, u32 b, u32 by) { return (a + b) << by % 32; });
    all["v_lshl_add_u32"] = vector([](u32 a, u32 by, u32 c) { return (a << by % 32) + c; });
    all["v_lshl_add_u64"] = vector([](u64 a, u32 by, u64 c) { return (a << by % 8) + c; });

    all["v_add_co_u32"] = all["v_add_co_ci_u32"] =
        carrying([](u64 a, u64 b, u64 carry) { return a + b + carry; });
    all["v_sub_co_u32"] = all["v_sub_co_ci_u32"] =
        carrying([](u64 a, u64 b, u64 borrow) { return a - b - borrow; });
    all["v_subrev_co_u32"] = all["v_subrev_co_ci_u32"] =
        carrying([](u64 a, u64 b, u64 borrow) { return b - a - borrow; });
}

void define_products(Definitions& all) {
    all["v_mul_lo_u32"] = vector([](u32 a, u32 b) { return a * b; });
    all["v_mul_hi_u32"] = vector([](u32 a, u32 b) { return u32(u64(a) * b >> 32); });
    all["v_mul_hi_i32"] = vector([](i32 a, i32 b) { return i32(i64(a) * b >> 32); });
    all["v_mul_u32_u24"] = vector([](u32 a, u32 b) { return unsigned_24(a) * unsigned_24(b); });
    all["v_mul_hi_u32_u24"] =
        vector([](u32 a, u32 b) { return u32(u64(unsigned_24(a)) * unsigned_24(b) >> 32); });
    all["v_mul_i32_i24"] = vector([](u32 a, u32 b) { return u32(signed_24(a)) * signed_24(b); });
    all["v_mad_u32_u24"] =
        vector([](u32 a, u32 b, u32 c) { return unsigned_24(a) * unsigned_24(b) + c; });
    all["v_mad_i32_i24"] =
        vector([](u32 a, u32 b, u32 c) { return u32(signed_24(a)) * signed_24(b) + c; });
    all["v_mul_lo_u16"] = vector([](u16 a, u16 b) { return u16(u32(a) * b); });
    all["v_mad_u32_u16"] = vector([](u16 a, u16 b, u32 c) { return u32(a) * b + c; });
    all["v_mad_u64_u32"] = {multiply_add_wide<u32, u64>};
    all["v_mad_i64_i32"] = {multiply_add_wide<i32, i64>};
}

}  // namespace

void define_vector_integer(Definitions& all) {
    define_moves(all);
    define_bitwise(all);
    define_sums(all);
    define_products(all);
    define_extremes<u32>(all, "u32");
    define_extremes<i32>(all, "i32");
}

}  // namespace rdna
