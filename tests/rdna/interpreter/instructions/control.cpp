// Branches, waits, barriers and invalidations.

#include "../races.h"
#include "../waits.h"
#include "families.h"

namespace rdna {
namespace {

template <class Condition> Definition branch(Condition) {
    return {[](Wave& wave, const Instruction&) {
        if (Condition{}(wave)) wave.next = wave.step + wave.step->jump;
    }};
}

template <Counter COUNTER> void wait_for(Wave& wave, const Instruction& in) {
    wait(wave, COUNTER, in.operands.back().constant);
}

template <Counter COUNTER> void wait_with_lds(Wave& wave, const Instruction& in) {
    wait(wave, COUNTER, field(in.operands[0].constant, 8, 6));
    wait(wave, LDS, field(in.operands[0].constant, 0, 6));
}

void wait_for_named(Wave& wave, const Instruction& in) {
    if (in.vmcnt >= 0) wait(wave, LOADS, in.vmcnt);
    if (in.lgkmcnt >= 0) wait(wave, LDS, in.lgkmcnt), wait(wave, SCALAR_LOADS, in.lgkmcnt);
}

void invalidate_scope(Wave& wave, const Instruction& in) {
    if (in.scope >= Scope::WORKGROUP) invalidate_l0(wave);
    if (in.scope == Scope::DEVICE) invalidate_l1(wave);
}

}  // namespace

void define_control(Definitions& all) {
    all["s_branch"] = branch([](Wave&) { return true; });
    all["s_cbranch_scc0"] = branch([](Wave& wave) { return !wave.scc; });
    all["s_cbranch_scc1"] = branch([](Wave& wave) { return wave.scc; });
    all["s_cbranch_execz"] = branch([](Wave& wave) { return wave.exec() == 0; });
    all["s_cbranch_execnz"] = branch([](Wave& wave) { return wave.exec() != 0; });
    all["s_cbranch_vccz"] = branch([](Wave& wave) { return wave.mask_at(VCC) == 0; });
    all["s_cbranch_vccnz"] = branch([](Wave& wave) { return wave.mask_at(VCC) != 0; });
    all["s_cbranch_vccz"].reads_vcc = all["s_cbranch_vccnz"].reads_vcc = true;
    all["s_getpc_b64"] = {[](Wave& wave, const Instruction& in) {
        wave.set_scalar(in.operands[0], wave.grid->launch.program->address + wave.step->end);
    }};
    all["s_setpc_b64"] = {[](Wave& wave, const Instruction& in) {
        const Program& program = *wave.grid->launch.program;
        wave.next = program.step_at(wave.scalar<u64>(in.operands[0]) - program.address);
    }};
    all["s_endpgm"] = {[](Wave& wave, const Instruction&) { wave.state = Wave::ENDED; }};
    all["s_trap"] = {[](Wave&, const Instruction&) { FAIL("traps"); }};

    all["s_waitcnt"] = {wait_for_named};
    all["s_waitcnt_vscnt"] = all["s_wait_storecnt"] = {wait_for<STORES>};
    all["s_wait_loadcnt"] = {wait_for<LOADS>};
    all["s_wait_dscnt"] = {wait_for<LDS>};
    all["s_wait_kmcnt"] = {wait_for<SCALAR_LOADS>};
    all["s_wait_loadcnt_dscnt"] = {wait_with_lds<LOADS>};
    all["s_wait_storecnt_dscnt"] = {wait_with_lds<STORES>};

    all["s_barrier_signal"] = {[](Wave& wave, const Instruction&) { come_to_barrier(wave); }};
    all["s_barrier_wait"] = {[](Wave& wave, const Instruction&) { wave.state = Wave::AT_BARRIER; }};
    all["s_barrier"] = {[](Wave& wave, const Instruction&) {
        come_to_barrier(wave);
        wave.state = Wave::AT_BARRIER;
    }};

    all["buffer_gl0_inv"] = {[](Wave& wave, const Instruction&) { invalidate_l0(wave); }};
    all["buffer_gl1_inv"] = {[](Wave& wave, const Instruction&) { invalidate_l1(wave); }};
    all["global_inv"] = all["buffer_inv"] = {invalidate_scope};

    // These are about time, the pipeline's hazards, images, or freeing registers early.
    for (const char* name : {"s_nop", "s_clause", "s_delay_alu", "s_wait_alu", "s_waitcnt_depctr",
             "s_inst_prefetch", "s_set_inst_prefetch_distance", "s_setprio", "s_sendmsg", "v_nop",
             "s_wait_samplecnt", "s_wait_bvhcnt", "s_wait_expcnt"}) {
        all[name] = {.run = [](Wave&, const Instruction&) {}, .is_hint = true};
    }
}

}  // namespace rdna
