// Replaces each case on standard input by what the kernels' arithmetic makes of it. The argument
// is `sampling` or `floats`, and `src/exact/cases.rs` has the layouts.

#include <utility>

#include "amdgcn.h"

namespace kernels {
#include "../../../hip/lib/base/float.h"
#include "../../../hip/lib/sample/gumbel.h"
#include "../../../hip/lib/softmax/mass.h"
#include "../../../hip/lib/softmax/score.h"

void sampling() {
    for (u32 given[8]; std::fread(given, sizeof given, 1, stdin) == 1;) {
        Noise noise = {given[4], given[5], given[6], given[7]};
        u64 results[] = {
            Scale{given[0], given[1]}.score(given[2]),
            mass_at(given[3]),
            top_p_goal(u64(given[5] >> 4) << 32 | given[4], given[6], given[7] % 2 == 1),
            u64(gumbel(given[7])) << 32 | noise.word(given[3]),
        };
        std::fwrite(results, sizeof results, 1, stdout);
    }
}

void floats() {
    for (u32 given[4]; std::fread(given, sizeof given, 1, stdin) == 1;) {
        u32 a = given[0], b = given[1];
        u32 results[] = {
            float_add(a, b), float_subtract(a, b), float_multiply(a, b), float_divide(a, given[2])};
        std::fwrite(results, sizeof results, 1, stdout);
    }
}
}  // namespace kernels

int main(int count, char** arguments) {
    if (count != 2) return 2;
    std::strcmp(arguments[1], "floats") == 0 ? kernels::floats() : kernels::sampling();
}
