// Runs a kernel's machine code. docs/rdna.md says what is checked, and what is not modelled.
#pragma once

#include "memory.h"
#include "program.h"

namespace rdna {

struct Launch {
    std::string name;
    std::shared_ptr<const Program> program;
    std::array<u32, 3> groups;
    // Workgroups have one dimension. The last one along x may be smaller.
    u32 threads, last_threads;
    u32 lds_bytes;
    // COMPUTE_PGM_RSRC1 and 2, from a kernel's descriptor or a command buffer.
    u32 resources[2];
    std::vector<u32> user_scalars;
    // Memory that only this launch has.
    Region arguments;
};

// A trip to memory that a wave waited for, and the longest series of them that came before it.
struct Trip {
    const Step* step;
    std::shared_ptr<const Trip> earlier;
    u32 length, for_arguments;
};

struct Counts {
    // A wave's instruction counts once, whatever its lanes.
    u64 instructions = 0, invalidations = 0;
    // The longest series of trips, each of which started only after the last came back.
    std::shared_ptr<const Trip> chain;
    // The most times in series that a wave waited for a new line of the arguments.
    u32 waits_for_arguments = 0;
};

// Throws a Fault. Chains cost time, so they are followed only on request.
Counts run(const Launch& launch, const Memory& memory, bool follows_chains);

// The same, for a stand-in of a driver: a fault ends the program, and a file that
// WAVEPICK_TEST_LAUNCHES names gets the counts, as a line of JSON.
void run_and_log(const Launch& launch, const Memory& memory);

[[noreturn]] void abort_on(const std::string& where, const Fault& fault);

}  // namespace rdna
