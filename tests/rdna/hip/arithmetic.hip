// The kernels' arithmetic by itself, a case to a thread. `src/exact/cases.rs` has the layouts.

#include "../../../hip/lib/base/float.h"
#include "../../../hip/lib/sample/gumbel.h"
#include "../../../hip/lib/softmax/mass.h"
#include "../../../hip/lib/softmax/score.h"

constexpr u32 THREADS = 64;

// Each case is replaced by its result.
struct Cases {
    u32* words;
};

ENTRY(sampling, THREADS, 0, Cases) {
    u32* given = args.words + 8 * (group_x() * THREADS + thread_index());
    Noise noise = {given[4], given[5], given[6], given[7]};
    u64 results[] = {
        Scale{given[0], given[1]}.score(given[2]),
        mass_at(given[3]),
        top_p_goal(u64(given[5] >> 4) << 32 | given[4], given[6], given[7] % 2 == 1),
        u64(gumbel(given[7])) << 32 | noise.word(given[3]),
    };
    __builtin_memcpy(given, results, sizeof results);
}

ENTRY(floats, THREADS, 0, Cases) {
    u32* given = args.words + 4 * (group_x() * THREADS + thread_index());
    u32 a = given[0], b = given[1];
    store_quad(
        given,
        {float_add(a, b), float_subtract(a, b), float_multiply(a, b), float_divide(a, given[2])});
}
