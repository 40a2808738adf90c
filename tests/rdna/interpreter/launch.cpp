// Starts workgroups in a shuffled order, a few at a time, and runs their waves in random turns.

#include "launch.h"

#include <algorithm>
#include <numeric>
#include <random>

#include <xmmintrin.h>

#include "races.h"
#include "waits.h"

namespace rdna {
namespace {

constexpr u32 RESIDENT_GROUPS = 3;
constexpr u64 MOST_INSTRUCTIONS_A_WAVE = 200'000'000;

using Random = std::minstd_rand;

void fill_with_garbage(void* to, size_t bytes, Random& random) {
    constexpr size_t MOST_BYTES = 64 << 10;
    static const auto& garbage = *[] {
        auto* words = new std::vector<u32>(MOST_BYTES / 2);
        std::ranges::generate(*words, std::mt19937());
        return words;
    }();
    std::copy_n((const u8*)&garbage[random() % (MOST_BYTES / 4)], bytes, (u8*)to);
}

// The registers that the hardware sets, by COMPUTE_PGM_RSRC2.
void set_up_registers(Wave& wave, std::array<u32, 3> id, u32 threads) {
    const Launch& launch = wave.grid->launch;
    u32 enabled = launch.resources[1], user_count = field(enabled, 1, 5);
    std::copy_n(
        launch.user_scalars.begin(), std::min<size_t>(user_count, launch.user_scalars.size()),
        wave.scalars);
    u32* system = wave.scalars + user_count;
    if (wave.grid->family == Family::RDNA4) {
        wave.scalars[TTMP + 9] = id[0];
        wave.scalars[TTMP + 7] = id[1] | id[2] << 16;
        wave.scalars[TTMP + 8] = wave.index << 25;
    } else {
        for (u32 axis = 0; axis < 3; axis++) {
            if (field(enabled, 7 + axis, 1)) *system++ = id[axis];
        }
    }
    if (field(enabled, 10, 1)) *system = wave.group->waves.size() | wave.index << 20;
    wave.scalars[NOTHING] = 0;

    u32 first = wave.index * wave.lanes;
    wave.set_exec(low_bits(std::min(wave.lanes, threads - first)));
    std::iota(wave.vector(0), wave.vector(1), first);
    wave.written[0] = wave.exec();
}

void start(Workgroup& group, Grid& grid, u32 serial, u32 place, Random& random) {
    const Launch& launch = grid.launch;
    auto [width, height, depth] = launch.groups;
    std::array id = {place % width, place / width % height, place / width / height};
    u32 threads = id[0] + 1 == width ? launch.last_threads : launch.threads;
    u32 lanes = launch.program->target.lanes;

    group.serial = serial;
    group.barriers_passed = 0;
    group.lds_released = group.global_released = {};
    group.lds.resize(launch.lds_bytes);
    fill_with_garbage(group.lds.data(), group.lds.size(), random);
    group.lds_words.assign((launch.lds_bytes + 3) / 4, {});
    group.waves.resize((threads + lanes - 1) / lanes);
    for (u32 index = 0; index < group.waves.size(); index++) {
        Wave& wave = group.waves[index];
        wave.group = &group, wave.grid = &grid, wave.index = index, wave.lanes = lanes;
        wave.state = Wave::RUNNING, wave.next = launch.program->steps.data(), wave.instructions = 0;
        for (auto& queue : wave.in_flight) queue.clear();
        wave.awaited.reset(), wave.chain.reset(), wave.scalar_lines.clear();
        wave.acquired = {}, wave.invalidated_l0 = wave.invalidated_l1 = 0;

        u32 registers = std::max(1u, launch.program->vector_registers);
        wave.storage.resize(4 * registers * lanes / sizeof(Lanes) + 1);
        fill_with_garbage(wave.vector(0), 4 * registers * lanes, random);
        fill_with_garbage(wave.scalars, sizeof wave.scalars, random);
        wave.scc = random() % 2;
        std::fill_n(wave.written, registers, 0);
        set_up_registers(wave, id, threads);
    }
}

void take_turn(Wave& wave, u32 most_steps) {
    u32 steps = 0;
    try {
        for (; steps < most_steps && wave.state == Wave::RUNNING; steps++) {
            wave.step = wave.next++;
            const Instruction& in = *wave.step->instruction;
            if (overlap(in.touched, wave.awaited)) fail_for_lack_of_wait(wave, in.touched);
            in.run(wave, in);
        }
        wave.grid->counts.instructions += steps;
        if ((wave.instructions += steps) > MOST_INSTRUCTIONS_A_WAVE) FAIL("never ends");
    } catch (const Fault& fault) {
        const char* text = wave.step->instruction->text.c_str();
        FAIL("wave %u at +%#x, in `%s`, %s", wave.index, wave.step->start, text, fault.what());
    }
}

// Once none of its waves can run. Gives whether the workgroup goes on.
bool meet(Workgroup& group, Counts& counts) {
    size_t ended = std::ranges::count(group.waves, Wave::ENDED, &Wave::state);
    if (ended == 0) return pass_barrier(group), true;
    if (ended < group.waves.size()) FAIL("a wave ended while another waits at a barrier");
    for (const Wave& wave : group.waves) lengthen(counts.chain, wave.chain);
    return false;
}

// The host's arithmetic stands in for the card's, so it flushes subnormals when the kernel does.
class FloatMode {
    u32 before = _mm_getcsr();

public:
    explicit FloatMode(u32 resources) {
        constexpr u32 MASKS_EXCEPTIONS = 0x1F80, FLUSHES = 0x8040;
        u32 rounding = field(resources, 12, 4), f32_mode = field(resources, 16, 2);
        if (rounding != 0 || f32_mode % 3 != 0) FAIL("its float mode is not modelled");
        _mm_setcsr(MASKS_EXCEPTIONS | (f32_mode == 0 ? FLUSHES : 0));
    }

    ~FloatMode() { _mm_setcsr(before); }
};

}  // namespace

Counts run(const Launch& launch, const Memory& memory, bool follows_chains) {
    const Target& target = launch.program->target;
    u32 granule = target.lanes == 32 || target.family() == Family::CDNA3 ? 8 : 4;
    if (launch.program->vector_registers > (field(launch.resources[0], 0, 6) + 1) * granule) {
        FAIL("uses more vector registers than it was given");
    }
    FloatMode mode(launch.resources[0]);
    bool is_wgp_mode = target.family() != Family::CDNA3 && field(launch.resources[0], 29, 1);
    Grid grid = {launch, memory, target.family(), is_wgp_mode, follows_chains};
    grid.known_regions = {launch.arguments};

    thread_local Random random;
    std::vector<u32> order(launch.groups[0] * launch.groups[1] * launch.groups[2]);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    // Short turns interleave the waves, and long ones let one get far ahead.
    u32 longest_turn = 64 << 3 * (random() % 4);

    thread_local Workgroup resident[RESIDENT_GROUPS];
    std::vector<Wave*> ready;
    u32 started = 0;
    auto start_next = [&](Workgroup& group) {
        if (started == order.size()) return false;
        start(group, grid, started + 1, order[started], random);
        return started++, true;
    };
    auto make_ready = [&](Workgroup& group) {
        for (Wave& wave : group.waves) ready.push_back(&wave);
    };
    for (Workgroup& group : resident) {
        if (start_next(group)) make_ready(group);
    }
    while (!ready.empty()) {
        std::swap(ready[random() % ready.size()], ready.back());
        Wave& wave = *ready.back();
        take_turn(wave, 1 + random() % longest_turn);
        if (wave.state == Wave::RUNNING) continue;
        ready.pop_back();
        Workgroup& group = *wave.group;
        if (std::ranges::count(group.waves, Wave::RUNNING, &Wave::state) > 0) continue;
        if (meet(group, grid.counts) || start_next(group)) make_ready(group);
    }
    return grid.counts;
}

}  // namespace rdna
