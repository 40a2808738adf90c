// The interpreter's own tests.

#include <cstdio>
#include <sstream>

#include "snippet.h"

using namespace rdna;

static u32 checks, failures;

Counts Snippet::run(std::vector<u32>& words) const {
    std::vector<Line> lines;
    std::istringstream text(code + "; s_endpgm");
    for (std::string line; std::getline(text >> std::ws, line, ';');) lines.push_back({line, 4});

    constexpr u32 ADDRESS = 1 << 20, KEEPS_SUBNORMALS = 15 << 16, WGP_MODE = 1 << 29;
    constexpr u32 TWO_USER_SCALARS = 2 << 1, HAS_GROUP_X = 1 << 7;
    Memory memory;
    memory.map({ADDRESS, 4 * words.size(), reinterpret_cast<u8*>(words.data())});
    Launch launch = {
        .program = std::make_shared<Program>(lines, Target{processor, lanes}, 0),
        .groups = {groups, 1, 1},
        .threads = waves * lanes,
        .last_threads = waves * lanes,
        .lds_bytes = 256,
        .resources = {3 | KEEPS_SUBNORMALS | WGP_MODE, TWO_USER_SCALARS | HAS_GROUP_X},
        .user_scalars = {ADDRESS, 0},
    };
    return rdna::run(launch, memory, true);
}

void expect(bool condition, const std::string& complaint) {
    checks++, failures += !condition;
    if (!condition) std::printf("%s\n", complaint.c_str());
}

int main() {
    check_values();
    check_division();
    check_faults();
    check_chains();
    std::printf("the interpreter passed %u of %u checks\n", checks - failures, checks);
    return failures > 0;
}
