// The kernels' own source, compiled for the CPU. It is built once for each wave size, as LANES.

#include <mutex>
#include <utility>

#include "amdgcn.h"

namespace WITH_LANES(at_, LANES) {
#include "../../../hip/module.hip"
}

// The linker marks the ends of the section that holds every kernel's static LDS.
extern char WITH_LANES(__start_lds_, LANES)[], WITH_LANES(__stop_lds_, LANES)[];

void WITH_LANES(run_at_, LANES)(const Launch& launch) {
    static std::mutex one_at_a_time;
    std::lock_guard lock(one_at_a_time);
    char* lds = WITH_LANES(__start_lds_, LANES);
    run_grid(launch, lds, WITH_LANES(__stop_lds_, LANES) - lds);
}
