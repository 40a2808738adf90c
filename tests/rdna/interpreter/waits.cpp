#include "waits.h"

namespace rdna {
namespace {

constexpr u64 SCALAR_LINE_BYTES = 64;

std::shared_ptr<const Trip> trip_from(const Wave& wave, bool is_for_arguments) {
    u32 length = wave.chain ? wave.chain->length : 0;
    u32 for_arguments = wave.chain ? wave.chain->for_arguments : 0;
    return std::make_shared<Trip>(
        Trip{wave.step, wave.chain, length + 1, for_arguments + is_for_arguments});
}

InFlight& put_in_flight(Wave& wave, Counter counter, bool writes) {
    const Registers& loaded = wave.step->instruction->loaded;
    // Two loads may share a register only if they come back in order, which scalar loads need not.
    if (overlap(wave.awaited, loaded)) {
        for (u32 other = 0; other < COUNTERS; other++) {
            if (other == counter && counter != SCALAR_LOADS) continue;
            for (const InFlight& earlier : wave.in_flight[other]) {
                Registers both = earlier.step->instruction->loaded & loaded;
                if (both.any()) fail_for_lack_of_wait(wave, both);
            }
        }
    }
    wave.awaited |= loaded;
    return wave.in_flight[counter].emplace_back(
        InFlight{wave.step, wave.grid->clock, writes, wave.exec()});
}

}  // namespace

void lengthen(std::shared_ptr<const Trip>& chain, const std::shared_ptr<const Trip>& other) {
    if (other && (!chain || other->length > chain->length)) chain = other;
}

InFlight& issue(Wave& wave, Counter counter, bool writes) {
    if (counter == STORES && wave.grid->family == Family::CDNA3) counter = LOADS;
    InFlight& own = put_in_flight(wave, counter, writes);
    if (wave.grid->follows_chains && counter != LDS && wave.exec() != 0) {
        own.trip = trip_from(wave, false);
    }
    return own;
}

void issue_scalar_load(Wave& wave, Span read) {
    InFlight& own = put_in_flight(wave, SCALAR_LOADS, false);
    own.read = read;
    if (!wave.grid->follows_chains) return;
    bool is_for_arguments = wave.grid->launch.arguments.holds(read.first, 1);
    for (u64 line = read.first / SCALAR_LINE_BYTES; line * SCALAR_LINE_BYTES < read.end; line++) {
        std::shared_ptr<const Trip>& first_trip = wave.scalar_lines[line];
        if (!first_trip) first_trip = trip_from(wave, is_for_arguments);
        lengthen(own.trip, first_trip);
        u32& most = wave.grid->counts.waits_for_arguments;
        most = std::max(most, first_trip->for_arguments);
    }
}

void wait(Wave& wave, Counter counter, u32 most) {
    std::deque<InFlight>& queue = wave.in_flight[counter];
    if (queue.size() <= most || (counter == SCALAR_LOADS && most > 0)) return;
    for (; queue.size() > most; queue.pop_front()) {
        lengthen(wave.chain, queue.front().trip);
        wave.awaited &= ~queue.front().step->instruction->loaded;
    }
    for (const InFlight& later : queue) wave.awaited |= later.step->instruction->loaded;
}

void fail_for_lack_of_wait(const Wave& wave, const Registers& touched) {
    for (const auto& queue : wave.in_flight) {
        for (const InFlight& load : queue) {
            const Instruction& in = *load.step->instruction;
            if (overlap(in.loaded, touched)) FAIL("has not waited for %s", in.text.c_str());
        }
    }
    FAIL("has not waited for a load");
}

}  // namespace rdna
