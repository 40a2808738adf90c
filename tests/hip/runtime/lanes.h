// Runs a workgroup a lane at a time, with a fiber for each. Needs LANES, the wave size.
//
// A lane runs until it reaches a wave operation, and a wave until it reaches a barrier, so nothing
// is in step that the kernel does not keep in step. Launches take the lanes, waves and workgroups
// forwards, backwards and shuffled, in turn, unless WAVEPICK_TEST_ORDER names one of those.
#pragma once

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

#include "launch.h"

#if !defined(__x86_64__)
#error "the fibers are written for x86-64"
#endif

namespace {

// Saves the registers that a call must keep, and goes on from another stack.
__attribute__((naked, noinline)) void switch_stack(void** /* from */, void* /* to */) {
    asm("push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15;"
        "mov %rsp, (%rdi); mov %rsi, %rsp;"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");
}

// The low byte of what lanes meet for. The rest is an operand that they must agree on.
enum Meeting : uint32_t { END, BARRIER, WAVE_BARRIER, BALLOT, READ_LANE, PERMUTE, DPP };

// What the lanes brought to a meeting.
struct Brought {
    uint32_t values[LANES];
    uint64_t nonzero;
};

struct Wave {
    void* stacks[LANES];
    uint32_t arrived, meeting, turn;
    // A lane may arrive at the next meeting before another has read the last.
    Brought brought[2];
};

constexpr uint32_t MOST_THREADS = 1024;
constexpr uint32_t MOST_LDS_BYTES = 64 << 10;

Wave waves[MOST_THREADS / LANES];
std::vector<uint32_t> lane_order(LANES);
void* scheduler_stack;

struct {
    const Launch* launch;
    uint32_t group[2], wave, lane;
    char* lds;
} running;

const Brought& meet(uint32_t meeting, uint32_t value) {
    Wave& wave = waves[running.wave];
    Brought& brought = wave.brought[wave.turn];
    uint32_t lane = running.lane;
    if (wave.arrived == 0) {
        wave.meeting = meeting;
        brought.nonzero = 0;
    } else if (wave.meeting != meeting) {
        fault(running.launch->name, "a wave's lanes are not at the same operation");
    }
    brought.values[lane] = value;
    brought.nonzero |= uint64_t(value != 0) << lane;
    wave.arrived = (wave.arrived + 1) % LANES;
    wave.turn ^= wave.arrived == 0;
    running.lane = lane_order[wave.arrived];
    bool is_parked = wave.arrived == 0 && meeting <= BARRIER;
    switch_stack(&wave.stacks[lane], is_parked ? scheduler_stack : wave.stacks[running.lane]);
    return brought;
}

[[noreturn]] void be_a_lane() {
    for (;;) {
        running.launch->kernel(running.launch->arguments.data());
        meet(END, 0);
    }
}

void start_fibers() {
    // Not a power of two, so that the stacks do not share cache sets.
    constexpr size_t STACK_BYTES = (32 << 10) + 704;
    alignas(16) static char stacks[MOST_THREADS][STACK_BYTES];
    for (uint32_t thread = 0; thread < MOST_THREADS; thread++) {
        void** top = reinterpret_cast<void**>(stacks[thread] + STACK_BYTES);
        top[-2] = reinterpret_cast<void*>(be_a_lane);
        waves[thread / LANES].stacks[thread % LANES] = top - 8;
    }
}

class Order {
    enum Kind { FORWARDS, BACKWARDS, SHUFFLED } kind;
    std::minstd_rand random;

public:
    // An operation's launches repeat in a short cycle, so the turn is not a plain count.
    explicit Order(uint32_t launches)
        : kind(Kind((launches * 0x9E3779B9 >> 16) % 3)), random(launches) {
        static const char* asked = std::getenv("WAVEPICK_TEST_ORDER");
        if (!asked) return;
        const std::string names[] = {"forwards", "backwards", "shuffled"};
        size_t place = std::find(names, names + 3, asked) - names;
        if (place == 3) fault("WAVEPICK_TEST_ORDER", "must be forwards, backwards or shuffled");
        kind = Kind(place);
    }

    void arrange(std::vector<uint32_t>& places) {
        std::iota(places.begin(), places.end(), 0);
        if (kind == BACKWARDS) std::reverse(places.begin(), places.end());
        if (kind == SHUFFLED) std::shuffle(places.begin(), places.end(), random);
    }
};

void run_workgroup(Order& order, std::vector<uint32_t>& wave_order) {
    do {
        order.arrange(wave_order);
        for (uint32_t wave : wave_order) {
            running.wave = wave;
            running.lane = lane_order[0];
            switch_stack(&scheduler_stack, waves[wave].stacks[running.lane]);
            if (waves[wave].meeting != waves[wave_order[0]].meeting) {
                fault(running.launch->name, "a wave ended while another waits at a barrier");
            }
        }
    } while (waves[0].meeting == BARRIER);
}

// LDS starts as garbage, and a workgroup finds what the last one left.
void run_grid(const Launch& launch, char* static_lds, size_t static_lds_bytes) {
    static Guarded lds(MOST_LDS_BYTES);
    static uint32_t launches = (start_fibers(), 0);
    Order order(++launches);
    running.launch = &launch;
    running.lds = lds.last(launch.lds_bytes);
    std::memset(running.lds, 0xCD, launch.lds_bytes);
    std::memset(static_lds, 0xCD, static_lds_bytes);

    std::vector<uint32_t> groups(launch.groups[0] * launch.groups[1]),
        wave_order(launch.threads / LANES);
    order.arrange(groups);
    for (uint32_t group : groups) {
        running.group[0] = group % launch.groups[0];
        running.group[1] = group / launch.groups[0];
        order.arrange(lane_order);
        run_workgroup(order, wave_order);
    }
}

}  // namespace
