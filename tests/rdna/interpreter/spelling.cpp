// Each generation renamed some instructions, and kept their meaning.

#include "instruction.h"

namespace rdna {

std::string rdna3_name(std::string name) {
    // An encoding changes nothing that the operands do not show.
    for (std::string_view encoding : {"_dpp", "_sdwa", "_e32", "_e64"}) {
        if (name.ends_with(encoding)) name.resize(name.size() - encoding.size());
    }
    static const std::pair<std::string_view, std::string_view> parts[] = {
        {"v_dual_", "v_"},
        {"ds_storexchg_", "ds_swap_"},
        // CDNA and RDNA 2.
        {"ds_read2st64", "ds_load_2addr_stride64"},
        {"ds_write2st64", "ds_store_2addr_stride64"},
        {"ds_read2", "ds_load_2addr"},
        {"ds_write2", "ds_store_2addr"},
        {"ds_read", "ds_load"},
        {"ds_write", "ds_store"},
        {"_dwordx16", "_b512"},
        {"_dwordx8", "_b256"},
        {"_dwordx4", "_b128"},
        {"_dwordx3", "_b96"},
        {"_dwordx2", "_b64"},
        {"_dword", "_b32"},
        {"_short_d16_hi", "_d16_hi_b16"},
        {"_short_d16", "_d16_b16"},
        {"_ushort", "_u16"},
        {"store_short", "store_b16"},
        {"load_ubyte", "load_u8"},
        {"load_sbyte", "load_i8"},
        {"_andn2", "_and_not1"},
        {"_orn2", "_or_not1"},
        {"s_ff1_", "s_ctz_"},
        // RDNA 4.
        {"_num_f", "_f"},
        {"s_add_co_ci_", "s_addc_"},
        {"s_sub_co_ci_", "s_subb_"},
        {"s_add_co_", "s_add_"},
        {"s_addk_co_", "s_addk_"},
        {"s_sub_co_", "s_sub_"},
        {"v_mad_co_", "v_mad_"},
        {"v_s_", "s_"},
    };
    for (auto [printed, kept] : parts) {
        if (size_t at = name.find(printed); at != name.npos) name.replace(at, printed.size(), kept);
    }
    static const std::unordered_map<std::string, std::string> wholes = {
        {"s_flbit_i32_b32", "s_clz_i32_u32"},
        {"v_ffbh_u32", "v_clz_i32_u32"},
        {"v_ffbl_b32", "v_ctz_i32_b32"},
        {"v_add_u32", "v_add_nc_u32"},
        {"v_sub_u32", "v_sub_nc_u32"},
        {"v_subrev_u32", "v_subrev_nc_u32"},
        {"v_addc_co_u32", "v_add_co_ci_u32"},
        {"v_subb_co_u32", "v_sub_co_ci_u32"},
        {"v_subbrev_co_u32", "v_subrev_co_ci_u32"},
        {"global_atomic_add", "global_atomic_add_u32"},
        {"global_atomic_add_x2", "global_atomic_add_u64"},
        {"global_atomic_umax", "global_atomic_max_u32"},
        {"global_atomic_or", "global_atomic_or_b32"},
        {"global_atomic_swap", "global_atomic_swap_b32"},
    };
    auto whole = wholes.find(name);
    return whole == wholes.end() ? name : whole->second;
}

}  // namespace rdna
