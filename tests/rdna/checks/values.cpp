// The corners of instructions, with values worked out from the manuals. Their common cases are held
// by the conformance list, whose answers the interpreter has no part in.

#include <cmath>
#include <random>

#include "snippet.h"

using namespace rdna;

namespace {

struct Value {
    // What lane 21 then has in v1.
    u32 expected;
    Snippet snippet;
};

const std::string SCC = "; s_cselect_b32 s9, 1, 0; v_mov_b32 v1, s9";
const std::string S4 = "; v_mov_b32 v1, s4", S5 = "; v_mov_b32 v1, s5";
const std::string V2 = "v_mov_b32 v2, 0x8180FF7E; v_mov_b32 v1, 0x11223344; ";

const Value VALUES[] = {
    {0x11227FBF, {V2 + "v_lshrrev_b16 v1.l, 17, v2.l"}},
    {0x1122FE7A, {V2 + "v_mul_lo_u16 v1.l, v2.l, 3"}},
    {0x11220083, {V2 + "v_sub_nc_u16 v1.l, 1, v2.l"}},
    {1, {"s_add_u32 s4, -1, 1" + SCC}},
    {0, {"s_add_i32 s4, -1, 1" + SCC}},
    {1, {"s_add_co_i32 s4, 0x7fffffff, 1" + SCC, "gfx1201"}},
    {0xFFFFFFFE, {"s_sub_u32 s4, 0, 1; s_subb_u32 s4, 0, 1" + S4}},
    {1, {"s_lshl2_add_u32 s4, 0x40000000, 0" + SCC}},
    {0xFFFF8000, {"s_movk_i32 s4, 0x8000" + S4}},
    {1, {"s_mov_b32 s4, 0x8000; s_cmpk_eq_u32 s4, 0x8000" + SCC}},
    {0, {"s_mov_b32 s4, 0x8000; s_cmpk_eq_i32 s4, 0x8000" + SCC}},
    {2, {"s_lshl_b32 s4, 1, 33" + S4}},
    {0xFFFFFFFF, {"s_mov_b64 s[4:5], -2" + S5}},
    {0, {"s_mov_b64 s[4:5], 0xfffffffe" + S5}},
    {0x3FF00000, {"s_mov_b64 s[4:5], 1.0" + S5}},
    {0xFFFFFFF8, {"s_bfe_i32 s4, 0x80, 0x40004" + S4}},
    {0xFFFFFFFF, {"s_ctz_i32_b32 s4, 0" + S4}},
    {0xF0F0, {"s_bitreplicate_b64_b32 s[4:5], 0xcc0000" + S5}},
    {0xFF00,
        {"s_mov_b32 exec_lo, 0xff; s_and_not1_saveexec_b32 s5, 0xffff; s_mov_b32 s4, exec_lo;"
         "s_mov_b32 exec_lo, -1"
            + S4}},

    {0, {"v_bfe_u32 v1, -1, 0, 32"}},
    {0xFFFFFFFF, {"v_clz_i32_u32 v1, 0"}},
    {0xFF000081, {V2 + "v_perm_b32 v1, v1, v2, 0x090c0b03"}},
    {0x448180FF, {V2 + "v_alignbyte_b32 v1, v1, v2, 5"}},
    {0xFFFFFFFE, {"v_mul_i32_i24 v1, 0x1ffffff, 2"}},
    {0, {"v_sub_nc_u32_e64 v1, 3, v0 clamp"}},
    {0xFFE00000, {"v_sub_co_u32 v1, s4, 20, v0" + S4}},
    {0xFFFFFFFF, {"v_mad_i64_i32 v[2:3], s4, 2, -4, 7; v_mov_b32 v1, v3"}},
    {1, {"v_mad_u64_u32 v[2:3], s4, 1, 1, -1; v_and_b32 v1, 1, s4"}},
    {0x30, {"v_bitop3_b32 v1, 0xf0, 0xcc, 0 bitop3:0x30", "gfx950", 1, 1, 64}},
    {0xFF7E3344, {V2 + "v_mov_b16 v1.h, v2.l"}},
    {0x1400,
        {V2
                + "v_add_u32_sdwa v1, v0, sext(v2) dst_sel:BYTE_1 dst_unused:UNUSED_PAD "
                  "src0_sel:DWORD src1_sel:BYTE_1",
            "gfx942", 1, 1, 64}},
    {0x8180FF7E, {V2 + "v_dual_mov_b32 v2, v1 :: v_dual_mov_b32 v1, v2"}},
    {0x11223344, {V2 + "v_dual_mov_b32 v2, v1 :: v_dual_mov_b32 v1, v2; v_mov_b32 v1, v2"}},

    {0, {"v_max_f32 v1, 0x80000000, 0"}},
    {0x3F800000, {"v_min_f32 v1, 1.0, 0x7fc00000"}},
    {0xFFFFFFFF, {"v_cvt_u32_f32 v1, 0x4f800000"}},
    {0, {"v_cvt_i32_f32 v1, 0x7fc00000"}},
    {0x33800000, {"v_cvt_f32_f16 v1, 1"}},
    {0xC0400000,
        {"v_mov_b32 v2, 0x40000000; v_fma_mix_f32 v1, -v2, 2.0, 1.0 op_sel:[1,0,0] "
         "op_sel_hi:[1,0,0]"}},
    {0, {"v_exp_f32 v1, 0xc3000000"}},
    {0xFFFFFFFF, {"v_cmp_nge_f32 s4, 0x7fc00000, 0" + S4}},
    {0, {"v_cmp_lg_f32 s4, 0x7fc00000, 0" + S4}},
    {1 << 3, {"v_lshlrev_b32 v2, v0, 1; v_cmp_class_f32 s4, -1.0, v2" + S4}},
    {1 << 0, {"v_lshlrev_b32 v2, v0, 1; v_cmp_class_f16 s4, 0x7c01, v2" + S4}},

    {17, {"v_mov_b32_dpp v1, v0 row_shr:4 row_mask:0xf bank_mask:0xf"}},
    {7, {"v_mov_b32 v1, 7; v_mov_b32_dpp v1, v0 row_shr:8 row_mask:0xf bank_mask:0xf"}},
    {0, {"v_mov_b32_dpp v1, v0 row_shr:8 row_mask:0xf bank_mask:0xf bound_ctrl:1"}},
    {7, {"v_mov_b32 v1, 7; v_mov_b32_dpp v1, v0 row_mirror row_mask:0xf bank_mask:0xd"}},
    {23, {"v_mov_b32_dpp v1, v0 quad_perm:[0,3,2,1] row_mask:0xf bank_mask:0xf"}},
    {9, {"v_permlanex16_b32 v1, v0, 0x900000, 0"}},
    {13, {"ds_swizzle_b32 v1, v0 offset:swizzle(ROTATE,0,24); s_waitcnt lgkmcnt(0)"}},
    {8,
        {"v_mov_b32 v2, 160; ds_bpermute_b32 v1, v2, v0; s_waitcnt lgkmcnt(0)", "gfx1100", 1, 1,
            64}},
    {40, {"v_mov_b32 v2, 160; ds_bpermute_b32 v1, v2, v0; s_wait_dscnt 0", "gfx1201", 1, 1, 64}},
    {21, {"v_mbcnt_lo_u32_b32 v1, -1, 0; v_mbcnt_hi_u32_b32 v1, -1, v1"}},
};

// Each lane's numerator and denominator become their quotient, by the sequence that LLVM emits.
const char* DIVISION = R"(
    v_lshlrev_b32 v0, 3, v0; global_load_b64 v[1:2], v0, s[0:1]; s_waitcnt vmcnt(0);
    v_div_scale_f32 v3, null, v2, v2, v1; v_div_scale_f32 v6, vcc_lo, v1, v2, v1;
    v_rcp_f32 v4, v3; v_fma_f32 v5, -v3, v4, 1.0; v_fmac_f32 v4, v5, v4;
    v_mul_f32 v5, v6, v4; v_fma_f32 v7, -v3, v5, v6; v_fmac_f32 v5, v7, v4;
    v_fma_f32 v3, -v3, v5, v6; v_div_fmas_f32 v3, v3, v4, v5; v_div_fixup_f32 v1, v3, v2, v1;
    global_store_b32 v0, v1, s[0:1])";

}  // namespace

void check_values() {
    for (auto [expected, snippet] : VALUES) {
        std::string code = snippet.code;
        snippet.code += "; v_lshlrev_b32 v0, 2, v0; global_store_b32 v0, v1, s[0:1]";
        std::vector<u32> words(MOST_LANES);
        snippet.run(words);
        expect(
            words[21] == expected, format("%#x, not %#x, from %s", words[21], expected, &code[0]));
    }
}

// LLVM defines the result as IEEE's, for all inputs.
void check_division() {
    std::mt19937 random;
    const u32 special[] = {0, 0x80000000, 1, 0x7F7FFFFF, 0x7F800000, 0x7FC00000};
    std::string wrong;
    for (u32 round = 0; round < 200; round++) {
        std::vector<u32> words(2048);
        for (u32& word : words) word = random() % 16 == 0 ? special[random() % 6] : random();
        std::vector<u32> given = words;
        Snippet{DIVISION, "gfx1100", 32}.run(words);
        for (u32 at = 0; at < words.size(); at += 2) {
            float quotient = from_bits<float>(given[at]) / from_bits<float>(given[at + 1]);
            bool are_nan = std::isnan(quotient) && std::isnan(from_bits<float>(words[at]));
            if (are_nan || words[at] == to_bits(quotient)) continue;
            wrong = format("%#x / %#x gave %#x", given[at], given[at + 1], words[at]);
        }
    }
    expect(wrong.empty(), wrong);
}
