// Each thing that the interpreter refuses, beside the nearest code that it must accept.

#include <set>

#include "snippet.h"

using namespace rdna;

namespace {

struct Case {
    // A part of the fault's message. Empty for sound code.
    std::string fault;
    Snippet snippet;
};

const std::string ZERO = "v_mov_b32 v1, 0; v_mov_b32 v3, 7; ";
const std::string LOAD = "global_load_b32 v2, v1, s[0:1]",
                  STORE = "global_store_b32 v1, v3, s[0:1]";
const std::string TWO_LOADS = ZERO + LOAD + "; global_load_b32 v4, v1, s[0:1]; ";
const std::string HALF_IDLE = "v_mov_b32 v1, 0; s_mov_b32 exec_lo, 0xfffe; v_mov_b32 v2, 0; ";
const std::string WORK = "s_movk_i32 s5, 40; s_sub_u32 s5, s5, 1; s_cbranch_scc0 65534; ";

// Only that wave of 32 runs the next instruction.
std::string in_wave(u32 wave) {
    return format("v_readfirstlane_b32 s4, v0; s_cmp_eq_u32 s4, %u; s_cbranch_scc0 1; ", 32 * wave);
}

// Wave 0 does the first thing, and wave 1 the last.
Snippet handed_to_wave(
    std::string first, std::string between, std::string last, const char* processor = "gfx1100") {
    return {ZERO + in_wave(0) + first + "; " + between + "; " + in_wave(1) + last, processor, 2};
}

// Workgroup 0 stores a value and raises a flag. Workgroup 1 spins on the flag, and loads the value.
Snippet handed_to_group(std::string between, std::string bits, std::string processor) {
    bool is_cdna = processor == "gfx942", is_rdna4 = processor == "gfx1201";
    std::string id = is_rdna4 ? "ttmp9" : "s2";
    std::string fresh = is_cdna ? "sc1" : is_rdna4 ? "scope:SCOPE_DEV" : "glc dlc";
    std::string give = STORE + "; global_atomic_add_u32 v1, v3, s[0:1] offset:4; s_endpgm; ";
    std::string spin = LOAD + " offset:4 " + fresh
        + "; s_waitcnt vmcnt(0); v_cmp_eq_u32 vcc, 1, v2; s_cbranch_vccnz 65532; ";
    std::string code = ZERO + "s_cmp_eq_u32 " + id + ", 0; s_cbranch_scc0 3; " + give + spin;
    return {code + between + "; " + LOAD + " " + bits, processor, 1, 2, is_cdna ? 64u : 32u};
}

// Each of two workgroups updates a word, and then draws a ticket, 1 or 2. One of them clears the
// word.
Snippet cleared_by_ticket(u32 ticket, std::string between) {
    std::string update = "global_atomic_add_u32 v2, v1, v3, s[0:1] glc; " + between + "; ";
    std::string draw =
        "global_atomic_add_u32 v4, v1, v3, s[0:1] offset:4 glc; s_waitcnt vmcnt(0); ";
    std::string clear = format(
        "v_cmp_eq_u32 vcc, %u, v4; s_cbranch_vccz 1; global_store_b32 v1, v1, s[0:1]", ticket);
    std::string start = ZERO + "v_mov_b32 v3, 1; s_mov_b32 exec_lo, 1; ";
    return {start + update + WORK + draw + clear, "gfx1100", 1, 2};
}

const std::string OTHER_GROUP = "another workgroup's store";
const std::string WRITE = "ds_store_b32 v1, v3", READ = "ds_load_b32 v2, v1";
const std::string RELEASE = "s_waitcnt_vscnt null, 0; s_barrier";

const Case CASES[] = {
    {"v_cubeid_f32", {"s_branch 1; v_cubeid_f32 v1, v0, v0, v0"}},
    {"idxen", {"buffer_load_b32 v1, v0, s[0:3], 0 idxen"}},
    {"flat_load_b32", {"flat_load_b32 v1, v[2:3]"}},
    {"more vector registers", {"v_mov_b32 v32, 0"}},
    {"traps", {"s_trap 2"}},
    {"", {"s_getpc_b64 s[4:5]; s_add_u32 s4, s4, 12; s_setpc_b64 s[4:5]; s_trap 2"}},
    {"goes astray", {"s_getpc_b64 s[4:5]; s_add_u32 s4, s4, 10; s_setpc_b64 s[4:5]; s_trap 2"}},
    {"a wave ended while", {in_wave(0) + "s_barrier", "gfx1100", 2}},

    {"", {ZERO + LOAD + " offset:252"}},
    {"out of any buffer's range", {ZERO + LOAD + " offset:253"}},
    {"out of any buffer's range", {ZERO + STORE + " offset:-4"}},
    {"out of any buffer's range", {"s_load_b32 s4, s[0:1], 0x100"}},
    {"", {ZERO + READ + " offset:252"}},
    {"out of the range", {ZERO + WRITE + " offset:256"}},
    {"", {"s_mov_b64 s[2:3], 8; buffer_load_b32 v1, off, s[0:3], 4"}},
    {"out of a binding's range", {"s_mov_b64 s[2:3], 8; buffer_load_b64 v[1:2], off, s[0:3], 4"}},

    {"", {TWO_LOADS + "s_waitcnt vmcnt(1); v_mov_b32 v5, v2"}},
    {"has not waited", {TWO_LOADS + "s_waitcnt vmcnt(1); v_mov_b32 v5, v4"}},
    {"has not waited", {TWO_LOADS + "s_waitcnt lgkmcnt(0); v_mov_b32 v2, 0"}},
    {"has not waited", {TWO_LOADS + READ}},
    {"has not waited", {ZERO + READ + "; s_wait_kmcnt 0; v_mov_b32 v5, v2", "gfx1201"}},
    {"has not waited",
        {"s_load_b32 s4, s[0:1], 0; s_load_b32 s5, s[0:1], 0; s_waitcnt lgkmcnt(1); s_not_b32 s6, "
         "s4"}},

    {"lane 0, which is idle", {HALF_IDLE + "v_readlane_b32 s4, v2, 0"}},
    {"", {HALF_IDLE + "v_readlane_b32 s4, v1, 0"}},
    {"", {HALF_IDLE + "v_writelane_b32 v3, 7, 1; v_readlane_b32 s4, v3, 0"}},
    {"lane 0, which is idle", {HALF_IDLE + "v_writelane_b32 v2, 7, 1; v_readlane_b32 s4, v2, 0"}},
    {"lane 0, which is idle", {HALF_IDLE + "v_mov_b32_dpp v3, v1 row_shr:1 bound_ctrl:1"}},
    {"lane 0, which is idle", {HALF_IDLE + "ds_bpermute_b32 v3, v2, v1"}},
    {"lane 16, which is idle", {HALF_IDLE + "v_permlanex16_b32 v3, v1, 0, 0"}},

    {"", handed_to_wave(WRITE, "s_waitcnt lgkmcnt(0); s_barrier", READ)},
    {"with no barrier", handed_to_wave(WRITE, "s_waitcnt lgkmcnt(0)", READ)},
    {"with no barrier", handed_to_wave(WRITE, "s_barrier", READ)},
    {"", {ZERO + "ds_store_b32 v1, v0", "gfx1100", 2}},
    {"wrote in a race",
        {ZERO + "ds_store_b32 v1, v0; s_waitcnt lgkmcnt(0); s_barrier; " + READ, "gfx1100", 2}},
    {"", handed_to_wave("ds_add_u32 v1, v3", "s_nop 0", "ds_add_u32 v1, v3")},

    {"", handed_to_wave(STORE, RELEASE + "; buffer_gl0_inv", LOAD)},
    {"", handed_to_wave(STORE, RELEASE, LOAD + " glc")},
    {"may not reach", handed_to_wave(STORE, RELEASE, LOAD)},
    {"before a barrier has released", handed_to_wave(STORE, "s_barrier; buffer_gl0_inv", LOAD)},
    {"scalar cache", {ZERO + STORE + "; " + RELEASE + "; s_load_b32 s4, s[0:1], 0"}},
    {"while wave 0 waits",
        {handed_to_wave(LOAD, "s_barrier", STORE).code + "; s_barrier", "gfx1100", 2}},
    {"in a race", handed_to_wave(STORE, "s_nop 0", "global_store_b32 v1, v1, s[0:1]")},

    {OTHER_GROUP, handed_to_group("buffer_gl0_inv", "", "gfx1100")},
    {"", handed_to_group("buffer_gl1_inv; buffer_gl0_inv", "", "gfx1100")},
    {"", handed_to_group("s_nop 0", "glc", "gfx1100")},
    {OTHER_GROUP, handed_to_group("s_nop 0", "glc", "gfx1030")},
    {"", handed_to_group("s_nop 0", "glc dlc", "gfx1030")},
    {OTHER_GROUP, handed_to_group("global_inv scope:SCOPE_SE", "scope:SCOPE_SE", "gfx1201")},
    {"", handed_to_group("global_inv scope:SCOPE_DEV", "", "gfx1201")},
    {"", handed_to_group("s_nop 0", "scope:SCOPE_DEV", "gfx1201")},
    {OTHER_GROUP, handed_to_group("s_nop 0", "sc0", "gfx942")},
    {"", handed_to_group("s_nop 0", "sc1", "gfx942")},

    {"", cleared_by_ticket(2, "s_waitcnt vmcnt(0)")},
    {"in a race", cleared_by_ticket(2, "s_nop 0")},
    {"in a race", cleared_by_ticket(1, "s_waitcnt vmcnt(0)")},
};

constexpr u32 RUNS = 200;

std::string fault_of(const Snippet& snippet) try {
    std::vector<u32> words(64, 1);
    snippet.run(words);
    return "";
} catch (const Fault& fault) {
    return fault.what();
}

// How many different things the code leaves in memory, over many runs.
size_t outcomes_of(const Snippet& snippet) {
    std::set<std::vector<u32>> seen;
    for (u32 run = 0; run < RUNS; run++) {
        std::vector<u32> words(64);
        snippet.run(words);
        seen.insert(words);
    }
    return seen.size();
}

}  // namespace

void check_faults() {
    for (const auto& [fault, snippet] : CASES) {
        // Some races show in only one order.
        std::string found;
        for (u32 run = 0; run < RUNS && found.empty(); run++) found = fault_of(snippet);
        bool is_right = fault.empty() ? found.empty() : found.find(fault) != found.npos;
        expect(is_right, format("'%s', not '%s', from %s", &found[0], &fault[0], &snippet.code[0]));
    }

    const std::string from_lds = "ds_load_b32 v3, v1; s_waitcnt lgkmcnt(0)";
    for (std::string unset : {from_lds, {"v_mov_b32 v3, v9"}, {"v_mov_b32 v3, s9"}}) {
        expect(outcomes_of({ZERO + unset + "; " + STORE}) > RUNS / 2, "no garbage from " + unset);
    }

    // Each wave keeps the tickets that it draws before and after some work.
    std::string ticket = "global_atomic_add_u32 v2, v1, v3, s[0:1] glc; s_waitcnt vmcnt(0); ";
    std::string tickets = ZERO + "s_mov_b32 exec_lo, 1;" + ticket + "v_mov_b32 v4, v2;" + WORK
        + ticket + "v_lshrrev_b32 v0, 5, v0; v_add_lshl_u32 v0, v0, s2, 3; v_mov_b32 v5, v2;"
        + "global_store_b64 v0, v[4:5], s[0:1] offset:8";
    expect(outcomes_of({tickets, "gfx1100", 2, 1}) > 2, "waves do not interleave");
    expect(outcomes_of({tickets, "gfx1100", 1, 2}) > 2, "workgroups do not interleave");
}

void check_chains() {
    auto expect_chain = [](u32 expected, const Snippet& snippet) {
        std::vector<u32> words(64);
        u32 length = snippet.run(words).chain->length;
        expect(length == expected, format("a chain of %u from %s", length, snippet.code.c_str()));
    };
    const std::string wait = "; s_waitcnt vmcnt(0) lgkmcnt(0); ";
    expect_chain(1, {TWO_LOADS + "s_waitcnt vmcnt(1); s_waitcnt vmcnt(0)"});
    expect_chain(2, {ZERO + LOAD + wait + LOAD + wait + LOAD});
    expect_chain(
        1, {"s_load_b32 s4, s[0:1], 0" + wait + "s_load_b32 s4, s[0:1], 60" + wait + "s_nop 0"});
    expect_chain(
        2, {"s_load_b32 s4, s[0:1], 0" + wait + "s_load_b32 s4, s[0:1], 64" + wait + "s_nop 0"});
    for (auto [between, length] : {std::pair{"s_nop 0", 1}, {"s_barrier", 2}}) {
        Snippet two = handed_to_wave(LOAD, "s_waitcnt vmcnt(0); " + std::string(between), LOAD);
        two.code += "; s_waitcnt vmcnt(0)";
        expect_chain(length, two);
    }
}
